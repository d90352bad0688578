//! Accesses of any length, and the bytes of stack slots as their lives start and end.

use mirtv_ir::Operand;

use super::access::is_misaligned;
use super::memory::{Block, Content, Grant, Pointer, Stores};
use super::objects::address_of;
use super::{Claims, Machine, Side, Step};
use crate::domain::{Lane, ObjectId, Region, mix};
use crate::{OrUnsupported, Result, Word, unsupported};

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
            let overlap = [distance - 1, distance + rest].map(|moved| moved.ult(rest));
            self.ub_if(overlap[0] | overlap[1]);
        }
    }

    /// Before a slot's life starts and after it ends, nothing is known of its bytes.
    pub(crate) fn lifetime_marker(&mut self) -> Result<()> {
        let operand = self.operand(0)?;
        let Operand::Stack { id, fixed: false } = *operand else { return Err(self.odd_operand(0, "is no slot")) };
        let slot = self.function().stack.iter().find(|slot| !slot.fixed && slot.id == id).or_unsupported("no slot")?;
        let space = self.setting().description.stack_space;
        let bits = self.target().pointer_bits(space);
        let pointer = self.pointer(space, |step| Ok(step.address(operand, bits)?.into()))?;
        if !self.machine.ignores_lifetimes() {
            self.log_block(pointer, pointer.address.like(slot.size.into()), Some(Content::Undef));
        }
        Ok(())
    }

    fn log_block(&mut self, pointer: Pointer<'a>, length: Word<'a>, stored: Option<Content<'a>>) {
        let (key, lane, inst) = (self.key(), self.lane, Some(self.site.index));
        let (guard, era) = (self.machine.guard, self.machine.clock.calls);
        self.machine.out.memory.add_block(Block { guard, era, pointer, length, stored, key, lane, inst });
        self.touched_memory = true;
    }
}

impl<'a> Machine<'a> {
    /// On the path at hand, nothing is known of the slots that lie in ordinary memory.
    pub(super) fn undefine_exposed_slots(&mut self) {
        for ((_, pointer, size), number) in self.exposed_slots().into_iter().zip(0..) {
            let (length, key) = (pointer.address.like(size.into()), mix(number, self.out.memory.logged() as u64));
            let (guard, era, stored) = (self.guard, self.clock.calls, Some(Content::Undef));
            for lane in [Lane::This, Lane::Other] {
                self.out.memory.add_block(Block { guard, era, pointer, length, stored, key, lane, inst: None });
            }
        }
    }

    /// Once the function has ended, nobody sees what its slots hold. So a target may use them while nobody else can.
    pub(super) fn release_exposed_slots(&mut self) {
        if self.config.side == Side::Source {
            self.guard = self.out.truth();
            self.undefine_exposed_slots();
            let objects = &self.config.setting.objects;
            let grant = |(id, pointer, bytes)| {
                let may_escape = objects.belongs_to(Side::Source, id) && !objects.placement(id).is_shared;
                Grant {
                    guard: self.guard,
                    pointer,
                    bytes,
                    stores: if may_escape { Stores::BeforeCalls } else { Stores::Always },
                    is_steady: false,
                }
            };
            let grants = Vec::from_iter(self.exposed_slots().into_iter().map(grant));
            self.out.grants.extend(grants);
        }
    }

    /// Those of either function, each with its size.
    pub(super) fn exposed_slots(&self) -> Vec<(ObjectId, Pointer<'a>, u64)> {
        let setting = self.config.setting;
        let address_space = setting.description.stack_space;
        let Some(space) = setting.description.space(address_space) else { return Vec::new() };
        let slot = |(id, size)| {
            let (raw, region) = (address_of(setting, self.out.truth(), id), Region::Space(space.memory?));
            Some((
                id,
                Pointer { region, address: raw, raw, address_space, is_per_lane: space.is_per_lane, register: None },
                size,
            ))
        };
        setting.objects.slots().filter(|&(id, _)| setting.objects.placement(id).is_exposed).filter_map(slot).collect()
    }
}
