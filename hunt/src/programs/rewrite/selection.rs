//! What the small selectors for CPUs share.
//!
//! Each selects some instructions and leaves the rest generic. Copies lead into its register classes and out of them.

use mirtv_ir::{Arch, Function, Inst, Op, Operand, Reg, RegFlags, RegInfo, RegOperand, Type};

use super::editor::{Editor, Spot};
use super::{aarch64, riscv, x86};
use crate::programs::dice::Dice;
use crate::programs::structured::Platform;

/// `None` for a target that is no such CPU.
pub(crate) fn select(function: &Function, platform: &'static Platform, dice: &mut dyn Dice) -> Option<Function> {
    let pattern = match function.target.arch() {
        Arch::RiscV => return Some(riscv::select(function, platform, dice)),
        Arch::AArch64 => aarch64::select,
        Arch::X86 => x86::select,
        _ => return None,
    };
    let mut editor = Editor { function: function.clone(), platform, dice };
    // Backwards, so that patterns still see the generic instructions that define their operands.
    for spot in editor.spots(|inst| inst.op().is_some()).into_iter().rev() {
        if are_flags_live(&editor, spot) {
            continue;
        }
        let (inst, mut code) = (editor[spot].clone(), Code { editor: &mut editor, insts: Vec::new() });
        if pattern(&mut code, &inst).is_some() {
            code.editor.remove(spot);
            code.put(spot);
        }
    }
    editor.drop_dead_code();
    Some(editor.function)
}

/// Whether a later instruction of the block reads flags that were set before `spot`. What is selected there may set them.
fn are_flags_live(editor: &Editor, spot: Spot) -> bool {
    let is_flags = |reg: &RegOperand| matches!(&reg.reg, Reg::Physical(name) if name == "eflags" || name == "nzcv");
    let mut later = editor.function.blocks[spot.block].insts[spot.index..].iter();
    later.find(|inst| inst.reads().chain(inst.writes()).any(is_flags)).is_some_and(|inst| inst.reads().any(is_flags))
}

/// Instructions that are not yet in the function.
pub(super) struct Code<'e, 'd> {
    pub editor: &'e mut Editor<'d>,
    pub insts: Vec<Inst>,
}

impl Code<'_, '_> {
    /// The width of a register that holds a scalar or a pointer.
    pub(super) fn bits(&self, reg: &Operand) -> Option<u32> {
        self.editor.ty(reg.vreg()?).filter(|ty| !ty.is_vector()).map(Type::bits)
    }

    pub(super) fn register(&mut self, class: &str) -> RegOperand {
        self.editor.function.add_reg(RegInfo { class: Some(class.into()), ..RegInfo::default() }).into()
    }

    pub(super) fn copy(&mut self, value: &Operand, class: &str) -> Operand {
        self.compute("COPY", class, [value.clone()])
    }

    /// An instruction with one result.
    pub(super) fn compute(
        &mut self,
        opcode: &str,
        class: &str,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Operand {
        let result = self.register(class);
        self.insts.push(Inst::new(opcode, [result.clone()], operands));
        result.into()
    }

    pub(super) fn effect(&mut self, opcode: &str, operands: impl IntoIterator<Item = Operand>) {
        self.insts.push(Inst::new(opcode, [], operands));
    }

    /// Gives the last instruction the memory operand of `access`.
    pub(super) fn claim_as(&mut self, access: &Inst) -> Option<()> {
        self.insts.last_mut().map(|inst| inst.memory.clone_from(&access.memory))
    }

    /// Makes `value` the result of `old`.
    pub(super) fn replace(&mut self, old: &Inst, value: Operand) -> Option<()> {
        self.insts.push(Inst::new(Op::Copy, [old.defs.first()?.clone()], [value]));
        Some(())
    }

    /// The base and the constant offset of a pointer.
    pub(super) fn base_and_offset(&self, pointer: &Operand, fits: impl Fn(i64) -> bool) -> (Operand, i64) {
        let folded = self
            .editor
            .operands_of(Op::PtrAdd, pointer)
            .and_then(|sum| Some((sum[0].clone(), self.editor.constant_in(&sum[1]).filter(|&offset| fits(offset))?)));
        folded.unwrap_or((pointer.clone(), 0))
    }

    pub(super) fn put(self, mut spot: Spot) {
        self.insts.into_iter().for_each(|inst| self.editor.insert(&mut spot, inst));
    }
}

pub(super) fn uses(register: &str) -> Operand {
    RegOperand::physical(register).with_flags(RegFlags::IMPLICIT).into()
}

pub(super) fn sets(register: &str) -> Operand {
    RegOperand::physical(register).with_flags(RegFlags::IMPLICIT | RegFlags::DEF).into()
}

/// The bits that a plain load or store of a scalar moves.
pub(super) fn accessed_bits(access: &Inst) -> Option<u32> {
    let ty = access.memory.first().filter(|operand| operand.atomic.is_none())?.ty.filter(|ty| !ty.is_vector())?;
    Some(ty.bits()).filter(|bits| [8, 16, 32, 64].contains(bits))
}
