; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %a = 0, %b = 0.
; Expected 0x0, as for every amount, got 0xffffffff.
; The function is `mov w0, #-1`.
define i32 @funnel_shift_undef_amount(i32 %a, i32 %b) {
  %r = call i32 @llvm.fshl.i32(i32 %a, i32 %b, i32 undef)
  ret i32 %r
}
