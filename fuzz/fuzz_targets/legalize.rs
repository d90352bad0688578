//! Lowers a random program with the built-in passes, and proves the result. `MIRTV_OPS` picks the opcodes.
#![no_main]

use mirtv_hunt::Fuzzer;

libfuzzer_sys::fuzz_target!(init: mirtv_fuzz::restart_with_defaults(), |bytes: &[u8]| Fuzzer::fuzz_target(Fuzzer::legalize, bytes));
