//! Runs a stock `llc` as a child process, and reads the `RUN` and `CHECK` lines of LLVM's tests. Links no LLVM.

mod args;
mod batch;
mod check_lines;
mod compile;
mod definitions;
mod diagnostics;
mod error;
#[doc(hidden)]
pub mod execution;
mod extract;
mod isolate;
mod llc;
mod own_passes;
mod process;
mod run_line;
mod script;
mod sinks;

pub use error::Error;
pub use llc::{Llc, Lowered};
pub use process::stop_children;
pub use run_line::{RunLine, run_lines};
pub use sinks::{Sinks, with_sinks};
// What `mirtv-hunt` builds `verify`, `lit` and `reduce` on.
#[doc(hidden)]
pub use {
    check_lines::CheckLines,
    compile::{Compilation, Part},
    extract::extract,
    own_passes::OwnPasses,
    run_line::{NotUnderstood, read_run_lines},
    sinks::{loses_register_write, with_register_sinks},
};
