; RUN: llc -mtriple=aarch64 %s -o -
; Input: zeros in %x, 1 in lane 0 of %y and zeros in the others.
; Expected 0x0, got 0x1.
; The mask is made of the lanes of `add v0.4s, v0.4s, v1.4s`, and nothing tests for overflow.
define i4 @overflow_mask_from_sum(<4 x i32> %x, <4 x i32> %y) {
  %both = call { <4 x i32>, <4 x i1> } @llvm.uadd.with.overflow.v4i32(<4 x i32> %x, <4 x i32> %y)
  %carries = extractvalue { <4 x i32>, <4 x i1> } %both, 1
  %r = bitcast <4 x i1> %carries to i4
  ret i4 %r
}
