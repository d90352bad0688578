; RUN: llc -mtriple=amdgcn -mcpu=hawaii %s -o -
; Input: %x = 0x6800, which is 2048.0.
; Expected 2048.0, as a half cannot hold 2049, got 2049.0.
; No conversion to a half follows `v_add_f32_e32 v0, 1.0, v0`.
define float @half_kept_as_float(i16 %x) {
  %h = bitcast i16 %x to half
  %sum = fadd half %h, 1.0
  %r = fpext half %sum to float
  ret float %r
}
