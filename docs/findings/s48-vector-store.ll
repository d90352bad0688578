; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %a = 0x100000000, %b = 0, %i = 0.
; Expected 0x100000000, got 0x0.
; The three `buffer_store_dword`s store v0, v2 and v2. The high words, v1 and v3, are never stored.
define i64 @s48_vector_store(i64 %a, i64 %b, i32 %i) {
  %x = trunc i64 %a to i48
  %y = trunc i64 %b to i48
  %u = insertelement <2 x i48> poison, i48 %x, i32 0
  %v = insertelement <2 x i48> %u, i48 %y, i32 1
  %e = extractelement <2 x i48> %v, i32 %i
  %r = zext i48 %e to i64
  ret i64 %r
}
