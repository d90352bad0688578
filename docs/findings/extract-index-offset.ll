; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %base = 0; lane 1 of %v is 0x100000000, and the others are 0.
; Expected the bits 0x100000000, got 0x0.
; `s_lshl_b32 s0, s0, 1` goes straight to `s_set_gpr_idx_on s0`, and the moves read from v0 and v1, so the 1 is never added.
define amdgpu_ps <2 x float> @extract_index_offset(<16 x i64> %v, i32 inreg %base) {
  %i = add i32 %base, 1
  %e = extractelement <16 x i64> %v, i32 %i
  %r = bitcast i64 %e to <2 x float>
  ret <2 x float> %r
}
