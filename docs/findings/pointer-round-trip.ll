; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %p = 0x400000000.
; Expected 0x0, got 0x400000000.
; The function is a bare `ret`, with no `mov w0, w0`.
define ptr @pointer_round_trip(ptr %p) {
  %low = ptrtoint ptr %p to i32
  %r = inttoptr i32 %low to ptr
  ret ptr %r
}
