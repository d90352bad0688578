; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %i = 2; lane 2 of %v is 0x100000000, and the others are 0.
; Expected 0x100000000, got 0x0.
; `s_mov_b32 m0, s16` does not double the index, so `s_movrels_b64 s[0:1], s[0:1]` reads s[2:3], which is lane 1.
define amdgpu_ps i64 @movrel_b64_index(<8 x i64> inreg %v, i32 inreg %i) {
  %r = extractelement <8 x i64> %v, i32 %i
  ret i64 %r
}
