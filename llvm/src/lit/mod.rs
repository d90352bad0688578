//! LLVM's tests, read as data: what their `RUN` lines ask of `llc`, and what their `CHECK` lines say that it prints.

pub(crate) mod check_lines;
pub(crate) mod run_line;
mod script;
mod shell;
