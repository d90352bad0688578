; RUN: llc -mtriple=riscv64 -mattr=+f -target-abi=lp64f %s -o -
; Input: %a = 1.0, %b = 2.0, %c = 3.0.
; Expected 5.0, got 0.0 if `__truncdfhf2` leaves its operand in a0.
; `__truncdfhf2` returns in fa0, but `or a0, a0, a1` takes its result from a0.
define half @half_fma_result_register(half %a, half %b, half %c) {
  %r = call half @llvm.fma.f16(half %a, half %b, half %c)
  ret half %r
}
