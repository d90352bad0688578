; RUN: llc -global-isel -mtriple=amdgcn -mcpu=tahiti %s -o -
; Input: %x = -0.0.
; Expected -0.0, got 0.0.
; `v_add_f64 v[2:3], v[4:5], -v[2:3]` computes -2^52 + 2^52, and nothing restores the sign.
define double @roundeven_f64_negative_zero(double %x) {
  %r = call double @llvm.roundeven.f64(double %x)
  ret double %r
}
