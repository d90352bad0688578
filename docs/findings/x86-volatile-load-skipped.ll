; RUN: llc -mtriple=x86_64 %s -o -
; Input: %c = false.
; Expected one read of %p, got none.
; `je` jumps over `movl (%rdi), %eax`.
define i32 @x86_volatile_load_skipped(ptr %p, i1 %c, i32 %other) {
  %v = load volatile i32, ptr %p
  %r = select i1 %c, i32 %v, i32 %other
  ret i32 %r
}
