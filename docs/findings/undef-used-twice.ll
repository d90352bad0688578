; RUN: llc -global-isel -mtriple=riscv64 %s -o -
; Input: %unused = -1, %x = 2.
; Expected a rotation of 2, which has one bit set, got 5.
; After `neg a0, a0`, both `sll a2, a1, a0` and `srl a0, a1, a0` shift by the same amount.
define i64 @undef_used_twice(i64 %unused, i64 %x) {
  %r = call i64 @llvm.fshl.i64(i64 %x, i64 %x, i64 undef)
  ret i64 %r
}
