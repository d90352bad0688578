; RUN: llc -global-isel -mtriple=aarch64 -stop-after=aarch64-postlegalizer-combiner %s -o -
; Input: %x = 0.
; Expected 0, got poison in the low half, which is shifted by 64.
define i128 @multiply_by_zero(i128 %x) {
  %r = mul i128 %x, u0x30000000000000000
  ret i128 %r
}
