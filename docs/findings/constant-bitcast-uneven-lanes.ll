; RUN: llc -mtriple=aarch64 %s -o -
; Input: any.
; Expected 0xffffff, got 0xffff.
; `mov w0, #65535` holds one lane of 16 bits, and no part of the next.
define i32 @constant_bitcast_uneven_lanes() {
  %v = bitcast <3 x i16> <i16 -1, i16 -1, i16 -1> to <2 x i24>
  %lane = extractelement <2 x i24> %v, i32 0
  %r = zext i24 %lane to i32
  ret i32 %r
}
