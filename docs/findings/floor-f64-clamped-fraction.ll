; RUN: llc -global-isel -mtriple=amdgcn -mcpu=tahiti %s -o -
; Input: %x = -2^-959 (0x8400000000000000).
; Expected -1.0, got -1 + 2^-53 (0xbfefffffffffffff).
; `v_min_f64` keeps the fraction at 1 - 2^-53, and `v_add_f64 v[0:1], v[0:1], -v[2:3]` subtracts that.
define double @floor_f64_clamped_fraction(double %x) {
  %r = call nnan double @llvm.floor.f64(double %x)
  ret double %r
}
