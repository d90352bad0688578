//! The machine instructions of X86 that stand in generic code.

use mirtv_ir::Inst;

use super::{GenericRow, Isa, Row, execute_generic, find_generic};
use crate::machine::Step;
use crate::{Halt, Result, unsupported};

pub(super) struct X86;

impl Isa for X86 {
    fn decode(&self, inst: &Inst) -> Result<Row> {
        find_generic(ROWS, inst).map(Row).ok_or(Halt::UnknownOpcode)
    }

    fn execute(&self, row: Row, step: &mut Step) -> Result<()> {
        execute_generic(&ROWS[row.0], step)
    }
}

const ROWS: &[GenericRow] = &[("MOV8ri", move_byte)];

/// A variadic call has in `$al` how many vector registers it uses.
fn move_byte(step: &mut Step) -> Result<()> {
    let byte = step.imm(0)?;
    if !(-128..256).contains(&byte) || step.result_type(0)?.bits() != 8 {
        return unsupported("an operand that is no byte");
    }
    step.result(step.number(8, (byte & 0xff) as u128))
}
