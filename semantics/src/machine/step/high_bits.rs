//! What lies above a virtual register in the unit that it will be given.
//!
//! Many instructions clear those bits. A copy does not, as it may be coalesced away, and so hands on what it was given.

use mirtv_ir::target::Role;
use mirtv_ir::{Inst, Op, Operand, Reg, RegFlags, RegOperand};
use rustc_hash::FxHashSet;

use super::Step;
use crate::{Result, Word, unsupported};

impl<'a> Step<'_, 'a> {
    /// Whether each instruction that the register's value may come from clears the bits above it.
    ///
    /// A copy from another file is such an instruction too. But two of those, there and back, may be removed together.
    pub(crate) fn is_cleared_above(&self, reg: &'a RegOperand) -> bool {
        let (Some(file), Ok(Some(bits))) = (self.file_of(reg), self.width_of(reg)) else { return false };
        self.sources(reg, |inst| self.handed_on(inst)).into_iter().all(|(reg, definition)| {
            if self.file_of(reg) != Some(file) {
                return self.file_of(reg).is_some() && self.isa().clears_above(None, file, bits);
            }
            let is_whole = self.width_of(reg) == Ok(Some(bits)) && reg.sub.is_none();
            let clears = |inst| !self.handed_on(inst).is_empty() || self.isa().clears_above(Some(inst), file, bits);
            is_whole && (self.is_zero_register(reg) || definition.is_some_and(clears))
        })
    }

    /// If the register is a search's result, or a copy of that, whether that found a bit, and so cleared the bits above it.
    pub(crate) fn has_found_bit(&mut self, reg: &'a RegOperand) -> Result<Option<Word<'a>>> {
        let copies = self.sources(reg, |inst| if inst.op() == Some(Op::Copy) { inst.explicit() } else { &[] });
        let is_alike = |other: &RegOperand| {
            let has_width = self.width_of(other) == self.width_of(reg) && other.sub.is_none();
            has_width && other.vreg().is_some() && self.file_of(other) == self.file_of(reg)
        };
        if !copies.iter().all(|(copy, _)| is_alike(copy)) {
            return Ok(None);
        }
        let definition = copies.last().and_then(|&(_, inst)| inst);
        let Some((search, tied)) = definition.and_then(|inst| Some((inst, self.isa().may_keep(inst)?))) else {
            return Ok(None);
        };
        match &search.explicit()[tied.len()..] {
            [Operand::Reg(searched)] if searched.vreg().is_some() && !searched.flags.contains(RegFlags::UNDEF) => {
                let searched = self.read(searched, None)?;
                Ok(Some(self.plain(searched).any()))
            }
            _ => unsupported("the bits above the result of a search in memory"),
        }
    }

    /// Whether coalescing may put the zero register in its place.
    pub(crate) fn may_become_zero_register(&self, reg: &'a RegOperand) -> bool {
        self.sources(reg, copied).into_iter().any(|(reg, _)| self.is_zero_register(reg))
    }

    /// The operands whose high bits stay above an instruction's result. X86 keeps them as it inserts a low byte, and
    /// where it searches for a bit and finds none.
    fn handed_on(&self, inst: &'a Inst) -> &'a [Operand] {
        match (inst.op(), inst.explicit()) {
            (Some(Op::InsertSubreg), [_, _, Operand::SubRegIndex(part)]) if self.lost_above(part) == 0 => {
                &inst.operands[..1]
            }
            _ => self.isa().may_keep(inst).unwrap_or(copied(inst)),
        }
    }

    /// `reg` and each register that `through` leads back to, with the one instruction that writes all of it.
    fn sources(
        &self,
        reg: &'a RegOperand,
        through: impl Fn(&'a Inst) -> &'a [Operand],
    ) -> Vec<(&'a RegOperand, Option<&'a Inst>)> {
        let mut waiting = vec![(reg, self.inst)];
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        while let Some((reg, reader)) = waiting.pop() {
            let vreg = reg.vreg().filter(|_| !reg.flags.contains(RegFlags::UNDEF));
            let writes_it = |def: &RegOperand| def.vreg() == vreg && def.sub.is_none();
            let definition = vreg.and_then(|it| self.definition(it)).filter(|inst| inst.defs.iter().any(writes_it));
            // The way back ends at a physical register, so its writer must not hand on another's bits.
            let writer = || self.just_written(reg, reader).filter(|&inst| through(inst).is_empty());
            found.push((reg, definition.or_else(writer)));
            if let Some(copy) = definition.filter(|_| seen.insert(vreg)) {
                waiting.extend(through(copy).iter().filter_map(Operand::reg).map(|reg| (reg, copy)));
            }
        }
        found
    }

    /// The instruction that writes a physical register, if only copies to virtual ones lie between it and `reader`.
    fn just_written(&self, reg: &RegOperand, reader: &Inst) -> Option<&'a Inst> {
        if reg.vreg().is_some() || reg.flags.contains(RegFlags::UNDEF) || reader.op() != Some(Op::Copy) {
            return None;
        }
        let mut before = self.function().blocks.iter().find_map(|block| {
            let position = block.insts.iter().position(|inst| std::ptr::eq(inst, reader))?;
            Some(block.insts[..position].iter())
        })?;
        let writer = before.rfind(|inst| !is_copy(inst) || inst.writes().any(|def| def.vreg().is_none()))?;
        (!is_copy(writer) && writer.writes().any(|def| def.reg == reg.reg)).then_some(writer)
    }

    pub(crate) fn is_zero_register(&self, reg: &RegOperand) -> bool {
        let Reg::Physical(name) = &reg.reg else { return false };
        let is_zero = self.setting().layout(name).is_ok_and(|layout| layout.pieces[0].role == Role::Zero);
        is_zero && !reg.flags.contains(RegFlags::UNDEF)
    }
}

fn copied(inst: &Inst) -> &[Operand] {
    if is_copy(inst) { inst.explicit() } else { &[] }
}

fn is_copy(inst: &Inst) -> bool {
    matches!(inst.op(), Some(Op::Copy | Op::MachinePhi))
}
