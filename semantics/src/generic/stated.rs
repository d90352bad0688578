//! Values that are constants in the text, and that every domain therefore knows alike.

use mirtv_ir::{Inst, Op, Operand, RegFlags, RegOperand};

use crate::machine::Step;
use crate::{Bits, Value};

/// The `value` of a register, if it is a constant in the text. Every domain then agrees on it.
pub(super) fn stated_constant<'a>(step: &Step<'_, 'a>, reg: &'a RegOperand, value: Value) -> Option<Bits> {
    is_stated(step, reg, LONGEST_CONSTANT).then(|| value.bits.known())?
}

/// The same for what an instruction gives.
pub(crate) fn stated_result<'a>(step: &Step<'_, 'a>, inst: &'a Inst, value: Value) -> Option<Bits> {
    is_of_immediates(step, inst, LONGEST_CONSTANT).then(|| value.bits.known())?
}

/// How many instructions in a row may make a constant.
const LONGEST_CONSTANT: u32 = 8;

/// Whether at most `depth` instructions in a row make the register of nothing but immediates.
fn is_stated<'a>(step: &Step<'_, 'a>, reg: &'a RegOperand, depth: u32) -> bool {
    let vreg = reg.vreg().filter(|_| depth > 0 && !reg.flags.contains(RegFlags::UNDEF));
    step.is_zero_register(reg)
        || vreg.and_then(|it| step.definition(it)).is_some_and(|it| is_of_immediates(step, it, depth))
}

fn is_of_immediates<'a>(step: &Step<'_, 'a>, inst: &'a Inst, depth: u32) -> bool {
    let is_exact = match inst.op() {
        Some(Op::SubregToReg) => inst.reads().all(|part| step.is_cleared_above(part)),
        Some(Op::Copy) => inst.reads().all(|from| step.width_of(from) == step.width_of(&inst.defs[0])),
        Some(op) => matches!(op, Op::Constant | Op::ZExt | Op::Trunc),
        None => !inst.opcode.is_generic() && !inst.explicit().is_empty() && inst.memory.is_empty(),
    };
    is_exact
        && inst.operands.iter().all(|operand| match operand {
            Operand::Reg(reg) => reg.flags.contains(RegFlags::DEF) || is_stated(step, reg, depth - 1),
            other => matches!(other, Operand::Imm(_) | Operand::Const { .. } | Operand::SubRegIndex(_)),
        })
}
