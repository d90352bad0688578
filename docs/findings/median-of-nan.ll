; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = a quiet NaN.
; Expected 4.0, got 2.0.
; `v_med3_f32 v0, v0, 2.0, 4.0` gives, with a NaN, the minimum of the other two.
define float @median_of_nan(float %x) {
  %m = call float @llvm.minnum.f32(float %x, float 4.0)
  %r = call nnan float @llvm.maxnum.f32(float %m, float 2.0)
  ret float %r
}
