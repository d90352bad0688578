//! Judges, reduces and describes functions in LLVM IR that `llc`'s whole pipeline gets wrong.

mod edits;
pub(crate) mod judge;
pub(crate) mod marks;
pub(super) mod reduce;
#[cfg(test)]
mod tests;
