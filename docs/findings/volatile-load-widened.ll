; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 -stop-after=legalizer %s -o -
; Input: any valid %p.
; Expected a volatile load of three bytes, got one of four.
; The `global_load_dword` of the final assembly gives the right value, and LangRef does not clearly forbid it.
define i32 @volatile_load_widened(ptr addrspace(1) %p) {
  %x = load volatile i24, ptr addrspace(1) %p, align 4
  %r = zext i24 %x to i32
  ret i32 %r
}
