; RUN: llc -mtriple=riscv64 -mattr=+d %s -o -
; Input: %x = 1.0, %bits = 0xfff1000000000000.
; Expected -1.0, got 1.0.
; The mask is dropped, so `fcvt.s.d fa5, fa5` converts a NaN, and gives a positive one.
define float @copysign_through_conversion(float %x, i64 %bits) {
  %top = and i64 %bits, -9223372036854775808
  %zero = bitcast i64 %top to double
  %sign = fptrunc double %zero to float
  %r = call float @llvm.copysign.f32(float %x, float %sign)
  ret float %r
}
