; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0x20000, %y = 0, %c = false; %p is valid. The order of the blocks has the second shift folded first.
; Expected 0x0, got 0x2.
; `v_xor_b32_sdwa v3, v1, sext(v0) ... src1_sel:WORD_1` shifts once, not twice.
define i32 @sdwa_source_selected_twice(i32 %x, i32 %y, i1 inreg %c, ptr addrspace(3) %p) {
entry:
  br i1 %c, label %other, label %first
second:
  %sign = lshr i32 %high, 16
  %r = xor i32 %y, %sign
  ret i32 %r
first:
  %high = ashr i32 %x, 16
  %w = and i32 %high, %y
  store i32 %w, ptr addrspace(3) %p
  %d = icmp eq i32 %y, 1
  br i1 %d, label %then, label %second
then:
  store i32 0, ptr addrspace(3) %p
  br label %second
other:
  ret i32 0
}
