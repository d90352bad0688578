//! What several passes ask of one instruction, or do to it.

use mirtv_ir::{Inst, Op, Operand, Reg, RegFlags, RegOperand, VReg};
use num_traits::ToPrimitive;

/// The value of a 32-bit `G_CONSTANT`.
pub(crate) fn constant_word(inst: &Inst) -> Option<u32> {
    match (inst.op()?, inst.operands.first()?) {
        (Op::Constant, Operand::Const { bits: 32, value }) => value.to_i64().map(|value| value as u32),
        _ => None,
    }
}

/// Whether an instruction only observes its virtual registers, so that any register may stand in for one.
pub(crate) fn is_sink(inst: &Inst) -> bool {
    let is_observed = |reg: &RegOperand| reg.vreg().is_none() || reg.flags.contains(RegFlags::IMPLICIT);
    (inst.is_return() || inst.opcode.name() == "S_NOP")
        && inst.reads().all(is_observed)
        && inst.writes().all(|reg| reg.vreg().is_none())
}

/// Visits the virtual results, then the virtual operands.
///
/// Whoever renames registers cannot know which use is the last, so the flags that say so are dropped.
pub(crate) fn for_each_vreg(inst: &mut Inst, mut visit: impl FnMut(&mut VReg)) {
    let operands = inst.operands.iter_mut().filter_map(|operand| match operand {
        Operand::Reg(reg) => Some(reg),
        _ => None,
    });
    for operand in inst.defs.iter_mut().chain(operands) {
        if let Reg::Virtual(vreg) = &mut operand.reg {
            visit(vreg);
            operand.flags -= RegFlags::KILLED | RegFlags::DEAD;
        }
    }
}
