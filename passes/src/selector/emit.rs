//! The pieces of machine instructions: registers of a class, and the operands that many have.

use mirtv_ir::{Inst, Operand, Pred, RegFlags, RegInfo, RegOperand, VReg};

use crate::Builder;
use crate::cpu::Bank;

/// The bank and width of a result of one word.
pub(super) const SGPR: (Bank, u32) = (Bank::Sgpr, 32);
pub(super) const VGPR: (Bank, u32) = (Bank::Vgpr, 32);

/// The value of `clamp`, and of a source's modifiers, that does nothing.
pub(super) const OFF: Operand = Operand::Imm(0);
/// The modifier of a packed source whose high lane reads the high half.
pub(super) const OP_SEL_HI: Operand = Operand::Imm(8);

pub(super) fn result_bank(b: &Builder) -> Bank {
    b.results().next().and_then(|result| b.bank_of(result)).unwrap_or(Bank::Vgpr)
}

pub(super) fn new_reg(b: &Builder, bank: Bank, bits: u32) -> VReg {
    b.add_reg(RegInfo { name: None, ty: None, class: Some(bank.class(bits)) })
}

/// Builds a machine instruction with one result.
pub(super) fn machine(
    b: &Builder,
    opcode: &str,
    (bank, bits): (Bank, u32),
    operands: impl IntoIterator<Item = Operand>,
) -> VReg {
    let result = new_reg(b, bank, bits);
    b.push(Inst::new(opcode, [result.into()], operands));
    result
}

pub(super) fn implicit(name: &'static str, flags: RegFlags) -> Operand {
    RegOperand::physical(name).with_flags(RegFlags::IMPLICIT | flags).into()
}

/// The implicit use of `$exec`, which each instruction of the vector unit has.
pub(super) fn exec() -> Operand {
    implicit("exec", RegFlags::empty())
}

pub(super) fn dead_scc() -> Operand {
    implicit("scc", RegFlags::DEF | RegFlags::DEAD)
}

/// The middle of a comparison's name, up to its width.
pub(super) fn relation(pred: Pred) -> &'static str {
    match pred {
        Pred::Eq => "EQ_U",
        Pred::Ne => "NE_U",
        Pred::Ugt => "GT_U",
        Pred::Uge => "GE_U",
        Pred::Ult => "LT_U",
        Pred::Ule => "LE_U",
        Pred::Sgt => "GT_I",
        Pred::Sge => "GE_I",
        Pred::Slt => "LT_I",
        Pred::Sle => "LE_I",
    }
}
