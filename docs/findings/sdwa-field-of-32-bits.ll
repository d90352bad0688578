; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 4, %y = 0.
; Expected 0x0, as SelectionDAG, InstCombine and -amdgpu-sdwa-peephole=0 give, got 0x4.
; `v_or_b32_sdwa v0, v1, v0 ... src1_sel:DWORD` reads all of %x.
define i32 @sdwa_field_of_32_bits(i32 %x, i32 %y) {
  %field = call i32 @llvm.amdgcn.ubfe.i32(i32 %x, i32 0, i32 32)
  %r = or i32 %y, %field
  ret i32 %r
}
