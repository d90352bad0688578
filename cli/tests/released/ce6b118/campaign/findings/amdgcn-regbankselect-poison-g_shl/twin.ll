; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -global-isel %s -o -
; On this IR's translation, the passes legalizer,regbankselect fail in the same way.
define <2 x i16> @twin(<2 x i16> inreg %a0) {
  %v0 = trunc <2 x i16> %a0 to <2 x i15>
  %v1 = sext <2 x i15> %v0 to <2 x i16>
  ret <2 x i16> %v1
}
