; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %v = <0, 0, 1>.
; Expected <0, 0, 0, 0>, got <0, 0, 1, 0>.
; `xtn v0.4h, v0.4s` leaves each lane where it was.
define <4 x i16> @truncated_lanes_in_any_order(<3 x i32> %v) {
  %a = extractelement <3 x i32> %v, i32 0
  %b = extractelement <3 x i32> %v, i32 1
  %x = trunc i32 %a to i16
  %y = trunc i32 %b to i16
  %s = insertelement <4 x i16> poison, i16 %y, i32 0
  %t = insertelement <4 x i16> %s, i16 %x, i32 1
  %u = insertelement <4 x i16> %t, i16 %y, i32 2
  %r = insertelement <4 x i16> %u, i16 %x, i32 3
  ret <4 x i16> %r
}
