; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: lane 0 of %a and of %b is 1, and the others are 0.
; Expected no overflow, got one in lane 0.
; `sshl v0.4s, v0.4s, v3.4s` is given -255, whose low byte is 1, so it shifts left by one.
define <8 x i16> @smulo_vector_shift(<8 x i32> %a, <8 x i32> %b) {
  %m = call { <8 x i32>, <8 x i1> } @llvm.smul.with.overflow.v8i32(<8 x i32> %a, <8 x i32> %b)
  %o = extractvalue { <8 x i32>, <8 x i1> } %m, 1
  %r = zext <8 x i1> %o to <8 x i16>
  ret <8 x i16> %r
}
