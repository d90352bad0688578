; RUN: llc -mtriple=x86_64 %s -o -
; Input: %x = 0x100000000, 0 at %p.
; Expected 0x0, got 0x100000000.
; After `movq %rdi, %rax` and `movw (%rsi), %ax`, nothing clears the high half.
define i64 @x86_insert_keeps_high_half(i64 %x, ptr %p) {
  %word = trunc i64 %x to i32
  %rest = and i32 %word, -65536
  %part = load i16, ptr %p
  %low = zext i16 %part to i32
  %both = or i32 %rest, %low
  %r = zext i32 %both to i64
  ret i64 %r
}
