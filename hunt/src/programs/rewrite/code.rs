//! Sequences of machine and generic instructions, which go into a function only once they are whole.

use std::cmp::Ordering;

use mirtv_ir::{Inst, Op, Operand, Reg, RegFlags, RegOperand, Type};

use super::editor::{Editor, Spot, is_plain, result};
use crate::programs::builder::constant_operand;

/// The registers of flags, of AArch64 and of X86.
pub(super) const FLAGS: [&str; 2] = ["nzcv", "eflags"];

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
        self.editor.new_reg_in(class).into()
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
    pub(super) fn copy_mem_operand(&mut self, access: &Inst) -> Option<()> {
        self.insts.last_mut().map(|inst| inst.memory.clone_from(&access.memory))
    }

    /// Makes `value` the result of `old`.
    pub(super) fn replace(&mut self, old: &Inst, value: Operand) -> Option<()> {
        self.insts.push(Inst::new(Op::Copy, [old.defs.first()?.clone()], [value]));
        Some(())
    }

    /// A generic instruction that gives a scalar.
    pub(super) fn generic(&mut self, op: Op, bits: u32, operands: impl IntoIterator<Item = Operand>) -> Operand {
        let result = self.editor.function.new_reg(Type::scalar(bits));
        self.insts.push(Inst::new(op, [result.into()], operands));
        result.into()
    }

    pub(super) fn constant(&mut self, bits: u32, value: i64) -> Operand {
        self.generic(Op::Constant, bits, [constant_operand(bits, &value.into())])
    }

    /// `value` at a width of `bits`: sign-extended, truncated or as it is.
    pub(super) fn resized(&mut self, value: Operand, bits: u32) -> Option<Operand> {
        Some(match self.bits(&value)?.cmp(&bits) {
            Ordering::Less => self.generic(Op::SExt, bits, [value]),
            Ordering::Equal => value,
            Ordering::Greater => self.generic(Op::Trunc, bits, [value]),
        })
    }

    pub(super) fn put(self, mut spot: Spot) {
        self.insts.into_iter().for_each(|inst| self.editor.insert(&mut spot, inst));
    }
}

/// An implicit use.
pub(super) fn uses(register: &str) -> Operand {
    RegOperand::physical(register).with_flags(RegFlags::IMPLICIT).into()
}

/// An implicit definition.
pub(super) fn sets(register: &str) -> Operand {
    RegOperand::physical(register).with_flags(RegFlags::IMPLICIT | RegFlags::DEF).into()
}

pub(super) fn is_flags(reg: &RegOperand) -> bool {
    matches!(&reg.reg, Reg::Physical(name) if FLAGS.contains(&name.as_str()))
}

/// The uses of some scalar get what `change` makes of it.
pub(super) fn reroute(editor: &mut Editor, change: impl FnOnce(&mut Code, Operand) -> Option<Operand>) -> Option<()> {
    let is_scalar =
        |inst: &Inst| result(inst).and_then(|vreg| editor.ty(vreg)).is_some_and(|ty| ty.is_scalar() && ty.bits() >= 8);
    let spots = editor.spots(|inst| is_plain(inst) && inst.opcode.is_generic() && is_scalar(inst));
    let spot = editor.dice.pick_from(spots)?;
    let old = result(&editor[spot])?;
    let value = editor.new_reg_like(old);
    let mut code = Code { editor, insts: Vec::new() };
    let changed = change(&mut code, value.into())?;
    code.insts.push(Inst::new(Op::Copy, [old.into()], [changed]));
    code.editor[spot].defs[0] = value.into();
    code.put(Spot { index: spot.index + 1, ..spot });
    Some(())
}
