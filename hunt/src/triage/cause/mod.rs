//! Reduces a failing function, and names the cause of its failure.
//!
//! The name is a guess: two bugs in one opcode's lowering get one name, and a bug in a helper that several opcodes share
//! gets several.

pub(crate) mod in_ir;
pub(crate) mod in_mir;

use std::collections::BTreeSet;

use super::finding::Finding;

pub(crate) struct Cause {
    pub(crate) finding: Finding,
    /// A function with the same symptom and all of these marks most likely has this cause too.
    pub(crate) marks: BTreeSet<String>,
}
