; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0x1.
; Expected 0x1, got 0xffffffff00000001.
; `v_bfe_i32 v1, v0, 0, 1` reads the low half, v0, where it should read v1.
define i64 @sext_inreg_s64_high_half(i64 %x) {
  %a = shl i64 %x, 31
  %r = ashr i64 %a, 31
  ret i64 %r
}
