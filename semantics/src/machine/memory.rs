//! Memory: a log of accesses over an unknown initial state.
//!
//! The function's own objects, stack slots and pool constants, are memories of their own, addressed by offset. A pointer
//! belongs to one if it comes from its address by copies and `G_PTR_ADD`. Any other way of getting one is unsupported.

use mirtv_ir::{Arch, BlockId, Target};

use super::{Origin, Side, Step, Taint};
use crate::value::either;
use crate::{Result, Value, Word, unsupported};

/// The address space that stands for all that name the same bytes.
pub(crate) fn space_of(target: &Target, address_space: u32) -> u32 {
    match (target.arch(), address_space) {
        // Flat, global, constant and 32-bit constant.
        (Arch::Amdgpu, 0 | 1 | 4 | 6) => 1,
        (Arch::AArch64, _) => 0,
        _ => address_space,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Region {
    Space(u32),
    Object(Origin),
}

#[derive(Clone, Copy)]
pub(crate) struct Pointer<'a> {
    pub region: Region,
    /// An offset, for an object.
    pub address: Word<'a>,
    /// The address as the program has it.
    pub raw: Word<'a>,
    pub address_space: u32,
}

pub(crate) struct Access<'a> {
    pub guard: Word<'a>,
    pub pointer: Pointer<'a>,
    pub bytes: u32,
    pub align: u64,
    pub volatile: bool,
    /// What a store writes, in the order of addresses.
    pub stored: Option<Value<'a>>,
    /// Names the access in every domain.
    pub key: u64,
    pub lane: usize,
}

#[derive(Default)]
pub(crate) struct Memory<'a> {
    pub accesses: Vec<Access<'a>>,
    /// Where a loop's header made memory unknown again: after so many accesses, on which paths, for which loop.
    forgotten: Vec<(usize, Word<'a>, u32)>,
    /// Of all that has been stored.
    taint: Taint,
}

impl<'a> Memory<'a> {
    pub(super) fn forget(&mut self, header: BlockId, guard: Word<'a>) {
        self.forgotten.push((self.accesses.len(), guard, header.0 + 1));
    }

    /// The bytes at `pointer` after the first `count` accesses. `initial` is what an object holds there at first.
    /// `entering` is a loop's header that has not yet made memory unknown.
    pub(crate) fn read(
        &self,
        pointer: Pointer<'a>,
        bytes: u32,
        (count, lane): (usize, usize),
        initial: Option<Value<'a>>,
        entering: Option<BlockId>,
    ) -> Value<'a> {
        let start = |index: u32, era: u32| match (pointer.region, initial) {
            (Region::Object(_), Some(initial)) => initial.slice(8 * index, 8),
            (Region::Space(space), _) => (pointer.address + index).initial_byte(space ^ era << 24).into(),
            (Region::Object(_), None) => pointer.address.number(8, 0).into(),
        };
        let mut content: Vec<Value> = (0..bytes).map(|index| start(index, 0)).collect();
        for position in 0..=count {
            for &(_, guard, era) in self.forgotten.iter().filter(|(after, _, era)| {
                *after == position && (position < count || entering.is_none_or(|header| header.0 + 1 != *era))
            }) {
                content
                    .iter_mut()
                    .zip(0..)
                    .for_each(|(byte, index)| *byte = Value::select(guard, start(index, era), *byte));
            }
            let Some(access) = self.accesses[..count].get(position) else { break };
            let Some(stored) = access.stored.filter(|_| access.pointer.region == pointer.region && access.lane == lane)
            else {
                continue;
            };
            let distance = pointer.address - access.pointer.address;
            for (byte, index) in content.iter_mut().zip(0..) {
                let offset = distance + index;
                let candidates = match offset.known().map(|known| known.to_u128().unwrap_or(u128::MAX)) {
                    Some(known) if known < access.bytes.into() => known as u32..known as u32 + 1,
                    Some(_) => 0..0,
                    None => 0..access.bytes,
                };
                for at in candidates {
                    *byte = Value::select(access.guard & offset.is(at.into()), stored.slice(8 * at, 8), *byte);
                }
            }
        }
        Value::concat(&content)
    }

    /// A flat pointer of AMDGPU can point into local or private memory, by apertures that we do not model.
    pub(super) fn check_aliasing(&self, target: &Target) -> Result<()> {
        let among = |spaces: &'static [u32]| {
            self.accesses.iter().filter(|access| {
                matches!(access.pointer.region, Region::Space(_)) && spaces.contains(&access.pointer.address_space)
            })
        };
        let clashes = |a, b| among(a).any(|access| access.stored.is_some()) && among(b).next().is_some();
        if target.arch() == Arch::Amdgpu && (clashes(&[0], &[3, 5]) || clashes(&[3, 5], &[0])) {
            return unsupported("a flat access that may alias a local or private one");
        }
        if !self.forgotten.is_empty()
            && self.accesses.iter().any(|access| matches!(access.pointer.region, Region::Object(_)))
        {
            return unsupported("a loop in a function that uses its stack");
        }
        Ok(())
    }
}

