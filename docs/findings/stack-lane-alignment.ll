; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 -stop-after=legalizer %s -o -
; Input: %a = 0, %i = 1.
; Expected 0, got undefined behaviour: the load at offset 6 claims an alignment of 8.
define i64 @stack_lane_alignment(i32 %a, i32 %i) {
  %x = zext i32 %a to i48
  %v = insertelement <2 x i48> zeroinitializer, i48 %x, i32 0
  %e = extractelement <2 x i48> %v, i32 %i
  %r = zext i48 %e to i64
  ret i64 %r
}
