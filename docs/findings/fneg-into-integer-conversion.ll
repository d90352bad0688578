; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0.0.
; Expected 2^31, got 0.0.
; `v_cvt_f32_u32_e64 v0, v0 clamp` converts the bits without their negation.
define float @fneg_into_integer_conversion(float %x) {
  %n = fneg float %x
  %bits = bitcast float %n to i32
  %r = uitofp i32 %bits to float
  ret float %r
}
