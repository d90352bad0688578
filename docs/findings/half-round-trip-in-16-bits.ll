; RUN: llc -global-isel -mtriple=aarch64 -mattr=+fullfp16 %s -o -
; Input: %x = 40960.0.
; Expected 40960.0, got 32768.0.
; `fcvtzs h0, h0` saturates at 16 bits, though the integer has 32.
define half @half_round_trip_in_16_bits(half %x) {
  %whole = fptosi half %x to i32
  %r = sitofp i32 %whole to half
  ret half %r
}
