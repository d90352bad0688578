; RUN: llc -global-isel -mtriple=x86_64 %s -o -
; Input: two threads call it on two zeroed words, one with %p and %q swapped.
; Expected at least one to return 1, but both may return 0.
; `movl $1, (%rdi)` has no fence before `movl (%rsi), %eax`, which may pass it.
define i32 @x86_ordered_store_as_move(ptr %p, ptr %q) {
  store atomic i32 1, ptr %p seq_cst, align 4
  %r = load atomic i32, ptr %q seq_cst, align 4
  ret i32 %r
}
