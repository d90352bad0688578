; RUN: llc -mtriple=aarch64 %s -o -
; Input: zeros in %u and %v, %x = 0x7ff0000000000001, a signalling NaN, %y = 1.0.
; Expected 1.0, whether %a is 0.0 or a quiet NaN, got 0.0.
; `fmaxnm d2, d2, d3` joins %x with %y and gives a NaN, so %y is lost.
define double @maxnum_reassociated(<2 x double> %u, <2 x double> %v, double %x, double %y) {
  %mu = call double @llvm.vector.reduce.fmax.v2f64(<2 x double> %u)
  %mv = call double @llvm.vector.reduce.fmax.v2f64(<2 x double> %v)
  %a = call double @llvm.maxnum.f64(double %mu, double %x)
  %b = call double @llvm.maxnum.f64(double %mv, double %y)
  %r = call double @llvm.maxnum.f64(double %a, double %b)
  ret double %r
}
