; LLVM 22's legalizer gets this wrong on a RISC-V without Zbb.
target triple = "riscv64-unknown-linux-gnu"

define i64 @swap(i64 %x) {
  %r = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %r
}
