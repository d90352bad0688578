//! What a fuzz target's check fails with.

use std::fmt;

use mirtv_ir::{Function, Module};

/// A check that failed. It prints as a `.mir` file, with what went wrong in comments.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text}")]
pub struct Failure {
    pub(super) text: String,
    pub(super) is_miscompile: bool,
    pub(super) is_wrong_proof: bool,
}

/// As `Display`, so that `unwrap` prints a file that can be used.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl Failure {
    /// Whether the checker refuted a lowering, as against a pass that gave up or a fault of the checker.
    pub fn is_miscompile(&self) -> bool {
        self.is_miscompile
    }

    /// Whether the interpreter contradicts a proof of the checker's.
    #[doc(hidden)]
    pub fn is_wrong_proof(&self) -> bool {
        self.is_wrong_proof
    }

    pub(super) fn of_text(text: String) -> Failure {
        Failure { text, is_miscompile: false, is_wrong_proof: false }
    }

    pub(super) fn of_module(why: impl fmt::Display, module: &Module) -> Failure {
        let comments: String = why.to_string().lines().map(|line| format!("# {line}\n")).collect();
        Failure::of_text(format!("{comments}{module}"))
    }

    pub(super) fn new(why: impl fmt::Display, functions: &[&Function]) -> Failure {
        Failure::of_module(why, &Module::stating_target(functions.iter().map(|&it| it.clone()).collect()))
    }
}
