; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx1250 %s -o -
; Input: %p = 0x100000000, %i = 0x80000000.
; Expected the word at 0x180000000, got the word at 0x80000000.
; `global_load_b32 v0, v0, s[0:1]` extends the sign of v0. A `sext` gives the same instruction.
define amdgpu_ps float @saddr_unsigned_offset(ptr addrspace(1) inreg %p, i32 %i) {
  %offset = zext i32 %i to i64
  %q = getelementptr i8, ptr addrspace(1) %p, i64 %offset
  %r = load float, ptr addrspace(1) %q
  ret float %r
}
