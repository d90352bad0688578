; RUN: llc -mtriple=aarch64 %s -o -
; Input: %x = 0x7fffffffffffffff, a quiet NaN.
; Expected a NaN, got -0.0.
; `add w8, w9, w8` rounds the NaN as if it were a number, and carries into the sign.
define bfloat @bfloat_nan_rounded(double %x) {
  %r = fptrunc double %x to bfloat
  ret bfloat %r
}
