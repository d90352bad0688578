; RUN: llc -global-isel -mtriple=amdgcn -mcpu=tahiti %s -o -
; Input: %bits = 0x7c01, a signalling NaN.
; Expected a quiet NaN, got 0x7c01.
; The function only returns, with `s_setpc_b64`.
define i16 @quieting_folded_away(i16 %bits) {
  %x = bitcast i16 %bits to half
  %c = call half @llvm.canonicalize.f16(half %x)
  %r = bitcast half %c to i16
  ret i16 %r
}
