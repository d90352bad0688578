; RUN: llc -mtriple=aarch64 %s -o -
; Input: 0x3f80 and 0x3f81 in turn in the lanes of %x, 0x3b80 in each lane of %y. Lane 0 of the sum is a tie.
; Expected 0x3f80 in lane 0, got 0x3f81.
; `ushr v5.4s, v0.4s, #16` takes the bit that breaks a tie from lane 1 of %x, and not from the sum.
define <8 x bfloat> @bfloat_tie_from_operand(<8 x bfloat> %x, <8 x bfloat> %y) {
  %r = fadd <8 x bfloat> %x, %y
  ret <8 x bfloat> %r
}
