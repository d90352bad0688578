; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 -stop-after=regbankselect %s -o -
; Input: %x = <0, 0>, %n = <0, 1>.
; Expected 0, got poison from an s32 `G_SHL` by 0x10000.
define amdgpu_ps i32 @packed_shift_amount(<2 x i16> inreg %x, <2 x i16> inreg %n) {
  %s = shl <2 x i16> %x, %n
  %r = bitcast <2 x i16> %s to i32
  ret i32 %r
}
