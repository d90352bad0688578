; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0.0, %y = 1.0.
; Expected 0.0, got -0.0.
; `v_mul_f32_e64 v0, -v0, v1` negates %x, but 0.0 - 0.0 is 0.0.
define float @subtraction_as_negation(float %x, float %y) {
  %d = fsub float 0.0, %x
  %r = fmul float %d, %y
  ret float %r
}
