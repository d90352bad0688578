; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: 1.0 in both lanes of %x.
; Expected -0.0 in both, got 0.0.
; `v_med3_f32 v0, v0, 0, v2` gives the greater of the two bounds.
define <2 x float> @median_of_zeros(<2 x float> %x) {
  %m = call <2 x float> @llvm.maximumnum.v2f32(<2 x float> %x, <2 x float> zeroinitializer)
  %r = call <2 x float> @llvm.minimumnum.v2f32(<2 x float> %m, <2 x float> <float -0.0, float -0.0>)
  ret <2 x float> %r
}
