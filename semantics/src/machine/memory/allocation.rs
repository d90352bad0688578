//! Dynamic allocation, as moves of the stack pointer down a stack that is ordinary memory.
//!
//! A source could be given any new bytes. These are the ones that LLVM gives it, so this only leaves it fewer behaviours.

use mirtv_ir::{RegFlags, RegOperand};

use crate::machine::site::Aside;
use crate::machine::state::{Pointer, Slot};
use crate::machine::step::Step;
use crate::{OrUnsupported, Result, Side, Value, unsupported};

/// No object lies so near below the stack pointer, where a signal's frame may go at any time.
const FREE_STACK: u64 = 8192;

impl<'a> Step<'_, 'a> {
    /// `G_STACKSAVE`.
    pub(crate) fn save_stack(&mut self) -> Result<()> {
        let top = self.stack_top()?;
        self.result(top)
    }

    /// `G_STACKRESTORE`.
    pub(crate) fn restore_stack(&mut self) -> Result<()> {
        let top = self.arg(0)?;
        self.set_stack_top(top)
    }

    /// `G_DYN_STACKALLOC`: a size, which keeps the stack aligned, and any greater alignment.
    pub(crate) fn allocate(&mut self) -> Result<()> {
        let (top, size) = (self.stack_top()?, self.arg(0)?);
        let align = u64::try_from(self.imm(1)?.max(1)).ok().filter(|align| align.is_power_of_two());
        let align = align.or_unsupported("this alignment")?;
        if size.width() != top.width() {
            return unsupported("these types");
        }
        let lowered = self.plain(top) - self.plain(size);
        self.poison_is_ub();
        let start = lowered & -lowered.like(align.into());
        self.set_stack_top(start.into())?;
        self.result(start)
    }

    /// An access to the free stack is undefined. The target is held to half of it, as its own stack pointer may be lower by
    /// the frame of a call.
    pub(super) fn stay_above_stack(&mut self, pointer: Pointer<'a>) -> Result<()> {
        let is_on_stack = pointer.address_space == self.setting().description.stack_space;
        if !self.setting().frees_stack || !is_on_stack || !pointer.region.is_shared() {
            return Ok(());
        }
        let layout = self.setting().layout(self.stack_pointer()?)?;
        let top = self.machine.out.registers.read(&layout, 0, self.lane).bits.zext(pointer.raw.width());
        let free = if self.side() == Side::Source { FREE_STACK } else { FREE_STACK / 2 };
        self.ub_if((top - pointer.raw - 1).below(free));
        Ok(())
    }

    fn stack_pointer(&self) -> Result<&'static str> {
        let description = self.setting().description;
        description
            .stack_pointer
            .filter(|_| !description.stack_grows_up)
            .or_unsupported("the stack pointer of this target")
    }

    /// It is as wide as the result.
    fn stack_top(&mut self) -> Result<Value<'a>> {
        // The register may have changed by a later use, so this is never run again for one.
        self.touched_memory = true;
        let top = self.read(&RegOperand::physical(self.stack_pointer()?), None)?;
        if top.width() == self.result_type(0)?.bits() { Ok(top) } else { unsupported("these types") }
    }

    fn set_stack_top(&mut self, top: Value<'a>) -> Result<()> {
        let name = self.stack_pointer()?;
        if self.setting().layout(name)?.width() != Some(top.width()) {
            return unsupported("these types");
        }
        let site = self.site.aside(Aside::Write, self.inst.defs.len());
        self.machine.write_physical(&name.into(), RegFlags::IMPLICIT, Slot::uniform(top, self.taint), site)
    }
}
