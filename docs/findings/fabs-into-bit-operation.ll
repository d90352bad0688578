; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = -0.0.
; Expected 0x0, got 0x1.
; `v_bfrev_b32_e32 v0, v0` reverses the bits with the sign still set.
define i32 @fabs_into_bit_operation(float %x) {
  %m = call float @llvm.fabs.f32(float %x)
  %bits = bitcast float %m to i32
  %r = call i32 @llvm.bitreverse.i32(i32 %bits)
  ret i32 %r
}
