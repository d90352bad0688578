; RUN: llc -mtriple=aarch64 %s -o -
; Input: %a = 2.375, %b = 2.375, %c = 0x1, the least denormal.
; Expected 0x40b5, got 0x40b4.
; `fmadd s0, s0, s1, s2` loses %c and gives a tie between two bfloats, which is rounded again.
define bfloat @bfloat_fma_rounds_twice(bfloat %a, bfloat %b, bfloat %c) {
  %r = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)
  ret bfloat %r
}
