//! Everything is consumed: what an instruction carries and its meaning did not read makes the function unsupported.

use std::cell::Cell;

use mirtv_ir::target::Description;
use mirtv_ir::{Flags, Function, Inst, Operand, RegFlags};
use smallvec::SmallVec;

use crate::setting::is_ambient;
use crate::{Result, unsupported};

/// Flags that say nothing about values.
const HINTS: Flags = Flags::FRAME_SETUP
    .union(Flags::FRAME_DESTROY)
    .union(Flags::NOFPEXCEPT)
    .union(Flags::NOMERGE)
    .union(Flags::UNPREDICTABLE)
    .union(Flags::NOCONVERGENT);

/// What has been read of one instruction.
pub(in crate::machine) struct Consumed {
    operands: SmallVec<[Cell<bool>; 16]>,
    memory_operands: SmallVec<[Cell<bool>; 2]>,
    pub flags: Flags,
}

impl Consumed {
    pub(super) fn nothing_of(inst: &Inst) -> Consumed {
        Consumed {
            operands: SmallVec::from_elem(Cell::new(false), inst.operands.len()),
            memory_operands: SmallVec::from_elem(Cell::new(false), inst.memory.len()),
            flags: HINTS,
        }
    }

    pub(in crate::machine) fn operand(&self, index: usize) {
        self.operands[index].set(true);
    }

    pub(in crate::machine) fn memory_operand(&self, index: usize) {
        self.memory_operands[index].set(true);
    }

    /// `results` is how many the meaning gave.
    pub(super) fn check(
        &self,
        function: &Function,
        inst: &Inst,
        results: usize,
        description: &Description,
    ) -> Result<()> {
        if results != inst.writes().count() {
            return unsupported("its results and implicit definitions are not the expected ones");
        }
        let mut operands = inst.operands.iter().zip(&self.operands);
        if let Some(index) = operands.position(|(operand, read)| !read.get() && needs_reading(operand, description)) {
            let operand = function.display_operand(&inst.operands[index]);
            return unsupported(format!("operand {index}, `{operand}`, which its meaning does not have"));
        }
        if self.memory_operands.iter().any(|read| !read.get()) {
            return unsupported("a memory operand that its meaning does not have");
        }
        // Selection copies flags onto machine instructions, where the hardware never sees them.
        match (inst.flags - self.flags).words().next() {
            Some(flag) if inst.opcode.is_generic() => unsupported(format!("the flag {flag}")),
            _ => Ok(()),
        }
    }
}

fn needs_reading(operand: &Operand, description: &Description) -> bool {
    match operand {
        // Definitions are counted as results.
        Operand::Reg(reg) if reg.flags.contains(RegFlags::DEF) => false,
        Operand::Reg(reg) => !(reg.flags.contains(RegFlags::IMPLICIT) && is_ambient(&reg.reg, description)),
        // The instructions of a bundle read and write all at once.
        Operand::Annotation(text) => text == "{",
        _ => true,
    }
}
