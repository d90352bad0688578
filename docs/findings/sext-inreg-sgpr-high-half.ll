; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0x100000000, in s1 and s2.
; Expected 0x100000000, got 0x0.
; `s_mov_b32 s0, s1` moves only the low half before `s_bfe_i64 s[0:1], s[0:1], 0x300000`, and s2 is never read.
define amdgpu_ps i64 @sext_inreg_sgpr_high_half(i32 inreg %unused, i64 inreg %x) {
  %a = shl i64 %x, 16
  %r = ashr i64 %a, 16
  ret i64 %r
}
