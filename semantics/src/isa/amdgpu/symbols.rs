//! The addresses of functions and globals: absolute, relative to the program counter, or loaded from the GOT.

use mirtv_ir::{Inst, Op, Operand, RegFlags, RegOperand};

use crate::machine::Step;
use crate::{Result, unsupported};

/// The target flags of the two halves of an offset.
const TO_SYMBOL: [&str; 2] = ["amdgpu-rel32-lo", "amdgpu-rel32-hi"];
const TO_ENTRY: [&str; 2] = ["amdgpu-gotprel32-lo", "amdgpu-gotprel32-hi"];

/// The longest chain of copies between the address of an entry and its load.
const MOST_COPIES: usize = 4;

/// `SI_PC_ADD_REL_OFFSET`. The address of an entry is arbitrary, and only [`loaded_symbol`] can make use of it.
pub(super) fn relative_address(step: &mut Step) -> Result<()> {
    (0..2).try_for_each(|index| step.operand(index).map(drop))?;
    if step.result_type(0)?.bits() != 64 {
        return unsupported("a pointer that has not 64 bits");
    }
    let address = match (symbol(step.inst, TO_SYMBOL), symbol(step.inst, TO_ENTRY)) {
        (Some(symbol), _) => step.address(&symbol, 64)?,
        (_, Some(Operand::Global { name, offset: 0 })) => step.number(1, 0).input(format!("got.@{name}"), 64),
        _ => return unsupported("halves of an offset that do not name one global"),
    };
    step.result(address)?;
    let carry = step.undef(1);
    step.implicit_result(&["scc"], carry)
}

/// The global that an operand names, and the lowest bit of the half of its address that the linker puts there.
pub(super) fn half_of_address(operand: &Operand) -> Option<(Operand, u32)> {
    match operand.flagged_symbol()? {
        ("amdgpu-abs32-lo", symbol @ Operand::Global { .. }) => Some((symbol, 0)),
        ("amdgpu-abs32-hi", symbol @ Operand::Global { .. }) => Some((symbol, 32)),
        _ => None,
    }
}

/// The global whose entry of the GOT a register points to.
pub(super) fn loaded_symbol<'a>(step: &Step<'_, 'a>, mut pointer: &'a RegOperand) -> Option<Operand> {
    for _ in 0..=MOST_COPIES {
        let is_whole = pointer.sub.is_none() && !pointer.flags.contains(RegFlags::UNDEF);
        let inst = step.definition(pointer.vreg().filter(|_| is_whole && step.width_of(pointer) == Ok(Some(64)))?)?;
        match inst.op() {
            _ if inst.defs.first()?.sub.is_some() => return None,
            Some(Op::Copy) => pointer = inst.operands.first()?.reg()?,
            _ => return symbol(inst, TO_ENTRY).filter(|_| inst.opcode.name() == "SI_PC_ADD_REL_OFFSET"),
        }
    }
    None
}

/// The global that both halves name, with these flags.
fn symbol(inst: &Inst, flags: [&str; 2]) -> Option<Operand> {
    let half = |index: usize| inst.operands.get(index)?.flagged_symbol().filter(|(it, _)| *it == flags[index]);
    let ((_, low), (_, high)) = (half(0)?, half(1)?);
    (low == high && matches!(low, Operand::Global { .. })).then_some(low)
}
