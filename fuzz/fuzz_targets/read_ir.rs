//! The reader of LLVM IR and its translator never panic.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    mirtv_frontend::exercise(text);
});
