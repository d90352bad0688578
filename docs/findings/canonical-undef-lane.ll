; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 -stop-after=amdgpu-postlegalizer-combiner %s -o -
; Input: %x = 0.0.
; Expected a canonical half in lane 1, got undef.
define <4 x half> @canonical_undef_lane(half %x) {
  %v = insertelement <4 x half> <half 1.0, half undef, half 1.0, half 1.0>, half %x, i32 3
  %r = call <4 x half> @llvm.canonicalize.v4f16(<4 x half> %v)
  ret <4 x half> %r
}
