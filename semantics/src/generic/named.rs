//! Opcodes that are the same on every target, and that the verifier does not know.

use crate::isa::{GenericRow, find_generic};
use crate::machine::Step;
use crate::{Halt, Result};

const ROWS: &[GenericRow] = &[
    ("LIFETIME_START", |step| step.lifetime_marker()),
    ("LIFETIME_END", |step| step.lifetime_marker()),
    ("G_TRAP", |step| step.trap(0)),
    ("G_DEBUGTRAP", |step| step.trap(0)),
    ("G_UBSANTRAP", |step| step.trap(1)),
];

pub(crate) fn execute_named(step: &mut Step) -> Result<()> {
    ROWS[find_generic(ROWS, step.inst).ok_or(Halt::UnknownOpcode)?].1(step)
}
