//! Runs a stock `llc` as a child process, and reads the `RUN` lines of LLVM's tests. Links no LLVM.

mod diagnostics;
mod llc;
mod process;

pub use llc::{Llc, Lowered};
pub use process::stop_children;

/// `llc` cannot work at all as it was set up, whatever the function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);
