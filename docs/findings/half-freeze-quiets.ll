; RUN: llc -mtriple=riscv64 %s -o -
; Input: 0x7d00 at %p, a signalling NaN.
; Expected 0x7d00 there, got a quiet NaN.
; The half goes through `call __extendhfsf2` and `call __truncsfhf2`, though a freeze keeps every bit.
define void @half_freeze_quiets(ptr %p) {
  %h = load half, ptr %p
  %f = freeze half %h
  store half %f, ptr %p
  ret void
}
