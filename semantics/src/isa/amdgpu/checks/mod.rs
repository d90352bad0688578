//! The refusal of an instruction that the hardware could not encode as its row.

mod immediates;
pub(super) mod registers;

use mirtv_ir::{Inst, Operand, RegFlags, RegOperand};

use super::cpus::Gpu;
use super::encoding::operands::{Implicit, Kind, Place, Ty};
use super::instruction::Instruction;
use super::symbols;
use crate::{Result, unsupported};

/// Refuses an instruction whose operands are not those of the row. Its [`registers`] are checked once their classes are at
/// hand.
pub(super) fn operands(gpu: Gpu, row: &Instruction, inst: &Inst) -> Result<()> {
    let given = inst.explicit();
    if inst.defs.len() != row.results.len() || given.len() != row.operands.len() {
        return unsupported("this number of operands");
    }
    for (&(name, kind), operand) in row.operands.iter().zip(given) {
        let fits = match (kind, operand) {
            (Kind::Field, Operand::Imm(_)) | (Kind::Data(_), Operand::Reg(_)) => true,
            (Kind::Data(data), Operand::Imm(_)) => data.places.contains(&Place::Immediate),
            // A later pass puts the address where the instruction can take it.
            (Kind::Data(data), Operand::Stack { .. }) => data.ty == Ty::B32,
            (Kind::Data(data), Operand::Other(_)) => {
                data.ty == Ty::B32 && row.opcode.contains("_MOV_") && symbols::half_of_address(operand).is_some()
            }
            _ => false,
        };
        if !fits {
            return unsupported(format!("this kind of operand as {name}"));
        }
    }
    let has = |wanted: Implicit, reg: &RegOperand| reg.flags.contains(RegFlags::IMPLICIT) && wanted.is(gpu, &reg.reg);
    if let Some(missing) = row.implicit_uses.iter().find(|&&wanted| !inst.reads().any(|reg| has(wanted, reg))) {
        return unsupported(format!("no implicit {}", missing.describe(gpu)));
    }
    if let Some(missing) = row.implicit_defs.iter().find(|&&wanted| !inst.writes().any(|reg| has(wanted, reg))) {
        return unsupported(format!("no implicit-def {}", missing.describe(gpu)));
    }
    immediates::check(gpu, row, inst)
}
