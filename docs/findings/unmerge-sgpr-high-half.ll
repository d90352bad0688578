; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx1100 %s -o -
; Input: %x = <1, 0>.
; Expected 0x10000, got 0x10001.
; `s_pack_ll_b32_b16 s0, s0, s0` takes the low half twice.
define amdgpu_ps i32 @unmerge_sgpr_high_half(<2 x i16> inreg %x) {
  %s = shufflevector <2 x i16> %x, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %r = bitcast <2 x i16> %s to i32
  ret i32 %r
}
