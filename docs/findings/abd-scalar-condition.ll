; RUN: llc -global-isel -mtriple=aarch64 %s -o -
; Input: %a = <0, 1, 0>, %b = <0, 0, 0>.
; Expected <0, 1, 0>, got <0, 0xffffffff, 0>.
; `fmov w9, s2` and `dup v2.4s, w9` spread lane 0 of the `cmhi` over all lanes.
define <3 x i32> @abd_scalar_condition(<3 x i32> %a, <3 x i32> %b) {
  %r = call <3 x i32> @llvm.aarch64.neon.uabd.v3i32(<3 x i32> %a, <3 x i32> %b)
  ret <3 x i32> %r
}
