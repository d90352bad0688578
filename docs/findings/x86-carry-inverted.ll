; RUN: llc -global-isel -mtriple=x86_64 %s -o -
; Input: %a = 0, %b = 0.
; Expected 0, got 2^64.
; `setb %dl` and `cmpb $1, %dl` invert the carry before the `adcq`.
define i128 @x86_carry_inverted(i128 %a, i128 %b) {
  %r = add i128 %a, %b
  ret i128 %r
}
