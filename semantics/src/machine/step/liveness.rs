//! The implicit operands that `livevars` adds to an instruction, to say that a part of one of its registers lives on or dies.

use mirtv_ir::{Inst, Reg, RegFlags, RegOperand};
use smallvec::SmallVec;

use super::Step;
use crate::Result;
use crate::machine::Machine;

impl Machine<'_> {
    /// The definitions, each with its position. One may be a part of another, and must neither die with that nor cut it short.
    /// So dead ones come first, and then the narrow ones.
    pub(in crate::machine) fn in_order_of_writing<'i>(&self, inst: &'i Inst) -> SmallVec<[(usize, &'i RegOperand); 4]> {
        let mut writes: SmallVec<[_; 4]> = inst.writes().enumerate().collect();
        if writes.iter().filter(|(_, def)| def.vreg().is_none()).count() > 1 {
            writes.sort_by_cached_key(|(_, def)| match &def.reg {
                Reg::Physical(name) => {
                    let width = self.config.setting.layout(name).ok().and_then(|layout| layout.width());
                    (!def.flags.contains(RegFlags::DEAD), width)
                }
                Reg::Virtual(_) => (false, None),
            });
        }
        writes
    }
}

impl Step<'_, '_> {
    /// Consumes them, once the meaning has read and given all else.
    pub(crate) fn heed_marks_of_liveness(&mut self) -> Result<()> {
        let inst = self.inst;
        for (index, part) in inst.operands.iter().enumerate().filter_map(|(index, it)| Some((index, it.reg()?))) {
            let mut others = inst.reads().filter(|other| other.reg != part.reg);
            if part.flags.contains(RegFlags::IMPLICIT) && others.any(|whole| self.place_in(part, whole).is_some()) {
                self.consumed.operand(index);
            }
        }
        for part in inst.writes().skip(self.results.len()) {
            let mut given = inst.writes().zip(&self.results);
            let found = given.find_map(|(whole, value)| {
                let (low, bits) = self.place_in(part, whole)?;
                Some(value.slice(low, bits))
            });
            let (Some(value), Reg::Physical(name)) = (found, &part.reg) else { break };
            self.implicit_result(&[name], value)?;
        }
        Ok(())
    }

    /// The lowest bit and the width of one physical register in another.
    fn place_in(&self, part: &RegOperand, whole: &RegOperand) -> Option<(u32, u32)> {
        let (part, whole) = (self.piece_of(part)?, self.piece_of(whole)?);
        let (low, bits) = (part.low().checked_sub(whole.low())?, part.bits()?);
        (part.unit == whole.unit && low + bits <= whole.bits()?).then_some((low, bits))
    }
}
