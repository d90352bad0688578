//! The parser never panics, and reads back what it prints.
#![no_main]

use mirtv_hunt::Fuzzer;

libfuzzer_sys::fuzz_target!(init: mirtv_fuzz::restart_watched(), |bytes: &[u8]| Fuzzer::fuzz_target(Fuzzer::parse, bytes));
