; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %a = 0, %b = 0x7fffffff.
; Expected 0x80000001, got 0x0.
; %e becomes %b + 1 with a stray nsw, so `adds w8, w1, #2` does both additions, and overflows.
define i32 @reassociation_keeps_nuw(i32 %a, i32 %b) {
  %c = add i32 %a, -1
  %d = sub i32 %b, %c
  %e = add nsw i32 %a, %d
  %s = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %e, i32 1)
  %v = extractvalue { i32, i1 } %s, 0
  %o = extractvalue { i32, i1 } %s, 1
  %r = select i1 %o, i32 0, i32 %v
  ret i32 %r
}
