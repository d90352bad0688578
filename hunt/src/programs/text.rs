//! What the programs that are written as text share.

use std::fmt;

use mirtv_ir::{Function, Target, parse};

/// A virtual register, which displays as `%N`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Register(pub(super) u32);

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// The function of a text that this crate has written.
pub(super) fn parsed(text: &str, target: &Target) -> Function {
    parse(text, target).unwrap_or_else(|error| panic!("{error} in\n{text}")).functions.remove(0)
}
