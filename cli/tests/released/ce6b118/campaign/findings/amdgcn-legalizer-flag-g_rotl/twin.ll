; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -global-isel %s -o -
; On this IR's translation, the passes legalizer were not seen to fail in the same way.
define i32 @twin(i64 %a0, i32 %a1) {
  %v0 = trunc i64 %a0 to i32
  %v1 = call i32 @llvm.fshl.i32(i32 %a1, i32 %a1, i32 %v0)
  ret i32 %v1
}
declare i32 @llvm.fshl.i32(i32, i32, i32)
