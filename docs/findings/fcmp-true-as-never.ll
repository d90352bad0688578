; RUN: llc -global-isel -mtriple=aarch64 -O0 %s -o -
; Input: %a = 0.0, %b = 0.0, %c = false.
; Expected 0, got 1.
; `b.nv` always branches.
define i32 @fcmp_true_as_never(float %a, float %b, i1 %c) {
entry:
  %never = fcmp false float %a, %b
  %either = or i1 %never, %c
  br i1 %either, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}
