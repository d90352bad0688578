; RUN: llc -global-isel -mtriple=amdgcn -mcpu=tahiti %s -o -
; Input: %x = -0.0, %y = 0.0.
; Expected -0.0, got 0.0.
; `v_min_legacy_f32_e32 v0, v0, v1` computes v0 < v1 ? v0 : v1.
define float @legacy_min_of_zeros(float %x, float %y) {
  %c = fcmp ole float %x, %y
  %r = select i1 %c, float %x, float %y
  ret float %r
}
