; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0x80000000.
; Expected 0xf, got 0xffffffff.
; Only `v_ashrrev_i32_e32 v0, 31, v0` is left.
define i32 @ubfe_of_sign_bits(i32 %x) {
  %sign = ashr i32 %x, 31
  %r = call i32 @llvm.amdgcn.ubfe.i32(i32 %sign, i32 0, i32 4)
  ret i32 %r
}
