; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = NaN, %y = 0.0 in each lane. The predicate 6 is `one`.
; Expected 0x0, got a set bit for each active lane.
; `v_cmp_neq_f32_e32 vcc, v0, v1` holds for a NaN, and `v_cmp_lg_f32` would not.
define i64 @wave_fcmp_one_as_une(float %x, float %y) {
  %r = call i64 @llvm.amdgcn.fcmp.i64.f32(float %x, float %y, i32 6)
  ret i64 %r
}
