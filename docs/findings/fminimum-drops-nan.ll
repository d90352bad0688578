; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = a quiet NaN, %y = 0.0.
; Expected a NaN, got 1.0.
; `v_min_f32_e32 v0, v1, v0` ignores a quiet NaN, and no test for one follows.
define float @fminimum_drops_nan(float %x, float %y) {
  %a = fadd nnan float %y, 1.0
  %r = call float @llvm.minimum.f32(float %a, float %x)
  ret float %r
}
