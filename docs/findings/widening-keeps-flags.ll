; RUN: llc -global-isel -mtriple=riscv64 -stop-after=legalizer %s -o -
; Input: %a = 0 and %b = 0, in registers that both hold 0x8000000000000000.
; Expected 0, got poison from an s64 `nsw G_ADD`.
define i32 @widening_keeps_flags(i32 %a, i32 %b) {
  %r = add nsw i32 %a, %b
  ret i32 %r
}
