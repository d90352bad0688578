; RUN: llc -mtriple=amdgcn -mcpu=hawaii %s -o -
; Input: %x = 0x3f80ffff, which is just below the bfloat 0x3f81.
; Expected 0x3f81, got 0x3f80.
; `v_lshrrev_b32_e32 v0, 16, v0` drops the low bits, and nothing rounds.
define i16 @bfloat_truncated(float %x) {
  %b = fptrunc float %x to bfloat
  %r = bitcast bfloat %b to i16
  ret i16 %r
}
