//! The one call that need not end a piece: that of a source which then only returns, as the target's tail call does.
//!
//! A piece neither forgets memory at a call nor lets the callee stop. So nothing after this call may touch memory, and no
//! undefined behaviour there counts, as it would excuse the call.

use mirtv_ir::target::Control;
use mirtv_ir::{Cfg, Inst};

use crate::machine::Machine;
use crate::{Halt, Result, Side, Word};

pub(super) const UNPAIRED_CALLS: Halt = Halt::CannotCut("the calls could not be paired");

/// The state just after the call.
pub(super) struct LastCall<'a> {
    ub: Word<'a>,
    calls: Word<'a>,
    logged: usize,
}

impl<'a> LastCall<'a> {
    /// `inst` has just called out, and no cut follows it.
    pub(in crate::machine) fn of(machine: &Machine<'a>, cfg: &Cfg, inst: &Inst) -> Result<Self> {
        let is_call = matches!(machine.config.setting.control(inst), Some(Control::Call));
        let returns = machine.function.blocks[machine.block].insts.last().is_some_and(Inst::is_return);
        if machine.config.side != Side::Source || !is_call || !returns || !cfg.successors(machine.block).is_empty() {
            return Err(UNPAIRED_CALLS);
        }
        Ok(LastCall { ub: machine.out.ub, calls: machine.clock.calls, logged: machine.out.memory.logged() })
    }

    /// After each later instruction.
    pub(super) fn hold_to(&self, machine: &mut Machine<'a>) -> Result<()> {
        if machine.clock.calls.id() != self.calls.id() || machine.out.memory.logged() != self.logged {
            return Err(UNPAIRED_CALLS);
        }
        machine.out.ub = self.ub;
        Ok(())
    }
}
