; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0x8000, %y = 0.
; Expected 0xff80, got 0xffffff80.
; `v_or_b32_sdwa v0, v1, sext(v0) ... src1_sel:BYTE_1` extends the sign to 32 bits.
define i32 @sdwa_half_shift_extends(i16 %x, i32 %y) {
  %a = ashr i16 %x, 8
  %b = zext i16 %a to i32
  %r = or i32 %y, %b
  ret i32 %r
}
