; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 1.
; Expected 15, got 31.
; `v_ffbh_u32_sdwa v0, v0 ... src0_sel:WORD_0` counts in 32 bits, and nothing subtracts 16.
define i16 @ctlz_select_narrow(i16 %x) {
  %n = call i16 @llvm.ctlz.i16(i16 %x, i1 false)
  %zero = icmp eq i16 %x, 0
  %r = select i1 %zero, i16 -1, i16 %n
  ret i16 %r
}
