; RUN: llc -global-isel -mtriple=amdgcn -mcpu=tahiti %s -o -
; Input: %x = 2.0.
; Expected 2.0, got 0.0.
; `v_cmp_o_f64_e32 vcc, v[0:1], v[0:1]` picks %x for the fraction, so `v_add_f64` computes %x - %x.
define double @floor_f64_nan_test(double %x) {
  %r = call double @llvm.floor.f64(double %x)
  ret double %r
}
