; RUN: llc -O0 -fast-isel -mtriple=aarch64 %s -o -
; Input: %x = -1, which a caller passes with `mov w0, #-1`.
; Expected -1, got 0xffffffff.
; The function is a bare `ret`, though `signext` extends only to 32 bits.
define i64 @fast_isel_extended_argument(i8 signext %x) {
  %r = sext i8 %x to i64
  ret i64 %r
}
