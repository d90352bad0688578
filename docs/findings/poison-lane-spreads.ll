; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0, which makes lane 0 poison.
; Expected 0x00 in the second byte at %p, got 0xff.
; `global_store_short` writes the -1 of `v_ffbl_b32_e32 v0, v0` with no mask.
define void @poison_lane_spreads(i32 %x, ptr addrspace(1) %p) {
  %n = call i32 @llvm.cttz.i32(i32 %x, i1 true)
  %b = trunc i32 %n to i8
  %v = insertelement <2 x i8> zeroinitializer, i8 %b, i32 0
  store <2 x i8> %v, ptr addrspace(1) %p
  ret void
}
