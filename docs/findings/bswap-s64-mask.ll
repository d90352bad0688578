; RUN: llc -global-isel -mtriple=riscv64 %s -o -
; Input: %x = 0x100000000.
; Expected 0x1000000, got 0x10001000000.
; `lui a4, 1044480` makes the mask 0xffffffffff000000, not 0xff000000.
define i64 @bswap_s64_mask(i64 %x) {
  %r = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %r
}
