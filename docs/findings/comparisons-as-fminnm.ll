; RUN: llc -mtriple=aarch64 %s -o -
; Input: %x = 0x7ff1000000000000, a signalling NaN, %y = 0.0, %limit = 1.0.
; Expected true, got false.
; `fminnm d0, d0, d1` gives a NaN, so %y is never compared.
define i1 @comparisons_as_fminnm(double %x, double %y, double %limit) {
  %p = fcmp olt double %x, %limit
  %q = fcmp olt double %y, %limit
  %r = or i1 %p, %q
  ret i1 %r
}
