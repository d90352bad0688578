//! The limits that every child process of this crate gets.

use std::time::Duration;

use mirtv_process::Limits;

/// LLVM's crash handler names the function that it was working on.
const TIME_TO_ABORT: Duration = Duration::from_millis(500);
/// One byte more than the parser takes, so that it refuses a cut text.
const OUTPUT_BYTES: u64 = mirtv_ir::limits::FILE_BYTES as u64 + 1;

pub(crate) const fn limits(time: Duration, memory_bytes: Option<u64>) -> Limits {
    Limits {
        time,
        time_to_abort: Some(TIME_TO_ABORT),
        memory_bytes,
        stdout_bytes: OUTPUT_BYTES,
        stderr_bytes: OUTPUT_BYTES,
    }
}

/// Kills every running `llc`, emulator and external solver, and lets no new one start. For a program that is about to
/// exit: a terminal's Ctrl-C does not reach them.
pub fn stop_children() {
    mirtv_process::stop_children();
}
