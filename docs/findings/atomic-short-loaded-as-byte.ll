; RUN: llc -global-isel -mtriple=amdgcn -mcpu=tahiti %s -o -
; Input: 0x100 at %p.
; Expected 0x100, got 0x0.
; `buffer_load_sbyte` reads one byte of the two.
define i32 @atomic_short_loaded_as_byte(ptr addrspace(1) %p) {
  %v = load atomic i16, ptr addrspace(1) %p monotonic, align 2
  %r = sext i16 %v to i32
  ret i32 %r
}
