; RUN: llc -mtriple=riscv64 %s -o -
; Input: %x = 0, %y = 1.
; Expected 0x8000000000000001, got 0x7fffffffffffffff.
; After `sub a1, a1, a0`, the difference is negated because its top bit is set.
define i64 @difference_as_absolute_value(i64 %x, i64 %y) {
  %small = lshr i64 %x, 1
  %large = or i64 %y, -9223372036854775808
  %high = call i64 @llvm.umax.i64(i64 %small, i64 %large)
  %low = call i64 @llvm.umin.i64(i64 %small, i64 %large)
  %r = sub i64 %high, %low
  ret i64 %r
}
