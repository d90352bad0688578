//! Loads and stores: how a meaning forms a pointer, what a memory operand claims, and what makes an access undefined.

use mirtv_ir::target::ByteOrder;
use mirtv_ir::{MemOperand, Op, Type};

use super::events::Kind;
use super::memory::{Access, Pointer, Reading};
use super::{Origin, Side, Step};
use crate::domain::{Lane, Region};
use crate::value::{either, mark};
use crate::{Bits, OrUnsupported, Result, Value, Word, unsupported};

/// Words of a memory operand that only license transformations which we would report if they changed a result.
const HINTS: &[&str] = &["non-temporal", "invariant", "dereferenceable"];
const ALIAS_METADATA: &[&str] = &["!tbaa ", "!alias.scope ", "!noalias "];

/// An aligned block that holds a byte which may be read may be read whole, up to the size of the least page.
pub(super) const PAGE_BYTES: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Load,
    Store,
}

/// What a memory operand says of an access. Its address and size come from the instruction.
#[derive(Clone, Copy)]
pub(crate) struct Claims<'a>(pub(super) Option<&'a MemOperand>);

impl Claims<'_> {
    pub(crate) const NOTHING: Self = Claims(None);

    /// `None` if there is no memory operand, or its size is unknown.
    pub(crate) fn ty(self) -> Option<Type> {
        self.0?.ty
    }

    pub(crate) fn is_volatile(self) -> bool {
        self.0.is_some_and(|operand| operand.volatile)
    }
}

