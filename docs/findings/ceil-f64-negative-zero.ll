; RUN: llc -global-isel -mtriple=amdgcn -mcpu=tahiti %s -o -
; Input: %x = -0.0.
; Expected -0.0, got 0.0.
; `v_add_f64 v[0:1], v[2:3], v[0:1]` adds +0.0 to the truncated -0.0.
define double @ceil_f64_negative_zero(double %x) {
  %r = call double @llvm.ceil.f64(double %x)
  ret double %r
}
