//! The checker's two engines agree, on right lowerings and on changed ones.
#![no_main]

use mirtv_hunt::Fuzzer;

libfuzzer_sys::fuzz_target!(init: mirtv_fuzz::restart_with_defaults(), |bytes: &[u8]| Fuzzer::fuzz_target(Fuzzer::engines, bytes));
