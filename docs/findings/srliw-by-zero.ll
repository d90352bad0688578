; RUN: llc -global-isel -mtriple=riscv64 -O0 %s -o -
; Input: %x = 0x80000000.
; Expected 0x80000000, got 0xffffffff80000000.
; `srliw a0, a0, 0` extends the sign.
define i64 @srliw_by_zero(i64 %x) {
  %w = and i64 %x, 4294967295
  %r = lshr i64 %w, 0
  ret i64 %r
}
