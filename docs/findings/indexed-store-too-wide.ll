; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %x = 0, and the byte at %p + 11 is 0xa5.
; Expected that byte to stay, got 0x00 in it.
; `str w1, [x0, #8]!` should be a `strh`.
define ptr @indexed_store_too_wide(ptr %p, i24 %x) {
  %r = getelementptr i8, ptr %p, i64 8
  store i24 %x, ptr %r, align 1
  ret ptr %r
}
