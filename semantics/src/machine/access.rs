//! Loads and stores: how a meaning forms a pointer, what a memory operand claims, and what makes an access undefined.

use mirtv_ir::target::ByteOrder;
use mirtv_ir::{MemOperand, Op, Type};

use super::events::Kind;
use super::memory::{Access, Caching, Pointer, Reading};
use super::{Origin, Side, Step, Taint};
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
pub(crate) struct Claims<'a> {
    pub(super) operand: Option<&'a MemOperand>,
    /// Whether the operand speaks of this very address.
    states_alignment: bool,
}

impl Claims<'_> {
    pub(crate) const NOTHING: Self = Claims { operand: None, states_alignment: false };

    pub(crate) fn at_any_alignment(self) -> Self {
        Claims { states_alignment: false, ..self }
    }

    /// `None` if there is no memory operand, or its size is unknown.
    pub(crate) fn ty(self) -> Option<Type> {
        self.operand?.ty
    }

    pub(crate) fn is_volatile(self) -> bool {
        self.operand.is_some_and(|operand| operand.volatile)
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
        let claims = Claims { operand: Some(operand), states_alignment: true };
        word.or(metadata).map_or(Ok(claims), |what| unsupported(format!("an access marked {what}")))
    }

    /// The same for an instruction that stands for several accesses, and may have a memory operand for each. Those come in
    /// any order, and so say nothing of its alignment.
    pub(crate) fn claims_of_merged(&mut self, direction: Direction) -> Result<Claims<'a>> {
        let claims = self.claims(direction)?;
        let all = &self.inst.memory;
        if all.len() <= 1 {
            return Ok(claims);
        }
        let is_alike = |it: &MemOperand| (it.load, it.store) == (all[0].load, all[0].store);
        if all.iter().any(|it| it.volatile || it.atomic.is_some() || !is_alike(it)) {
            return unsupported("several memory operands, of which one is volatile or atomic");
        }
        (0..all.len()).for_each(|index| self.consumed.memory_operand(index));
        let weakest = all.iter().find(|it| !self.setting().is_constant(it));
        Ok(Claims { operand: weakest.or(claims.operand), states_alignment: false })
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

    /// Whether a load is said to be of constant memory, where the target has such. It then reads what the function started
    /// with, and a target's load is held to be of bytes of which its source says the same.
    fn is_steady(&self, pointer: Pointer, claims: Claims) -> bool {
        let spaces = self.setting().description.spaces;
        let may_be = spaces.iter().any(|it| it.is_constant && it.memory.map(Region::Space) == Some(pointer.region));
        let may_matter = self.machine.is_cut() || self.setting().changes_memory;
        may_be && may_matter && !pointer.is_per_lane && !claims.is_volatile() && self.is_said_to_be_constant(claims)
    }

    fn is_said_to_be_constant(&self, claims: Claims) -> bool {
        claims.operand.is_some_and(|operand| operand.load && self.setting().is_constant(operand))
    }

    /// Whether nothing in the function has stored to what a load reads, as far as the text says.
    pub(crate) fn is_unwritten(&self, claims: Claims) -> bool {
        !self.setting().changes_memory || self.is_said_to_be_unwritten(claims)
    }

    fn is_said_to_be_unwritten(&self, claims: Claims) -> bool {
        let is_marked = |it: &MemOperand| !it.volatile && it.hints.iter().any(|word| word.contains("noclobber"));
        self.is_said_to_be_constant(claims) || claims.operand.is_some_and(is_marked)
    }

    fn caching(&self, claims: Claims) -> Caching {
        let is_scalar = self.isa().lanes() > 1 && self.inst.defs.first().is_some_and(|def| self.is_uniform(def));
        match is_scalar {
            true if self.inst.is_machine_code() => Caching::Stale,
            _ if is_scalar || self.is_said_to_be_unwritten(claims) => Caching::MayBeStale,
            _ => Caching::Fresh,
        }
    }

    /// Poisons each lane that is outside the `!range` of a load. Hardware never sees that of a machine instruction.
    fn within_range(&mut self, loaded: Value<'a>, claims: Claims<'a>) -> Result<Value<'a>> {
        let has_range = |operand: &&MemOperand| operand.metadata_named("!range").is_some();
        let Some(operand) = claims.operand.filter(has_range).filter(|_| self.inst.opcode.is_generic()) else {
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
                self.ub_if(index.add_or_sub(index.like((bytes - 1).into()), None, false, false).1);
                let is_out_of_reach = self.isa().is_out_of_reach(self, pointer.address_space, pointer.raw, bytes);
                is_out_of_reach.into_iter().for_each(|condition| self.ub_if(condition));
            }
            Region::Space(_) => {}
        }
        let (align, operand) = (aligned.map_or(1, MemOperand::align).min(PAGE_BYTES), claims.operand);
        let access = Access {
            guard: self.machine.guard,
            era: self.machine.clock.calls,
            pointer,
            bytes,
            align,
            operand,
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
