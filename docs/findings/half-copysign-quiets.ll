; RUN: llc -mtriple=aarch64 %s -o -
; Input: %x = 0x7c01, a signalling NaN, %sign = 0.0.
; Expected 0x7c01, got 0x7e01.
; `fcvt s0, h0` quiets the NaN, though `llvm.copysign` changes only the sign.
define half @half_copysign_quiets(half %x, half %sign) {
  %r = call half @llvm.copysign.f16(half %x, half %sign)
  ret half %r
}
