; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = <0, 0>, %y = <0.0, 0.0>.
; Expected <0x8000, 0x8000>, got <0, 0>.
; `v_pk_sub_i16 v0, v0, v1 neg_lo:[0,1] neg_hi:[0,1]` has float modifiers, which by the report an integer instruction ignores.
define <2 x i16> @packed_neg_on_integer(<2 x i16> %x, <2 x half> %y) {
  %n = fneg <2 x half> %y
  %bits = bitcast <2 x half> %n to <2 x i16>
  %r = sub <2 x i16> %x, %bits
  ret <2 x i16> %r
}
