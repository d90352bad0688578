; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0, %y = 1; %p is valid. The first store keeps the two shifts in different blocks.
; Expected 0x0, got 0x10000.
; `v_xor_b32_sdwa v0, v0, v1 dst_sel:WORD_1` is returned without the last shift.
define i32 @sdwa_result_placed_twice(i32 %x, i32 %y, i1 inreg %c, ptr addrspace(3) %p) {
entry:
  %s = xor i32 %x, %y
  %a = trunc i32 %s to i16
  %v = insertelement <2 x i16> zeroinitializer, i16 %a, i32 1
  %z = bitcast <2 x i16> %v to i32
  %low = trunc i32 %z to i16
  store i16 %low, ptr addrspace(3) %p
  br i1 %c, label %then, label %join
then:
  store i32 1, ptr addrspace(3) %p
  br label %join
join:
  %r = shl i32 %z, 16
  ret i32 %r
}
