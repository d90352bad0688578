//! The inputs that are the addresses of stack slots, pool constants, globals and the caller's frame.

use mirtv_ir::Name;

use super::pointer::Pointer;
use crate::domain::{ObjectId, Region};
use crate::{Result, Setting, Word, unsupported};

/// An aligned block that holds a byte which may be read may be read whole, up to the size of the least page.
pub(in crate::machine) const PAGE_BYTES: u64 = 4096;

/// An input, with the low bits that its alignment clears.
pub(in crate::machine) fn aligned<'a>(truth: Word<'a>, name: impl Into<Name>, width: u32, align: u64) -> Word<'a> {
    let input = truth.input(name, width);
    let zeros = align.trailing_zeros().min(width);
    input >> zeros << zeros
}

pub(in crate::machine) fn address_of<'a>(setting: &Setting, truth: Word<'a>, id: ObjectId) -> Word<'a> {
    let placement = setting.objects.placement(id);
    let is_slot = placement.slot_size.is_some();
    let width = setting.target.pointer_bits(if is_slot { setting.description.stack_space } else { 0 });
    let address = aligned(truth, placement.name.clone(), width, placement.align);
    setting.isa.slot_address_bits().filter(|_| is_slot).map_or(address, |bits| address.zext(bits).zext(width))
}

pub(in crate::machine) fn global_address<'a>(setting: &Setting, truth: Word<'a>, name: &str, bits: u32) -> Word<'a> {
    if let Some(address) = setting.placed_global(name) {
        return truth.number(bits, address.into());
    }
    // One input serves each width at which the address is taken.
    let (global, target) = (setting.globals.get(name), &setting.target);
    let is_in_first_space = global.is_some_and(|global| global.address_space == Some(0));
    let width = if is_in_first_space { target.pointer_bits(0) } else { target.pointer_bits(0).max(bits) };
    aligned(truth, format!("@{name}"), width, global.map_or(1, |global| global.align)).zext(bits)
}

pub(in crate::machine) fn fixed_address<'a>(setting: &Setting, truth: Word<'a>, offset: i64, bits: u32) -> Word<'a> {
    aligned(truth, "frame", bits, setting.objects.frame_align) + truth.number(64, offset as u128).sext(bits)
}

/// `raw` as a pointer into ordinary memory, if it is the address there as it stands.
pub(in crate::machine) fn pointer_to<'a>(setting: &Setting, address_space: u32, raw: Word<'a>) -> Option<Pointer<'a>> {
    let space = setting.description.space(address_space)?;
    let (memory, is_per_lane) = (space.memory?, space.is_per_lane);
    let is_plain = [address_space, memory].iter().all(|&it| setting.target.pointer_bits(it) == raw.width());
    is_plain.then_some(Pointer {
        region: Region::Space(memory),
        address: raw,
        raw,
        address_space,
        is_per_lane,
        register: None,
    })
}

pub(in crate::machine) fn global_pointer<'a>(setting: &Setting, truth: Word<'a>, name: &str) -> Option<Pointer<'a>> {
    let space = setting.globals.get(name)?.address_space?;
    if !setting.has_address(name, space) {
        return None;
    }
    pointer_to(setting, space, global_address(setting, truth, name, setting.target.pointer_bits(space)))
}

/// So far into the caller's frame.
pub(in crate::machine) fn fixed_pointer<'a>(setting: &Setting, truth: Word<'a>, offset: i64) -> Option<Pointer<'a>> {
    let space = setting.description.stack_space;
    pointer_to(setting, space, fixed_address(setting, truth, offset, setting.target.pointer_bits(space)))
}

/// Whether some slot of either function would run past the end of memory.
pub(in crate::machine) fn misplaced<'a>(setting: &Setting, truth: Word<'a>) -> Result<Word<'a>> {
    let width = setting.target.pointer_bits(setting.description.stack_space);
    // Slots that could not be laid out would make every input impossible.
    let rooms =
        setting.objects.slots().map(|(id, size)| u128::from(size) + u128::from(setting.objects.placement(id).align));
    let all: u128 = rooms.clone().sum();
    let largest = rooms.max().unwrap_or(0);
    let start_bits = setting.isa.slot_address_bits().unwrap_or(width).min(127);
    if all >> (width - 1).min(127) != 0 || (all - largest) >> start_bits != 0 {
        return unsupported("stack slots that do not fit in memory");
    }
    setting.objects.slots().try_fold(!truth, |any, (id, size)| {
        let address = address_of(setting, truth, id);
        truth.check_budget()?;
        Ok(any | !address.ult(-address.like(size.into())))
    })
}
