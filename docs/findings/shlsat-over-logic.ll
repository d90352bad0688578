; RUN: llc -global-isel -mtriple=riscv64 %s -o -
; Input: %x = 0x4000000000000000.
; Expected 0x0, got 0x1fe.
; `slli a3, a0, 2` shifts by both amounts at once, which saturates, and the mask 510 comes after it.
define i64 @shlsat_over_logic(i64 %x) {
  %a = call i64 @llvm.ushl.sat.i64(i64 %x, i64 1)
  %b = and i64 %a, 255
  %r = call i64 @llvm.ushl.sat.i64(i64 %b, i64 1)
  ret i64 %r
}
