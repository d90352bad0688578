//! The room on the stack for a call's arguments, which one instruction opens and another closes.

use mirtv_ir::target::{Control, Role};
use mirtv_ir::{Inst, Reg, RegFlags, RegOperand};

use crate::machine::Machine;
use crate::machine::site::{Aside, Site};
use crate::machine::state::{Slot, Taint};
use crate::machine::step::Step;
use crate::{OrUnsupported, Result, unsupported};

/// What the conventions that are modelled align the stack to at a call.
const CALL_ALIGN: i64 = 16;

impl<'a> Machine<'a> {
    /// Opens the frame of a call's arguments, or closes it: `direction` is -1 or 1.
    pub(in crate::machine) fn move_stack_pointer(&mut self, inst: &'a Inst, site: Site, direction: i64) -> Result<()> {
        let setting = self.config.setting;
        let name = setting.description.stack_pointer.or_unsupported("calls are not modelled on this target")?;
        let mut step = Step::in_this_lane(self, inst, site);
        let bytes = step.imm(0)?;
        let others: Vec<i64> = (1..inst.explicit().len()).map(|index| step.imm(index)).collect::<Result<_>>()?;
        match others[..] {
            _ if setting.description.reserves_call_frames && bytes != 0 => return unsupported("a frame of any size"),
            _ if setting.description.reserves_call_frames || others.iter().all(|&number| number == 0) => {}
            // The callee has popped so much of the frame. That claim is compared at the call.
            [_] if direction > 0 && step.closes_frame_of_call() => {}
            _ => return unsupported("arguments that are pushed, or that no callee pops"),
        }
        for index in inst.explicit().len()..inst.operands.len() {
            step.live_operand(index);
        }
        step.check_consumed(inst.writes().count())?;
        if bytes != 0 {
            let old = step.read(&RegOperand::physical(name), None)?;
            // A source in IR claims the alignment that its convention gives the stack, which LLVM keeps by rounding.
            let bytes = if setting.is_from_ir { bytes.saturating_add(CALL_ALIGN - 1) & -CALL_ALIGN } else { bytes };
            let distance = step.number(64, bytes.wrapping_mul(direction) as u128).sext(old.width());
            let moved = (step.exact(old) + distance).into();
            self.write_physical(&name.into(), RegFlags::IMPLICIT, Slot::uniform(moved, Taint::default()), site)?;
        }
        for (position, def) in inst.writes().enumerate() {
            let Reg::Physical(name) = &def.reg else { return unsupported("a result") };
            if self.is_left_alone(def) {
                continue;
            }
            let layout = setting.layout(name)?;
            let bits = layout.width().filter(|_| layout.pieces[0].role == Role::Scratch).or_unsupported("a result")?;
            let any = Slot::uniform(self.guard.number(bits, 0).into(), Taint::default());
            self.write_physical(name, RegFlags::DEAD, any, site.aside(Aside::Write, position))?;
        }
        Ok(())
    }
}

impl<'a> Step<'_, 'a> {
    /// For a call, the bytes of its frame that the callee is said to pop.
    pub(super) fn popped_by_callee(&self) -> i64 {
        let description = self.setting().description;
        let (_, after) = self.neighbours();
        let next = after.iter().find(|inst| self.setting().control(inst).is_some());
        let close = next.filter(|inst| matches!(self.setting().control(inst), Some(Control::CloseCallFrame)));
        close.filter(|_| !description.reserves_call_frames).and_then(|inst| inst.operands.get(1)?.imm()).unwrap_or(0)
    }

    fn closes_frame_of_call(&self) -> bool {
        let (before, _) = self.neighbours();
        matches!(before.iter().rev().find_map(|inst| self.setting().control(inst)), Some(Control::Call))
    }

    /// The instructions before this one in its block, and those after it.
    pub(super) fn neighbours(&self) -> (&'a [Inst], &'a [Inst]) {
        let mut offset = self.site.index;
        for block in &self.function().blocks {
            match offset.checked_sub(block.insts.len()) {
                Some(rest) => offset = rest,
                None => return (&block.insts[..offset], &block.insts[offset + 1..]),
            }
        }
        (&[], &[])
    }
}
