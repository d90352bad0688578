//! Loop-closed SSA form: what a loop computes leaves it through a phi.
//!
//! Lanes leave a loop on different trips, and the later trips overwrite each sgpr and lane mask. Bank selection puts
//! every phi in vgprs, where a lane that has left keeps its value.

use mirtv_ir::{Cfg, Function, Inst, Op, Operand, VReg};

use super::{Jump, Loop, block_mut, dedicated_block, insert_after_phis, insert_before_branches, reg_like};
use crate::cpu::{Cpu, S1, S32};

pub(crate) fn close_loops(cpu: Cpu, function: &mut Function) {
    let latches = Vec::from_iter(Cfg::new(function).back_edges().map(|(latch, _)| function.blocks[latch].id));
    for latch in latches {
        let cfg = Cfg::new(function);
        let Some(mut the_loop) = cfg.position(latch).and_then(|latch| Loop::of(function, &cfg, latch)) else {
            continue;
        };
        for value in the_loop.live_outs(function) {
            let is_boolean = function.reg(value).ty == Some(S1);
            if is_boolean && bug!(on cpu, LaneMaskLeavesLoop) {
                continue;
            }
            the_loop.exit = dedicated_block(function, &[latch], the_loop.exit, Jump::Generic);
            let later = reg_like(function, value);
            the_loop.replace_later_uses(function, value, later);
            if is_boolean {
                add_exit_phi_of_word(function, &the_loop, value, later)
            } else {
                add_exit_phi(function, &the_loop, value, later)
            }
        }
    }
}

/// Defines `later` by a phi of `value` at the exit.
fn add_exit_phi(function: &mut Function, the_loop: &Loop, value: VReg, later: VReg) {
    let phi = Inst::new(Op::Phi, [later.into()], [value.into(), Operand::Block(the_loop.latch)]);
    insert_after_phis(block_mut(function, the_loop.exit), phi);
}

/// A boolean travels as 0 or 1.
fn add_exit_phi_of_word(function: &mut Function, the_loop: &Loop, value: VReg, later: VReg) {
    let [zero, one, word, later_word] = [S32; 4].map(|ty| function.new_reg(ty));
    let constant = |result: VReg, value: u32| {
        Inst::new(Op::Constant, [result.into()], [Operand::Const { bits: 32, value: value.into() }])
    };
    let select = Inst::new(Op::Select, [word.into()], [value, one, zero].map(Into::into));
    for inst in [constant(zero, 0), constant(one, 1), select] {
        insert_before_branches(block_mut(function, the_loop.latch), inst);
    }
    insert_after_phis(block_mut(function, the_loop.exit), Inst::new(Op::Trunc, [later.into()], [later_word.into()]));
    add_exit_phi(function, the_loop, word, later_word);
}
