; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %x = 0xH6202, %y = 0xH8200.
; Expected 0xH6481, got 0xH6482.
; `fmadd s0, s2, s0, s1` rounds to a float, and `fcvt h0, s0` rounds again.
define half @fma_half_rounds_twice(half %x, half %y) {
  %r = call half @llvm.fma.f16(half 1.5, half %x, half %y)
  ret half %r
}
