; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %x = -0.0.
; Expected -0.0, got 0.0.
; `fmax s0, s0, s1` takes 0.0 for the greater zero.
define float @select_as_fmaximum(float %x) {
  %c = fcmp olt float %x, 0.0
  %r = select i1 %c, float 0.0, float %x
  ret float %r
}
