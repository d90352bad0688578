; RUN: llc -mtriple=aarch64 %s -o -
; Input: %x = <0, 0, 2>.
; Expected the bytes 0, 0, 1, got 0, 0, 0.
; The lanes are packed at 20 bits each, and `mov b2, v0.b[4]` takes them for 16 bits wide.
define void @three_bytes_of_odd_lanes(<3 x i32> %x, ptr %p) {
  %odd = trunc <3 x i32> %x to <3 x i20>
  %half = lshr <3 x i20> %odd, <i20 1, i20 1, i20 1>
  %bytes = trunc <3 x i20> %half to <3 x i8>
  store <3 x i8> %bytes, ptr %p
  ret void
}
