; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 1.0, %y = 2.0, %z = a quiet NaN.
; Expected -1.0, got -2.0.
; `v_med3_f32 v0, -v0, -v1, -v2` gives, with a NaN, the minimum of -1.0 and -2.0.
define float @fneg_of_median(float %x, float %y, float %z) {
  %m = call float @llvm.amdgcn.fmed3.f32(float %x, float %y, float %z)
  %r = fneg float %m
  ret float %r
}
