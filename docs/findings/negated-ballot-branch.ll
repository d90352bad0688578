; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 0 in one lane and 1 in another, %y = 1 in both.
; Expected 1, as %c fails in the second lane, got 0.
; `s_cbranch_vccnz` goes to %none if %c holds in any lane, and not only if it holds in all.
define amdgpu_cs i32 @negated_ballot_branch(i32 %x, i32 %y) {
  %p = icmp eq i32 %x, 0
  %q = icmp eq i32 %y, 0
  %c = or i1 %p, %q
  %fails = call i64 @llvm.amdgcn.icmp.i64.i1(i1 %c, i1 false, i32 32)
  %any = icmp ne i64 %fails, 0
  br i1 %any, label %some, label %none
some:
  ret i32 1
none:
  ret i32 0
}
