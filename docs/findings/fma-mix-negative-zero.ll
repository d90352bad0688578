; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx906 %s -o -
; Input: %x = -0.0, %y = 0.0.
; Expected -0.0, got 0.0.
; `v_fma_mixlo_f16 v0, v0, v1, 0` adds +0.0 to the product.
define half @fma_mix_negative_zero(float %x, float %y) {
  %p = fmul float %x, %y
  %r = fptrunc float %p to half
  ret half %r
}
