; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %a = 0.0, %b = -0.0, %c = 0.0.
; Expected -0.0, got 0.0.
; `fnmadd s0, s0, s1, s2` computes -(a * b) - c.
define float @fnmadd_negative_zero(float %a, float %b, float %c) {
  %sum = call float @llvm.fma.f32(float %a, float %b, float %c)
  %r = fneg float %sum
  ret float %r
}
