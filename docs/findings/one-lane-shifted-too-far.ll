; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %x = <0, 0>, with 1 in w0. Only lane 1 of %s is poison, and it is not read.
; Expected 0, got 1.
; The function is a bare `ret`, which leaves w0 as it was.
define i32 @one_lane_shifted_too_far(<2 x i16> %x) {
  %w = zext <2 x i16> %x to <2 x i32>
  %s = lshr <2 x i32> %w, <i32 16, i32 32>
  %r = extractelement <2 x i32> %s, i32 0
  ret i32 %r
}
