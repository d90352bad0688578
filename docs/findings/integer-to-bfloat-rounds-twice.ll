; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0x1010001.
; Expected 0x4b81, got 0x4b80.
; `v_cvt_f32_u32_e32 v0, v0` rounds to 0x1010000, a tie between two bfloats, which is rounded again.
define bfloat @integer_to_bfloat_rounds_twice(i32 %x) {
  %r = uitofp i32 %x to bfloat
  ret bfloat %r
}
