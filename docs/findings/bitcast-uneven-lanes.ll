; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %v = <0, 1, 0>.
; Expected 0x10000, got 0x0.
; `v_and_b32_e32 v0, 0xffff, v0` keeps 16 bits of the 24.
define i32 @bitcast_uneven_lanes(<3 x i16> %v) {
  %two = bitcast <3 x i16> %v to <2 x i24>
  %low = extractelement <2 x i24> %two, i32 0
  %r = zext i24 %low to i32
  ret i32 %r
}
