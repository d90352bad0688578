; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -global-isel %s -o -
; On this IR's translation, the passes legalizer,regbankselect fail in the same way.
define i64 @twin(i64 %a0) {
  %v0 = trunc i64 %a0 to i40
  %v1 = sext i40 %v0 to i64
  ret i64 %v1
}
