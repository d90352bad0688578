; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 1000. The freeze keeps passes on IR from folding the result.
; Expected 20, got 500.
; `v_med3_i32 v0, 20, v0, v1`, with 500 in v1, clamps to between the bounds.
define i16 @clamp_inverted_bounds(i64 %x) {
  %a = call i64 @llvm.smax.i64(i64 %x, i64 500)
  %z = freeze i64 %a
  %b = call i64 @llvm.smin.i64(i64 %z, i64 20)
  %r = trunc i64 %b to i16
  ret i16 %r
}
