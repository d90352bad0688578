; RUN: llc -global-isel -mtriple=riscv64 -mattr=+f -target-abi=lp64f %s -o -
; Input: %bits = 0x3c00, which is 1.0.
; Expected 0xffff3c00 in fa0, got 0x3c00, which a caller with Zfh reads as a NaN.
; Nothing sets the high bits before `fmv.w.x fa0, a0`.
define half @half_not_boxed(i16 %bits) {
  %r = bitcast i16 %bits to half
  ret half %r
}
