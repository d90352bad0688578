; RUN: llc -mtriple=aarch64 %s -o -
; Input: %x = 0x7f840000, a signalling NaN.
; Expected 1.0, got a NaN.
; `fmaxnm s0, s0, s1` ignores only a quiet NaN.
define float @select_as_fmaxnm(float %x) {
  %above = fcmp ogt float %x, 1.0
  %r = select i1 %above, float %x, float 1.0
  ret float %r
}
