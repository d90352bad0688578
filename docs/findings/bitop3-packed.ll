; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx950 %s -o -
; Input: %x = <0, 0>, %y = <0, 0>, %z = <0, 1>.
; Expected <0, 1>, got <0, 0>, whether the high half of v0 is kept or cleared.
; `v_bitop3_b16 v0, v1, v0, v2 bitop3:2` computes only the low lane.
define <2 x i16> @bitop3_packed(<2 x i16> %x, <2 x i16> %y, <2 x i16> %z) {
  %a = or <2 x i16> %y, %z
  %b = xor <2 x i16> %y, %a
  %c = or <2 x i16> %b, %x
  %r = xor <2 x i16> %c, %x
  ret <2 x i16> %r
}
