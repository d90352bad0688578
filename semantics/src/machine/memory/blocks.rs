//! Accesses of any length.

use super::claims::{Claims, is_misaligned};
use crate::domain::Region;
use crate::machine::state::{Block, Content, Pointer};
use crate::machine::step::Step;
use crate::{Result, Side, Word, unsupported};

impl<'a> Step<'_, 'a> {
    /// Loads or stores `length` bytes, which must not be 0, with what makes that undefined.
    pub(crate) fn access_block(
        &mut self,
        pointer: Pointer<'a>,
        length: Word<'a>,
        stored: Option<Content<'a>>,
        claims: Claims<'a>,
    ) -> Result<()> {
        if self.pool_entry(pointer).is_some() {
            return unsupported("a block of any length in the constant pool");
        }
        if let Some(operand) = claims.operand {
            self.ub_if(is_misaligned(pointer.raw, operand));
        }
        // One bit more than either, so that nothing wraps.
        let wide = length.width().max(pointer.raw.width()).max(64) + 1;
        match pointer.region {
            Region::Object(id) => {
                let size = self.number(wide, self.reach_in(id, false)?.into());
                self.ub_if(size.ult(pointer.address.zext(wide) + length.zext(wide)));
            }
            Region::Space(_) => {
                self.stay_above_stack(pointer)?;
                let index_bits = self.target().index_bits(pointer.address_space).min(pointer.raw.width());
                let last = pointer.raw.slice(0, index_bits).zext(wide) + length.zext(wide) - 1;
                if self.side() == Side::Source {
                    self.ub_if(last.slice(index_bits, wide - index_bits).any());
                }
                self.ub_if(length.zext(wide).slice(index_bits, wide - index_bits).any());
            }
        }
        let memory = &mut self.machine.out.memory;
        memory.taint = memory.taint.join(self.taint);
        self.log_block(pointer, length.zext(pointer.address.width()), stored);
        Ok(())
    }

    /// The blocks of a `memcpy` are the same, or apart.
    pub(crate) fn keep_apart(&mut self, to: Pointer<'a>, from: Pointer<'a>, length: Word<'a>) {
        if from.region == to.region {
            let rest = length.zext(to.address.width()) - 1;
            let distance = from.address - to.address;
            // The origin starts inside the destination, or the other way round.
            let overlap = [distance - 1, distance + rest].map(|moved| moved.ult(rest));
            self.ub_if(overlap[0] | overlap[1]);
        }
    }

    pub(super) fn log_block(&mut self, pointer: Pointer<'a>, length: Word<'a>, stored: Option<Content<'a>>) {
        let (key, lane, inst) = (self.key(), self.lane, Some(self.site.index));
        let (guard, era) = (self.machine.guard, self.machine.clock.calls);
        self.machine.out.memory.add_block(Block { guard, era, pointer, length, stored, key, lane, inst });
        self.touched_memory = true;
    }
}
