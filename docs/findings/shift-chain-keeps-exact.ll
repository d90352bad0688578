; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 -stop-after=amdgpu-prelegalizer-combiner %s -o -
; Input: %x = 1.
; Expected 0, got poison from an `exact G_ASHR` by 2.
define i32 @shift_chain_keeps_exact(i32 %x) {
  %half = ashr i32 %x, 1
  %r = ashr exact i32 %half, 1
  ret i32 %r
}
