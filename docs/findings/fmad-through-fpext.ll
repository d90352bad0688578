; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 512.0, %y = 0.0.
; Expected infinity, as the product overflows a half, got 262144.0.
; `v_mad_mix_f32 v0, v0, v0, v1 op_sel_hi:[1,1,0]` multiplies as floats.
define float @fmad_through_fpext(half %x, float %y) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %p = fmul half %x, %x
  %w = fpext half %p to float
  %r = fadd float %w, %y
  ret float %r
}
