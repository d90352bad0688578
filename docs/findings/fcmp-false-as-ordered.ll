; RUN: llc -global-isel -mtriple=riscv64 -mattr=+d -O0 %s -o -
; Input: %a = 0.0, %b = 0.0, %c = false.
; Expected 0, got 1.
; `feq.s a0, fa0, fa0`, `feq.s a1, fa1, fa1` and their `and` compute `ord`, on which `bnez` branches.
define i32 @fcmp_false_as_ordered(float %a, float %b, i1 %c) {
entry:
  %never = fcmp false float %a, %b
  %either = or i1 %never, %c
  br i1 %either, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}
