; RUN: llc -global-isel -mtriple=aarch64 -stop-after=aarch64-prelegalizer-combiner %s -o -
; Input: %b = 1, %c = false, so that the misaligned %h is not chosen.
; Expected 0x1, got poison: the select becomes the `G_ASSERT_ALIGN` of %h.
declare ptr @g(ptr)

define ptr @select_of_hint(i64 %b, i1 %c) {
  %p = inttoptr i64 %b to ptr
  %h = call align 8 ptr @g(ptr returned %p)
  %q = inttoptr i64 %b to ptr
  %r = select i1 %c, ptr %h, ptr %q
  ret ptr %r
}
