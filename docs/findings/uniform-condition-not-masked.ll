; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx1200 -new-reg-bank-select %s -o -
; Input: %w = 2, %a = 0.0, %b = 1.0.
; Expected 1.0, got 0.0.
; `s_cmp_lg_u32 s0, 0` tests all 32 bits.
define amdgpu_ps float @uniform_condition_not_masked(i32 inreg %w, float %a, float %b) {
  %c = trunc i32 %w to i1
  %r = select i1 %c, float %a, float %b
  ret float %r
}
