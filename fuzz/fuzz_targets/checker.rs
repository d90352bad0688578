//! The checker proves nothing that the interpreter can tell apart, and refutes no right lowering.
#![no_main]

use mirtv_hunt::CheckerFuzzer;

libfuzzer_sys::fuzz_target!(init: mirtv_fuzz::restart_with_defaults(), |bytes: &[u8]| CheckerFuzzer::fuzz_target(bytes));
