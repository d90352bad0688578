; RUN: llc -global-isel -mtriple=riscv64 %s -o -
; Input: any valid %p.
; Expected one volatile store, got none.
; The function is a bare `ret`, with no `sw`.
define void @volatile_store_of_undef(ptr %p) {
  store volatile i32 undef, ptr %p
  ret void
}
