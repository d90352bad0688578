; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %c = <false, false>, %x = <0, 0>.
; Expected <-0.0, -0.0>, got <0.0, -0.0>.
; Only the second `v_cndmask_b32` has negated operands.
define <2 x float> @fneg_of_last_lane(<2 x i1> %c, <2 x i32> %x) {
  %s = select <2 x i1> %c, <2 x i32> <i32 1049624576, i32 1049624576>, <2 x i32> %x
  %f = bitcast <2 x i32> %s to <2 x float>
  %r = fneg <2 x float> %f
  ret <2 x float> %r
}
