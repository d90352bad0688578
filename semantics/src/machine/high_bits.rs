//! What lies above a virtual register in the unit that it will be given.
//!
//! Many instructions clear those bits. A copy does not, as it may be coalesced away, and so hands on what it was given.

use mirtv_ir::target::Role;
use mirtv_ir::{Op, Operand, Reg, RegFlags, RegOperand};
use rustc_hash::FxHashSet;

use super::Step;

impl Step<'_, '_> {
    /// Whether each instruction that the register's value may come from clears the bits above it.
    pub(crate) fn is_cleared_above(&self, reg: &RegOperand) -> bool {
        let (Some(file), Ok(Some(bits))) = (self.file_of(reg), self.width_of(reg)) else { return false };
        let is_whole = |reg: &RegOperand| reg.sub.is_none() && !reg.flags.contains(RegFlags::UNDEF);
        let (mut waiting, mut seen) = (vec![reg], FxHashSet::default());
        while let Some(reg) = waiting.pop() {
            if self.width_of(reg) != Ok(Some(bits)) || reg.flags.contains(RegFlags::UNDEF) {
                return false;
            }
            if self.file_of(reg) != Some(file) {
                // No coalescer can remove a copy from another file.
                if self.file_of(reg).is_some() && self.isa().clears_above(None, file, bits) {
                    continue;
                }
                return false;
            }
            let Some(vreg) = reg.vreg().filter(|_| is_whole(reg)) else {
                if self.is_zero_register(reg) {
                    continue;
                }
                return false;
            };
            let writes_it = |def: &RegOperand| def.vreg() == Some(vreg) && def.sub.is_none();
            let Some(inst) = self.definition(vreg).filter(|inst| inst.defs.iter().any(writes_it)) else { return false };
            match inst.op() {
                _ if !seen.insert(vreg) => {}
                Some(Op::Copy | Op::MachinePhi) => waiting.extend(inst.explicit().iter().filter_map(Operand::reg)),
                _ if self.isa().clears_above(Some(inst), file, bits) => {}
                _ => return false,
            }
        }
        true
    }

    fn is_zero_register(&self, reg: &RegOperand) -> bool {
        let Reg::Physical(name) = &reg.reg else { return false };
        self.setting().layout(name).is_ok_and(|layout| layout.pieces[0].role == Role::Zero)
    }
}
