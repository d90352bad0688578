; RUN: llc -global-isel -mtriple=x86_64 %s -o -
; Input: %x = 0, and the byte at %p + 3 is 0xa5.
; Expected that byte to stay, got 0x00 in it.
; `movl %esi, (%rdi)` writes four bytes.
define void @x86_truncating_store(ptr %p, i32 %x) {
  %t = trunc i32 %x to i24
  store i24 %t, ptr %p, align 1
  ret void
}
