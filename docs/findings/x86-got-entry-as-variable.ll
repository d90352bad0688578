; RUN: llc -global-isel -mtriple=x86_64-linux-gnu %s -o -
; Input: @g = 42, defined in a C file whose main calls the function, linked with or without -pie.
; Expected 42, got a segmentation fault.
; `movl g@GOTPCREL, %eax` takes the offset of the GOT entry for the address of @g.
@g = external global i32

define i32 @x86_got_entry_as_variable() {
  %r = load i32, ptr @g
  ret i32 %r
}
