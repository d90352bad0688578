; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 -stop-after=amdgpu-prelegalizer-combiner %s -o -
; Input: %x = 2^97, %y = 2^31, %which = false, so that %n is not chosen.
; Expected infinity, got poison from a second `ninf G_FNEG`.
define float @fneg_flags_on_other_uses(float %x, float %y, i1 %which) {
  %p = fmul float %x, %y
  %n = fneg ninf float %p
  %c = call float @llvm.canonicalize.f32(float %p)
  %r = select i1 %which, float %n, float %c
  ret float %r
}
