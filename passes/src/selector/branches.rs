//! Selection of phis, and of the branches that all lanes take together.

use mirtv_ir::{Inst, Op, Operand, RegFlags, RegOperand, VReg};

use super::emit::{dead_scc, implicit, new_reg};
use super::scalar;
use crate::Builder;
use crate::cpu::Bank;

pub(super) fn phi(b: &Builder) -> VReg {
    let result = new_reg(b, Bank::Vgpr, b.ty().bits());
    b.push(Inst::new(Op::MachinePhi, [result.into()], b.inst().explicit().iter().cloned()));
    result
}

pub(super) fn jump(b: &Builder) {
    b.push(Inst::new("S_BRANCH", [], [destination(b)]));
}

pub(super) fn conditional(b: &Builder) {
    let [condition] = b.args();
    if bug!(b, ScalarBranchOnDivergentCondition) && b.bank_of(condition) == Some(Bank::Vcc) {
        let active = RegOperand::physical("exec").into();
        b.push(Inst::new("S_AND_B64", [RegOperand::physical("vcc")], [condition.into(), active, dead_scc()]));
        return b.push(Inst::new("S_CBRANCH_VCCNZ", [], [destination(b), implicit("vcc", RegFlags::empty())]));
    }
    b.push(Inst::new("S_CBRANCH_SCC1", [], [destination(b), scalar::load_scc(b, condition)]));
}

fn destination(b: &Builder) -> Operand {
    Operand::Block(crate::flow::destination(b.inst()).expect("a branch names a block"))
}
