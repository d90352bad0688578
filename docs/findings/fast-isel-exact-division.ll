; RUN: llc -O0 -fast-isel -mtriple=aarch64 %s -o -
; Input: %x = 4.
; Expected -1, got 1.
; Nothing negates the result of `asr w0, w0, #2`.
define i32 @fast_isel_exact_division(i32 %x) {
  %r = sdiv exact i32 %x, -4
  ret i32 %r
}
