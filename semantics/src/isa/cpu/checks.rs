//! The refusal of an instruction whose operands and results are not of the kinds that its row names.

use super::{Features, Instruction};
use crate::machine::Step;
use crate::{Result, unsupported};

pub(super) fn check(row: &Instruction, step: &Step, features: Features) -> Result<()> {
    let (defs, operands) = (&step.inst.defs, step.inst.explicit());
    if operands.len() != row.operands.len() {
        return unsupported(format!("the number of its operands, {} and not {}", operands.len(), row.operands.len()));
    }
    if defs.len() != row.results.len() {
        return unsupported(format!("the number of its results, {} and not {}", defs.len(), row.results.len()));
    }
    if defs.iter().enumerate().any(|(index, def)| defs[..index].iter().any(|other| other.reg == def.reg)) {
        return unsupported("two results in one register");
    }
    for (class, def) in row.results.iter().zip(defs) {
        if !class.holds(step, def, features)? {
            return unsupported("a result in a register that it cannot write");
        }
    }
    check_first_operands(row, step, features)
}

/// Only the operands that the row names. A call has others after those.
pub(super) fn check_first_operands(row: &Instruction, step: &Step, features: Features) -> Result<()> {
    if step.inst.operands.len() < row.operands.len() {
        return unsupported("the number of its operands");
    }
    for (index, (kind, operand)) in row.operands.iter().zip(&step.inst.operands).enumerate() {
        if !kind.holds(step, operand, features)? {
            return Err(step.odd_operand(index, "has no encoding that is modelled"));
        }
    }
    Ok(())
}
