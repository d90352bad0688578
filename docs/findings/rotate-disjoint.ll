; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %x = 1, %n = 0.
; Expected 0xfffe, got 0xffff.
; `eon w0, w9, w8` takes the disjoint `or` of the two shifts for an `xor`.
define i16 @rotate_disjoint(i16 %x, i16 %n) {
  %r = call i16 @llvm.fshl.i16(i16 %x, i16 %x, i16 %n)
  %s = xor i16 %r, -1
  ret i16 %s
}
