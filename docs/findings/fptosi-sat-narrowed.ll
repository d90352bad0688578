; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %x = -2.0.
; Expected a high half of all ones, got 0x0.
; `mov x1, xzr` extends the result of `fcvtzs x0, s0` with zeros.
define i128 @fptosi_sat_narrowed(half %x) {
  %r = call i128 @llvm.fptosi.sat.i128.f16(half %x)
  ret i128 %r
}
