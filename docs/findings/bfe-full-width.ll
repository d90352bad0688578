; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0x10.
; Expected 0x1, got 0x0.
; `v_bfe_u32 v0, v0, 0, 32` reads five bits of the width, which are 0.
define i64 @bfe_full_width(i64 %x) {
  %s = lshr i64 %x, 4
  %r = and i64 %s, 4294967295
  ret i64 %r
}
