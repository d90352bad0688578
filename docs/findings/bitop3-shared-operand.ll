; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx950 %s -o -
; Input: %x = 1, %y = 1, %z = 0.
; Expected 0x0, got 0x1.
; `v_bitop3_b32 v0, v0, v1, v2 bitop3:0x5e` should have the table 0x1e.
define i32 @bitop3_shared_operand(i32 %x, i32 %y, i32 %z) {
  %a = or i32 %y, %z
  %b = or i32 %a, %x
  %c = and i32 %x, %a
  %r = xor i32 %c, %b
  ret i32 %r
}
