; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 -stop-after=regbankselect %s -o -
; Input: %x = 0.
; Expected 0, got poison from an s32 `nsw G_MUL` of any-extended operands.
define amdgpu_ps i32 @bank_widening_keeps_flags(i16 inreg %x) {
  %s = mul nsw i16 %x, %x
  %r = zext i16 %s to i32
  ret i32 %r
}
