//! Loads and stores: how a meaning forms a pointer, and what makes an access undefined.

use mirtv_ir::MemOperand;
use mirtv_ir::target::ByteOrder;

use super::claims::{Claims, is_misaligned};
use crate::domain::{Lane, Region};
use crate::machine::state::{Access, Kind, Origin, PAGE_BYTES, Pointer, Reading, Taint};
use crate::machine::step::Step;
use crate::{OrUnsupported, Result, Side, Value, unsupported};

impl<'a> Step<'_, 'a> {
    pub(crate) fn is_big_endian(&self) -> Result<bool> {
        let order = if fault!(AlwaysLittleEndian) { Some(ByteOrder::Little) } else { self.target().byte_order() };
        Ok(order.or_unsupported(format_args!("the byte order of {}", self.target().triple()))? == ByteOrder::Big)
    }

    /// The address that `read` gives, in an address space. One with an undef or poison bit is undefined behaviour.
    pub(crate) fn pointer(
        &mut self,
        address_space: u32,
        read: impl FnOnce(&mut Self) -> Result<Value<'a>>,
    ) -> Result<Pointer<'a>> {
        let outer = self.start_address();
        let value = read(self)?;
        self.finish_address(outer, address_space, value)
    }

    /// An address that an instruction adds up is in no register, and may yet be a value of the source.
    pub(crate) fn note_address(&mut self, pointer: Pointer<'a>) {
        if self.machine.is_cut() && self.side() != Side::Source {
            self.machine.out.values.push(pointer.raw);
        }
    }

    /// What is loaded through a pointer is not derived from it. So this sets aside the origin of what has been read so far.
    pub(crate) fn start_address(&mut self) -> Origin {
        std::mem::take(&mut self.taint.origin)
    }

    pub(crate) fn finish_address(
        &mut self,
        outer: Origin,
        address_space: u32,
        value: Value<'a>,
    ) -> Result<Pointer<'a>> {
        let origin = std::mem::replace(&mut self.taint.origin, outer);
        self.poison_is_ub();
        let raw = self.exact(value);
        let description = self.setting().description;
        if raw.width() != self.target().pointer_bits(address_space) {
            return unsupported("a pointer of another width than its address space has");
        }
        let is_per_lane = |number| description.space(number).is_some_and(|space| space.is_per_lane);
        let (region, address, is_per_lane) = match origin {
            Origin::Lost => return unsupported("a pointer that may point to the stack"),
            Origin::Object(id) => {
                let is_slot = self.setting().objects.placement(id).slot_size.is_some();
                let is_private = is_slot && is_per_lane(description.stack_space);
                if is_private && !is_per_lane(address_space) {
                    return unsupported("an access to a stack slot through another address space");
                }
                (Region::Object(id), self.offset_in(id, raw), is_private)
            }
            Origin::None => {
                let memory = description.space(address_space).and_then(|space| space.memory);
                let memory = memory.or_unsupported(format_args!("address space {address_space}"))?;
                (Region::Space(memory), self.isa().address(self, address_space, raw)?, is_per_lane(address_space))
            }
        };
        Ok(Pointer { region, address, raw, address_space, is_per_lane, register: None })
    }

    /// The bytes at `pointer`, in the order of addresses.
    pub(crate) fn load(&mut self, pointer: Pointer<'a>, bytes: u32, claims: Claims<'a>) -> Result<Value<'a>> {
        if let Some(entry) = self.entry_at(pointer)? {
            return Ok(entry.into());
        }
        if let Some(value) = self.load_through_windows(pointer, bytes, claims)? {
            return Ok(value);
        }
        self.machine.out.memory.approach(pointer);
        let mut value = match self.constant_at(pointer, bytes)? {
            Some(constant) => constant,
            None => {
                let may_be_slot = matches!(pointer.region, Region::Object(_)) || self.setting().objects.has_slots();
                let initial = may_be_slot.then(|| self.undef(8 * bytes));
                let memory = &self.machine.out.memory;
                let logged = if self.is_steady(pointer, claims) { 0 } else { memory.logged() };
                memory.read(Reading { pointer, bytes, lane: self.lane, logged, initial })?
            }
        };
        if !pointer.is_per_lane {
            self.machine.rule_out_race(self.lane, pointer, value.bits);
        }
        if claims.is_volatile() && !fault!(VolatileIsSteady) {
            value.bits = value.bits ^ self.machine.disturbance(pointer.address, bytes);
        }
        let stored = self.machine.out.memory.taint;
        self.machine.out.approximate |= stored.picked;
        // Lanes that load from one address at one time get one value, whichever of them stored it.
        self.taint = self.taint.join(Taint { divergent: false, ..stored });
        if pointer.is_per_lane && !fault!(PrivateIsShared) {
            self.take_from_own_lane();
        }
        self.log(pointer, bytes, claims, None)?;
        self.within_range(value, claims)
    }

    /// `value` is whole bytes, in the order of addresses.
    pub(crate) fn store(&mut self, pointer: Pointer<'a>, value: Value<'a>, claims: Claims<'a>) -> Result<()> {
        if self.pool_entry(pointer).is_some() {
            return unsupported("a store to the constant pool");
        }
        if self.store_through_windows(pointer, value, claims)? {
            return Ok(());
        }
        let memory = &mut self.machine.out.memory;
        memory.taint = memory.taint.join(self.taint);
        self.log(pointer, value.width() / 8, claims, Some(value))
    }

    /// Adds the access, with what makes it undefined: a false alignment, bytes outside its object, or, in the source,
    /// bytes that wrap around the pointer's index, as those of no object do.
    fn log(&mut self, pointer: Pointer<'a>, bytes: u32, claims: Claims<'a>, stored: Option<Value<'a>>) -> Result<()> {
        let aligned = claims.operand.filter(|_| claims.states_alignment);
        if let Some(operand) = aligned {
            self.ub_if(is_misaligned(pointer.raw, operand));
        }
        self.stay_above_stack(pointer)?;
        match pointer.region {
            Region::Object(id) => {
                let size = self.reach_in(id, stored.is_none())?;
                self.ub_if(!pointer.address.below(size.saturating_add(1).saturating_sub(bytes.into())));
            }
            Region::Space(_) if self.side() == Side::Source => {
                let index_bits = self.target().index_bits(pointer.address_space).min(pointer.raw.width());
                let index = pointer.raw.slice(0, index_bits);
                let (_, wraps) = index.overflowing_add(index.like((bytes - 1).into()));
                self.ub_if(wraps);
                if let Some(is_out_of_reach) =
                    self.isa().is_out_of_reach(self, pointer.address_space, pointer.raw, bytes)
                {
                    self.ub_if(is_out_of_reach);
                }
            }
            Region::Space(_) => {}
        }

        let access = Access {
            guard: self.machine.guard,
            era: self.machine.clock.calls,
            pointer,
            bytes,
            align: aligned.map_or(1, MemOperand::align).min(PAGE_BYTES),
            operand: claims.operand,
            stored,
            is_atomic: self.is_atomic,
            is_steady: self.is_steady(pointer, claims),
            caching: self.caching(claims),
            key: self.key(),
            lane: self.lane,
            inst: self.site.index,
        };
        self.machine.out.memory.add(access);
        let is_lost = fault!(SlotsAreNotVolatile) && matches!(pointer.region, Region::Object(_));
        let is_lost = is_lost || fault!(CutLosesVolatile) && self.machine.is_cut();
        if claims.is_volatile() && self.lane == Lane::This && !is_lost {
            self.machine.record(access.key, Kind::Volatile(access));
        }
        self.touched_memory = true;
        Ok(())
    }
}