impl<'a> Step<'_, 'a> {
    /// Reads an operand as an address. One with an undef or poison bit is undefined behaviour where `used` holds.
    pub(crate) fn pointer(&mut self, index: usize, used: bool) -> Result<Pointer<'a>> {
        let Some(address_space) = self.shape(self.reg(index)?)?.address_space() else {
            return unsupported("an address that is no pointer");
        };
        let outer = std::mem::take(&mut self.taint.origin);
        let value = self.arg(index)?;
        let origin = std::mem::replace(&mut self.taint.origin, outer);
        if let Some(marks) = either(value.undef, value.poison).filter(|_| used) {
            self.ub_if(marks.any());
        }
        let raw = value.bits;
        let (region, address) = match (origin, self.target().arch(), address_space) {
            (Origin::Lost, ..) => return unsupported("a pointer that may point to the stack"),
            (Origin::Stack(_) | Origin::Pool(_), ..) => {
                (Region::Object(origin), raw - self.object_address(origin, raw.width())?)
            }
            (_, Arch::Amdgpu, 6) => (Region::Space(1), crate::amdgpu::widen_constant_address(self, raw)?),
            (_, Arch::Amdgpu, 7..) | (_, Arch::X86 | Arch::AArch64, 256..) | (_, Arch::Other, 1..) => {
                return unsupported(format!("address space {address_space}"));
            }
            (_, Arch::Amdgpu, _) => (Region::Space(space_of(self.target(), address_space)), raw),
            _ => (Region::Space(0), raw),
        };
        Ok(Pointer { region, address, raw, address_space })
    }

    /// An object lies at an unknown, aligned address in the lower half of memory, so offsets into it do not wrap.
    pub(crate) fn object_address(&self, origin: Origin, width: u32) -> Result<Word<'a>> {
        let (name, _, align) = self.object(origin)?;
        let low = align.trailing_zeros();
        if low + 2 > width {
            return unsupported("an alignment as large as memory");
        }
        let zero = self.number(width, 0);
        Ok(zero.input(name, width).slice(low, width - low - 1).zext(width) << low)
    }

    /// Name, size and alignment.
    fn object(&self, origin: Origin) -> Result<(String, u64, u64)> {
        let function = self.function();
        let found = match origin {
            Origin::Stack(id) => {
                let object = function.stack.iter().find(|object| !object.fixed && object.id == id && object.size > 0);
                object.map(|object| (format!("%stack.{id}"), object.size, object.align))
            }
            Origin::Pool(id) => {
                let bytes = u64::from(self.pool_content(id)?.width() / 8);
                let align = function.pool.iter().find(|entry| entry.id == id).and_then(|entry| entry.align);
                Some((format!("%const.{id}"), bytes, align.unwrap_or(1)))
            }
            _ => None,
        };
        found.map_or_else(|| unsupported("a stack object of no fixed size"), Ok)
    }

    /// An integer, or a vector of integers, in the order of addresses.
    fn pool_content(&self, id: u32) -> Result<Word<'a>> {
        let text = self.function().pool.iter().find(|entry| entry.id == id).map_or("", |entry| &entry.value);
        let items = text.split_once("> <").and_then(|(_, items)| items.strip_suffix('>')).unwrap_or(text);
        let integer = |item: &str| {
            let (bits, value) = item.trim().strip_prefix('i')?.split_once(' ')?;
            let bits = bits.parse().ok().filter(|bits| (8..=1024).contains(bits) && bits % 8 == 0)?;
            let word = self.constant(crate::Bits::from_integer(bits, &value.parse().ok()?));
            Some(if self.target().is_big_endian() { word.reverse(8) } else { word })
        };
        let parts: Option<Vec<Word>> = items.split(',').map(integer).collect();
        parts.map_or_else(|| unsupported(format!("the pool constant `{text}`")), |parts| Ok(Word::concat(parts)))
    }

    pub(crate) fn load(&mut self, pointer: Pointer<'a>, bytes: u32, align: u64, volatile: bool) -> Result<Value<'a>> {
        let initial = match pointer.region {
            Region::Object(Origin::Pool(id)) => {
                let content = self.pool_content(id)?;
                let width = content.width().max(8 * bytes).max(32);
                Some((content.zext(width) >> (pointer.address.zext(width) << 3)).zext(8 * bytes).into())
            }
            Region::Object(_) => Some(self.undef(8 * bytes)),
            Region::Space(_) => None,
        };
        let out = &mut self.machine.out;
        let value = out.memory.read(pointer, bytes, (out.memory.accesses.len(), self.lane), initial, None);
        out.approximate |= out.memory.taint.picked;
        self.taint = self.taint.join(out.memory.taint);
        self.log(pointer, bytes, align, volatile, None)?;
        Ok(value)
    }

    pub(crate) fn store(&mut self, pointer: Pointer<'a>, value: Value<'a>, align: u64, volatile: bool) -> Result<()> {
        if matches!(pointer.region, Region::Object(Origin::Pool(_))) {
            return unsupported("a store to the constant pool");
        }
        let memory = &mut self.machine.out.memory;
        memory.taint = memory.taint.join(self.taint);
        self.log(pointer, value.width() / 8, align, volatile, Some(value))
    }

    /// Adds the access, with what makes it undefined: a false alignment, bytes outside its object, or, in the source,
    /// bytes that wrap around the end of memory.
    fn log(
        &mut self,
        pointer: Pointer<'a>,
        bytes: u32,
        align: u64,
        volatile: bool,
        stored: Option<Value<'a>>,
    ) -> Result<()> {
        if align > 1 {
            self.ub_if(pointer.raw.zext(align.trailing_zeros()).any());
        }
        match pointer.region {
            Region::Object(origin) => {
                let (_, size, block) = self.object(origin)?;
                // As elsewhere, the target may read on to the end of an aligned block.
                let may_overrun = self.side() != Side::Source && stored.is_none() && matches!(origin, Origin::Stack(_));
                let size = size.checked_next_multiple_of(block).filter(|_| may_overrun).unwrap_or(size);
                self.ub_if(!pointer.address.below(size.saturating_add(1).saturating_sub(bytes.into())));
            }
            Region::Space(_) if self.side() == Side::Source => {
                self.ub_if(pointer.raw.add_or_sub(pointer.raw.like((bytes - 1).into()), None, false, false).1);
            }
            Region::Space(_) => {}
        }
        let (guard, key, lane) = (self.machine.guard, self.key(), self.lane);
        self.machine.out.memory.accesses.push(Access { guard, pointer, bytes, align, volatile, stored, key, lane });
        Ok(())
    }
}
