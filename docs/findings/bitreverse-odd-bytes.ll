; RUN: llc -global-isel -mtriple=riscv64 %s -o -
; Input: %a = 0x200.
; Expected 0x4000, got 0x0.
; The byte swap is only `slli a1, a0, 16`, `srli a0, a0, 16` and their `or`, so the middle byte is lost.
define i32 @bitreverse_odd_bytes(i32 %a) {
  %x = trunc i32 %a to i24
  %m = call i24 @llvm.bitreverse.i24(i24 %x)
  %r = zext i24 %m to i32
  ret i32 %r
}
