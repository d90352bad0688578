//! Tables of generic opcodes and intrinsics, in which a row is only a name and a meaning.

use mirtv_ir::Inst;

use crate::Result;
use crate::machine::Step;

/// A row that is the name of an opcode or of an intrinsic, and its meaning. That is enough for generic code, whose types
/// say the rest.
pub(crate) type GenericRow = (&'static str, fn(&mut Step) -> Result<()>);

pub(crate) fn find_generic(rows: &[GenericRow], inst: &Inst) -> Option<usize> {
    let wanted = intrinsic(inst).unwrap_or(inst.opcode.name());
    rows.iter().position(|(name, _)| *name == wanted)
}

/// Runs a row that [`find_generic`] found. An intrinsic's name is operand 0, and its arguments follow.
pub(crate) fn execute_generic((_, meaning): &GenericRow, step: &mut Step) -> Result<()> {
    if intrinsic(step.inst).is_some() {
        step.operand(0)?;
    }
    meaning(step)
}

/// The intrinsic that `inst` calls.
fn intrinsic(inst: &Inst) -> Option<&str> {
    inst.intrinsic().filter(|_| !inst.opcode.name().contains("CONVERGENT"))
}
