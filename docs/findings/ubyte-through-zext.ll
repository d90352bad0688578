; RUN: llc -global-isel -mtriple=amdgcn -mcpu=fiji %s -o -
; Input: %x = 0x100; %p is valid. The chain of shifts hides the known zeros, and the stores keep it whole.
; Expected 0.0, got 1.0.
; `v_cvt_f32_ubyte1_e32 v0, v0` converts the byte of %x that the first shift drops.
define float @ubyte_through_zext(i16 %x, ptr addrspace(3) %p) {
  %s = shl i16 %x, 8
  %z = zext i16 %s to i32
  %a = shl i32 %z, 8
  store volatile i32 %a, ptr addrspace(3) %p
  %b = lshr i32 %a, 8
  %c = shl i32 %b, 8
  store volatile i32 %c, ptr addrspace(3) %p
  %d = lshr i32 %c, 8
  %e = shl i32 %d, 8
  store volatile i32 %e, ptr addrspace(3) %p
  %g = lshr i32 %e, 8
  %h = shl i32 %g, 8
  store volatile i32 %h, ptr addrspace(3) %p
  %i = lshr i32 %h, 24
  %r = uitofp i32 %i to float
  ret float %r
}
