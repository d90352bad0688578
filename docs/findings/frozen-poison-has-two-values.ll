; RUN: llc -global-isel -mtriple=riscv64 %s -o -
; Input: %a = 1, %b = 2.
; Expected two equal results, got 1 and 2.
; The function is a bare `ret`.
define { i64, i64 } @frozen_poison_has_two_values(i64 %a, i64 %b) {
  %f = freeze i64 poison
  %first = insertvalue { i64, i64 } poison, i64 %f, 0
  %r = insertvalue { i64, i64 } %first, i64 %f, 1
  ret { i64, i64 } %r
}
