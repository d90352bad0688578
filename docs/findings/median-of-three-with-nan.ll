; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = NaN, %y = 2.0, %z = 0.0.
; Expected 3.0, got 1.0.
; `v_med3_f32 v0, v0, v1, v2` gives the minimum if an operand is a NaN.
define float @median_of_three_with_nan(float %x, float %y, float %z) {
  %a = fadd float %x, 1.0
  %b = fadd nnan float %y, 1.0
  %c = fadd nnan float %z, 1.0
  %low = call float @llvm.minnum.f32(float %a, float %b)
  %high = call float @llvm.maxnum.f32(float %a, float %b)
  %rest = call float @llvm.minnum.f32(float %high, float %c)
  %r = call float @llvm.maxnum.f32(float %low, float %rest)
  ret float %r
}
