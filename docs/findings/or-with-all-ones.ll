; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: zeros in %x.
; Expected 0xffffffff in lane 0, got 0x0.
; That lane is `v_mov_b32_e32 v0, v0`.
define <2 x i32> @or_with_all_ones(<2 x i32> %x) {
  %r = or <2 x i32> %x, <i32 -1, i32 5>
  ret <2 x i32> %r
}
