//! The record of which rule rewrote which instruction.

use std::fmt;
use std::sync::Arc;

use mirtv_ir::{Function, Inst, RegInfo, VReg};

use crate::Error;
use crate::inst::for_each_vreg;

/// One use of a rule. Displays as `rule: instruction`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Fired {
    pub rule: &'static str,
    /// 0 for an instruction of the pass's input, else the number of rules that led to it.
    pub depth: u32,
    pub(crate) inst: Inst,
    /// Shared by all records of a run: text is only made for those who ask.
    pub(crate) regs: Arc<Vec<RegInfo>>,
}

impl Fired {
    /// The instruction that was rewritten, with the type of each operand.
    pub fn instruction(&self) -> String {
        describe(&self.inst, &self.regs)
    }
}

impl fmt::Display for Fired {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.rule, self.instruction())
    }
}

impl fmt::Debug for Fired {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The rules that a pass has fired, in order.
pub(crate) struct Trace {
    pub(crate) fired: Vec<Fired>,
    /// False if the limit on steps kept a rule from firing.
    pub(crate) is_finished: bool,
}

impl Trace {
    /// Goes on with `next`, which gets what is left of `steps`, unless this trace was cut short.
    pub(crate) fn then(
        mut self,
        steps: usize,
        next: impl FnOnce(usize) -> Result<Trace, Error>,
    ) -> Result<Trace, Error> {
        if self.is_finished {
            let next = next(steps - self.fired.len())?;
            self.fired.extend(next.fired);
            self.is_finished = next.is_finished;
        }
        Ok(self)
    }
}

/// An instruction's text, at a cost that does not grow with the function. A register with no name is `%tN`.
pub(crate) fn describe(inst: &Inst, regs: &[RegInfo]) -> String {
    let mut scratch = Function::default();
    let mut inst = inst.clone();
    for_each_vreg(&mut inst, |vreg: &mut VReg| {
        let info = &regs[vreg.index()];
        let name = info.name.clone().unwrap_or_else(|| format!("t{}", vreg.0).into());
        *vreg = scratch.add_reg(RegInfo { name: Some(name), ..info.clone() });
    });
    scratch.display_inst(&inst)
}
