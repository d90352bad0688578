//! Loop-closed SSA form: what a loop computes leaves it through a phi.
//!
//! Lanes leave a loop on different trips, and the later trips overwrite each sgpr and lane mask. Bank selection puts
//! every phi in vgprs, where a lane that has left keeps its value.

use mirtv_ir::{Cfg, Function, Inst, Op, Operand, VReg};

use super::{Jump, Loop, block_mut, insert_after_phis, insert_before_branches, own_block, reg_like};
use crate::cpu::{Cpu, S1, S32};

pub(crate) fn close_loops(cpu: Cpu, function: &mut Function) {
    let latches = Vec::from_iter(Cfg::new(function).back_edges().map(|(latch, _)| function.blocks[latch].id));
    for latch in latches {
        let cfg = Cfg::new(function);
        let Some(mut found) = cfg.position(latch).and_then(|latch| Loop::of(function, &cfg, latch)) else { continue };
        for value in found.escaping(function) {
            let is_boolean = function.reg(value).ty == Some(S1);
            if is_boolean && bug!(on cpu, LaneMaskLeavesLoop) {
                continue;
            }
            found.exit = own_block(function, &[latch], found.exit, Jump::Generic);
            let later = reg_like(function, value);
            found.replace_later_uses(function, value, later);
            if is_boolean { pass_as_word(function, &found, value, later) } else { pass(function, &found, value, later) }
        }
    }
}

fn pass(function: &mut Function, found: &Loop, value: VReg, later: VReg) {
    let phi = Inst::new(Op::Phi, [later.into()], [value.into(), Operand::Block(found.latch)]);
    insert_after_phis(block_mut(function, found.exit), phi);
}

/// A boolean travels as 0 or 1.
fn pass_as_word(function: &mut Function, found: &Loop, value: VReg, later: VReg) {
    let [zero, one, word, later_word] = [S32; 4].map(|ty| function.new_reg(ty));
    let constant = |result: VReg, value: u32| {
        Inst::new(Op::Constant, [result.into()], [Operand::Const { bits: 32, value: value.into() }])
    };
    let select = Inst::new(Op::Select, [word.into()], [value, one, zero].map(Into::into));
    for inst in [constant(zero, 0), constant(one, 1), select] {
        insert_before_branches(block_mut(function, found.latch), inst);
    }
    insert_after_phis(block_mut(function, found.exit), Inst::new(Op::Trunc, [later.into()], [later_word.into()]));
    pass(function, found, word, later_word);
}
