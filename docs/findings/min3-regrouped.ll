; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = a signalling NaN, %y = 2.0, %z = 1.0.
; Expected 1.0, whether %m is 2.0 or a quiet NaN, got 2.0.
; `v_min3_f32 v0, v2, v0, v1` first joins %z with %x, which gives a NaN, so %z is lost.
define float @min3_regrouped(float %x, float %y, float %z) {
  %m = call float @llvm.minnum.f32(float %x, float %y)
  %r = call float @llvm.minnum.f32(float %z, float %m)
  ret float %r
}
