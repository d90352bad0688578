; RUN: llc -global-isel -mtriple=x86_64 %s -o -
; Input: any valid %p.
; Expected one volatile load, got two.
; `movl (%rdi), %ecx` and `addl (%rdi), %eax` both read it.
define i32 @x86_volatile_load_twice(ptr %p, i32 %b) {
  %a = load volatile i32, ptr %p
  %r = add i32 %b, %a
  ret i32 %r
}
