//! What the tests that run LLVM share.

use std::io::{self, Write};
use std::{env, thread};

use mirtv_llvm::Llc;

/// `llc-22`, if it runs. If not, the test says that it is skipped, or fails under `MIRTV_REQUIRE_LLVM`.
pub(crate) fn llc() -> Option<Llc> {
    let why = match Llc::new("llc-22") {
        Ok(llc) => return Some(llc),
        Err(why) => why,
    };
    assert!(env::var_os("MIRTV_REQUIRE_LLVM").is_none(), "llc-22 is required: {why}");
    // Past the test runner's capture, so that the line shows when the test passes.
    let line = format!("SKIPPED {}: {why}\n", thread::current().name().unwrap_or("a test"));
    io::stderr().write_all(line.as_bytes()).unwrap();
    None
}
