; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: 0x400000000 in x0.
; Expected a pointer whose high 32 bits are zero, got 0x400000000.
; The function is a bare `ret`, which leaves x0 as it was.
define ptr @inttoptr_narrow_undef() {
  %r = inttoptr i32 undef to ptr
  ret ptr %r
}