impl<'a> Step<'_, 'a> {
    pub(crate) fn is_big_endian(&self) -> Result<bool> {
        let order = if fault!(AlwaysLittleEndian) { Some(ByteOrder::Little) } else { self.target().byte_order() };
        Ok(order.or_unsupported(format_args!("the byte order of {}", self.target().triple()))? == ByteOrder::Big)
    }

    /// Consumes the memory operand of a load or a store. An instruction that has none claims nothing.
    pub(crate) fn claims(&mut self, direction: Direction) -> Result<Claims<'a>> {
        let goes_that_way = |operand: &MemOperand| {
            (operand.load, operand.store) == (direction == Direction::Load, direction == Direction::Store)
        };
        let Some(index) = self.inst.memory.iter().position(goes_that_way) else {
            // LLVM treats such an access as if it might be volatile.
            if self.machine.config.volatile_of_source.iter().next().is_some() {
                self.doubt("an access with no memory operand, which may be a volatile one");
            }
            return Ok(Claims::NOTHING);
        };
        self.consumed.memory_operand(index);
        let operand = &self.inst.memory[index];
        if let Some(ordering) = &operand.atomic {
            return unsupported(format!("an atomic access ({ordering})"));
        }
        let is_hint = |word: &str| HINTS.contains(&word) || self.setting().description.memory_hints.contains(&word);
        let word = operand.hints.iter().find(|word| !is_hint(word));
        let is_load = matches!(self.inst.op(), Some(Op::Load | Op::ZExtLoad | Op::SExtLoad));
        let takes_range = direction == Direction::Load && (is_load || !self.inst.opcode.is_generic());
        let is_known = |item: &str| {
            ALIAS_METADATA.iter().any(|known| item.starts_with(known)) || takes_range && item.starts_with("!range ")
        };
        let metadata = operand.metadata.iter().find(|item| !is_known(item));
        word.or(metadata).map_or(Ok(Claims(Some(operand))), |what| unsupported(format!("an access marked {what}")))
    }

    /// The address that `read` gives, in an address space. One with an undef or poison bit is undefined behaviour.
    pub(crate) fn pointer(
        &mut self,
        address_space: u32,
        read: impl FnOnce(&mut Self) -> Result<Value<'a>>,
    ) -> Result<Pointer<'a>> {
        // What is loaded through a pointer is not derived from it.
        let outer = std::mem::take(&mut self.taint.origin);
        let value = read(self)?;
        let origin = std::mem::replace(&mut self.taint.origin, outer);
        self.poison_is_ub();
        if let Some(marks) = either(value.undef, value.poison) {
            self.ub_if(marks.any());
        }
        let (raw, description) = (value.bits, self.setting().description);
        if raw.width() != self.target().pointer_bits(address_space) {
            return unsupported("a pointer of another width than its address space has");
        }
        let is_per_lane = |number| description.space(number).is_some_and(|space| space.is_per_lane);
        let (region, address, is_per_lane) = match origin {
            Origin::Lost => return unsupported("a pointer that may point to the stack"),
            Origin::Object(id) => {
                let is_slot = self.setting().objects.placement(id).slot_size.is_some();
                (Region::Object(id), self.offset_in(id, raw), is_slot && is_per_lane(description.stack_space))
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
        self.machine.out.memory.approach(pointer);
        let mut value = match self.constant_at(pointer, bytes)? {
            Some(constant) => constant.into(),
            None => {
                let may_be_slot = matches!(pointer.region, Region::Object(_)) || self.setting().objects.has_slots();
                let initial = may_be_slot.then(|| self.undef(8 * bytes));
                let memory = &self.machine.out.memory;
                memory.read(Reading { pointer, bytes, lane: self.lane, logged: memory.logged(), initial })?
            }
        };
        if claims.is_volatile() && !fault!(VolatileIsSteady) {
            value.bits = value.bits ^ self.machine.disturbance(pointer.address, bytes);
        }
        let stored = self.machine.out.memory.taint;
        self.machine.out.approximate |= stored.picked;
        self.taint = self.taint.join(stored);
        if pointer.is_per_lane && !fault!(PrivateIsShared) {
            (self.taint.divergent, self.read_per_lane) = (true, true);
        }
        self.log(pointer, bytes, claims, None)?;
        self.within_range(value, claims)
    }

    /// Poisons each lane that is outside the `!range` of a load. Hardware never sees that of a machine instruction.
    fn within_range(&mut self, loaded: Value<'a>, claims: Claims<'a>) -> Result<Value<'a>> {
        let has_range = |operand: &&MemOperand| operand.metadata_named("!range").is_some();
        let Some(operand) = claims.0.filter(has_range).filter(|_| self.inst.opcode.is_generic()) else {
            return Ok(loaded);
        };
        let metadata = self.setting().globals.metadata();
        let ranges = metadata.ranges(operand).filter(|_| self.function().properties.range_digest == metadata.digest());
        let ranges = ranges.or_unsupported("a !range that the source's IR does not define in the same way")?;
        let fits = |ty: Type| ty.element_bits() == ranges.bits && ty.bits() == loaded.width();
        if !ranges.bits.is_multiple_of(8) || !operand.ty.is_some_and(fits) {
            return unsupported("a !range of another type than is loaded");
        }
        let mut lanes = Vec::new();
        for lane in loaded.split(ranges.bits) {
            let number = self.pick(lane);
            let number = if ranges.bits > 8 && self.is_big_endian()? { number.reverse(8) } else { number };
            let is_outside = ranges.intervals.iter().fold(self.number(1, 1), |outside, (low, high)| {
                let [low, high] = [low, high].map(|bound| self.constant(Bits::from_integer(ranges.bits, bound)));
                outside & !(number - low).ult(high - low)
            });
            lanes.push(self.poisoned_if(mark(is_outside), lane));
        }
        Ok(Value::concat(&lanes))
    }

    /// `value` is whole bytes, in the order of addresses.
    pub(crate) fn store(&mut self, pointer: Pointer<'a>, value: Value<'a>, claims: Claims<'a>) -> Result<()> {
        if self.pool_entry(pointer).is_some() {
            return unsupported("a store to the constant pool");
        }
        let memory = &mut self.machine.out.memory;
        memory.taint = memory.taint.join(self.taint);
        self.log(pointer, value.width() / 8, claims, Some(value))
    }

    /// Adds the access, with what makes it undefined: a false alignment, bytes outside its object, or, in the source,
    /// bytes that wrap around the pointer's index, as those of no object do.
    fn log(&mut self, pointer: Pointer<'a>, bytes: u32, claims: Claims<'a>, stored: Option<Value<'a>>) -> Result<()> {
        if let Some(operand) = claims.0 {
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
                self.ub_if(index.add_or_sub(index.like((bytes - 1).into()), None, false, false).1);
            }
            Region::Space(_) => {}
        }
        let (align, operand) = (claims.0.map_or(1, MemOperand::align).min(PAGE_BYTES), claims.0);
        let access = Access {
            guard: self.machine.guard,
            era: self.machine.clock.calls,
            pointer,
            bytes,
            align,
            operand,
            stored,
            is_atomic: self.is_atomic,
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

/// The operand claims that the address, less its offset, is aligned as its base is.
pub(super) fn is_misaligned<'a>(address: Word<'a>, operand: &MemOperand) -> Word<'a> {
    match operand.base_align.trailing_zeros() {
        0 => address.number(1, 0),
        zeros => {
            let offset = address.number(64, (operand.offset as u64 % operand.base_align).into()).zext(address.width());
            (address - offset).zext(zeros).any()
        }
    }
}
