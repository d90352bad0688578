; RUN: llc -mtriple=aarch64 %s -o -
; Input: 0x1010001 in a lane of %x.
; Expected 0x4b81 in that lane, got 0x4b80.
; `scvtf v0.4s, v0.4s` rounds to 0x1010000, a tie between two bfloats, which is rounded again.
define <4 x bfloat> @bfloat_vector_rounds_twice(<4 x i32> %x) {
  %r = sitofp <4 x i32> %x to <4 x bfloat>
  ret <4 x bfloat> %r
}
