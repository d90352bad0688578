; RUN: llc -mtriple=aarch64 %s -o -
; Input: %x = 0x7f81, a signalling NaN, %y = 1.0.
; Expected 1.0, got a NaN.
; `shll v0.4s, v0.4h, #16` leaves the NaN signalling, and `fmaxnm` ignores only a quiet one.
define bfloat @bfloat_maximumnum_not_quieted(bfloat %x, bfloat %y) {
  %r = call bfloat @llvm.maximumnum.bf16(bfloat %x, bfloat %y)
  ret bfloat %r
}
