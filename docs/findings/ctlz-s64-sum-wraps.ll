; RUN: llc -mtriple=amdgcn -mcpu=fiji %s -o -
; Input: %x = 0.0.
; Expected 64, got 31.
; `v_add_u32_e32 v0, vcc, 32, v0` does not saturate, so the low half's count of -1 becomes 31.
define amdgpu_ps i32 @ctlz_s64_sum_wraps(float inreg %x) {
  %word = fptoui float %x to i32
  %wide = zext i32 %word to i64
  %moved = shl i64 %wide, 7
  %n = call i64 @llvm.ctlz.i64(i64 %moved, i1 false)
  %r = trunc i64 %n to i32
  ret i32 %r
}
