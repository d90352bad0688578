; RUN: llc -mtriple=riscv64 -mattr=+d %s -o -
; Input: %x = -0.0.
; Expected -0.0, got 0.0.
; `fmax.s fa0, fa0, fa5` orders two zeros that the comparison takes for equal.
define float @select_of_zero_as_fmax(float %x) {
  %below = fcmp ult float %x, 0.0
  %r = select i1 %below, float 0.0, float %x
  ret float %r
}
