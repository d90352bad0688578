//! Runs a stock `llc` as a child process, and reads the `RUN` and `CHECK` lines of LLVM's tests. Links no LLVM.

mod args;
mod batch;
mod compile;
mod definitions;
mod diagnostics;
mod error;
#[doc(hidden)]
pub mod execution;
mod extract;
mod isolate;
mod lit;
mod llc;
mod own_passes;
mod process;
mod sinks;

pub use error::Error;
pub use lit::run_line::{RunLine, run_lines};
pub use llc::{Llc, Lowered};
pub use process::stop_children;
pub use sinks::{Sinks, with_sinks};
// What `mirtv-hunt` builds `verify`, `lit` and `reduce` on.
#[doc(hidden)]
pub use {
    compile::{Compilation, Part},
    extract::extract,
    lit::check_lines::CheckLines,
    lit::run_line::{NotUnderstood, read_run_lines},
    own_passes::OwnPasses,
    sinks::{loses_register_write, with_register_sinks},
};
