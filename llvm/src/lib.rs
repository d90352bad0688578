//! Runs a stock `llc` as a child process, and reads the `RUN` lines of LLVM's tests. Links no LLVM.

mod diagnostics;
mod llc;
mod process;
mod run_line;
mod sinks;

pub use llc::{Llc, Lowered};
pub use process::stop_children;
pub use run_line::{RunLine, run_lines};
pub use sinks::{Sinks, with_sinks};

/// `llc` cannot work at all as it was set up, whatever the function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);
