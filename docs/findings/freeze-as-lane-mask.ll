; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx1010 %s -o -
; Input: %x = 0, %y = 1, in a call in which lane 0 is inactive.
; Expected 1, got 0.
; `v_cmp_ne_u32_e64 s4, 0, s4` makes a mask of the active lanes, and `s_and_b32 s4, s4, 1` reads lane 0's bit.
define i32 @freeze_as_lane_mask(i32 inreg %x, i32 inreg %y) {
  %less = icmp slt i32 %x, %y
  %frozen = freeze i1 %less
  %r = zext i1 %frozen to i32
  ret i32 %r
}
