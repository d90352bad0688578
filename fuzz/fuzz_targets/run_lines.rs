//! The reader of `RUN` lines never panics, and passes on only options, none of which holds a path.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    for run in mirtv_llvm::run_lines(&format!("RUN: llc %s {text}")) {
        assert!(run.args.iter().all(|arg| arg.starts_with('-') && !arg.contains('/')), "{run:?}");
    }
});
