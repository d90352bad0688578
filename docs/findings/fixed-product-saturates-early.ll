; RUN: llc -mtriple=aarch64 %s -o -
; Input: %x = 2^33, %y = 2^127.
; Expected 2^64, got all ones.
; `lsr x11, x9, #32` looks for overflow in the third word of the product, and not in the fourth.
define i128 @fixed_product_saturates_early(i128 %x, i128 %y) {
  %r = call i128 @llvm.umul.fix.sat.i128(i128 %x, i128 %y, i32 96)
  ret i128 %r
}
