; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = -1.5.
; Expected 1, as -1.5 is cut to -1, got 0.
; `v_cmp_eq_f32_e32 vcc, -1.0, v0` holds only for -1.0 itself.
define i32 @fptosi_i1_as_comparison(float %x) {
  %b = fptosi float %x to i1
  %r = zext i1 %b to i32
  ret i32 %r
}
