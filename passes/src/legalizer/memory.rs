//! Loads, stores and address arithmetic.
//!
//! An access becomes one of a scalar of whole bytes, and that is cut into the largest pieces that the address space
//! and the alignment allow. Nothing here relies on unaligned access, which depends on how the GPU is set up.

use mirtv_ir::{Inst, MemOperand, Op, Type, VReg};

use crate::Builder;
use crate::cpu::{AddressSpace, S32};

fn access<'a>(b: &Builder<'a>) -> &'a MemOperand {
    &b.inst().memory[0]
}

/// The types in the register and in memory. The table has stopped an access of unknown size.
fn access_types(b: &Builder) -> (Type, Type) {
    let value = b.types().next().expect("an access has a value");
    (value, access(b).ty.unwrap_or(value))
}

/// Whether an access may be taken apart.
pub(super) fn is_plain(b: &Builder) -> bool {
    let (value, stored) = access_types(b);
    let fits = stored.bits() == value.bits() || stored.bits() < value.bits() && stored.lanes() == value.lanes();
    fits && access(b).ty.is_some() && access(b).atomic.is_none() && matches!(b.bits_of(b.pointer()), 32 | 64)
}

pub(crate) fn is_legal(b: &Builder) -> bool {
    let (value, stored) = access_types(b);
    let extends = matches!(b.op(), Op::ZExtLoad | Op::SExtLoad);
    access(b).ty.is_some()
        && is_single(b, stored.bits(), access(b).align())
        && value == register_type(stored.bits())
        && (stored == value && !extends || stored.is_scalar() && stored.bits() < 32)
}

/// Whether the machine moves `bits` bits at this alignment in one instruction.
fn is_single(b: &Builder, bits: u32, align: u64) -> bool {
    let (largest, enough_align) = match AddressSpace::of(b.type_of(b.pointer())) {
        Some(AddressSpace::Private | AddressSpace::Region) => (32, 4),
        Some(AddressSpace::Local) => (64, 8),
        _ => (128, 4),
    };
    let exists = matches!(bits, 8 | 16 | 32 | 64 | 128) || bits == 96 && b.cpu().has_gfx8();
    exists && bits <= largest && align >= u64::from(bits / 8).min(enough_align)
}

/// LLVM selects wide accesses only as vectors of words.
fn register_type(bits: u32) -> Type {
    if bits > 64 { Type::vector(bits / 32, S32) } else { Type::scalar(bits.max(32)) }
}

/// What the memory operand of a legal access of `bits` says.
fn memory_type(bits: u32) -> Type {
    if bits < 32 { Type::scalar(bits) } else { register_type(bits) }
}

/// Splits vectors whose lanes change width or are pointers. Any other is better moved as one scalar.
fn needs_scalarizing(b: &Builder) -> bool {
    let (value, stored) = access_types(b);
    value.is_vector()
        && stored.lanes() == value.lanes()
        && stored.element_bits().is_multiple_of(8)
        && (stored.bits() != value.bits() || value.address_space().is_some())
}

pub(super) fn scalarize_load(b: &Builder) -> Option<VReg> {
    let (value, stored) = access_types(b);
    let lane = |index| load(b, b.op(), value.element(), stored.element(), index * stored.element_bits());
    needs_scalarizing(b).then(|| b.join_lanes(value, &(0..value.lanes()).map(lane).collect::<Vec<_>>()))
}

pub(super) fn scalarize_store(b: &Builder) -> Option<()> {
    let (_, stored) = access_types(b);
    let lane = stored.element();
    let store_lane = |(x, index): (VReg, u32)| store(b, x, lane, index * lane.bits());
    needs_scalarizing(b).then(|| b.lanes(b.source()).into_iter().zip(0..).for_each(store_lane))
}

/// Whether the register and the memory hold the same scalar of whole bytes.
fn is_bytes(b: &Builder) -> bool {
    let (value, stored) = access_types(b);
    value.is_scalar() && stored == value && value.bits().is_multiple_of(8)
}

/// The type with scalar lanes that the memory holds, laid out as the register's lanes are.
fn stored_lanes(b: &Builder) -> Type {
    let (value, stored) = access_types(b);
    value.with_element(Type::scalar(stored.bits() / value.lanes()))
}

pub(super) fn load_as_bytes(b: &Builder) -> Option<VReg> {
    if is_bytes(b) {
        return None;
    }
    let (value, stored) = access_types(b);
    let bytes = Type::scalar(stored.bits().next_multiple_of(8));
    let loaded = b.trunc(load(b, Op::Load, bytes, bytes, 0), stored.bits());
    if stored.bits() == value.bits() {
        return Some(b.cast(loaded, value));
    }
    let extension = match b.op() {
        Op::ZExtLoad => Op::ZExt,
        Op::SExtLoad => Op::SExt,
        _ => Op::AnyExt,
    };
    let wide = b.resize(extension, b.cast(loaded, stored_lanes(b)), value.element_bits());
    Some(b.cast(b.as_scalar(wide), value))
}

/// The padding of the last byte is written as zeros.
pub(super) fn store_as_bytes(b: &Builder) -> Option<()> {
    if is_bytes(b) {
        return None;
    }
    let (value, stored) = access_types(b);
    let mut bits = b.as_scalar(b.source());
    if stored.bits() < value.bits() {
        let lanes = b.cast(bits, value.with_element(Type::scalar(value.element_bits())));
        bits = b.as_scalar(b.trunc(lanes, stored_lanes(b).element_bits()));
    }
    let extension = if bug!(b, StorePaddingNotZeroed) { Op::AnyExt } else { Op::ZExt };
    let bytes = b.resize(extension, bits, stored.bits().next_multiple_of(8));
    store(b, bytes, b.type_of(bytes), 0);
    Some(())
}

/// Reads on to the end of an aligned block, which cannot fault if its first byte does not.
pub(super) fn widen_load(b: &Builder) -> Option<VReg> {
    let (bits, align) = (b.width().next_power_of_two(), access(b).align());
    let stays_in_block = align >= u64::from(bits / 8);
    let is_worth_it = !is_single(b, b.width(), align) && is_single(b, bits, align);
    let wide = Type::scalar(bits);
    (is_worth_it && stays_in_block && !access(b).volatile).then(|| b.trunc(load(b, Op::Load, wide, wide, 0), b.width()))
}

pub(super) fn split_load(b: &Builder) -> VReg {
    let piece = |(start, bits)| {
        let loaded = load(b, Op::Load, register_type(bits), memory_type(bits), start);
        b.all_bits(loaded).slice(0, bits)
    };
    b.splice(&pieces(b).into_iter().map(piece).collect::<Vec<_>>())
}

pub(super) fn split_store(b: &Builder) {
    let [x] = b.args();
    let whole = b.all_bits(x);
    for (start, bits) in pieces(b) {
        let ty = register_type(bits);
        let from = if bug!(b, SplitStoreIsBigEndian) { b.bits_of(x) - start - bits } else { start };
        let part = b.cast(b.anyext(b.splice(&[whole.slice(from, bits)]), ty.bits()), ty);
        store(b, part, memory_type(bits), start);
    }
}

/// The start and size, in bits, of each legal access, in the order of addresses.
fn pieces(b: &Builder) -> Vec<(u32, u32)> {
    let (_, stored) = access_types(b);
    let total = stored.bits();
    let mut pieces = Vec::new();
    let mut start = 0;
    while start < total {
        let align = part_of(b, S32, start).align();
        let fits = |&bits: &u32| start + bits <= total && is_single(b, bits, align);
        let bits = [128, 96, 64, 32, 16].into_iter().find(fits).unwrap_or(8);
        pieces.push((start, bits));
        start += bits;
    }
    pieces
}

/// Metadata such as `!range` speaks of the whole value, so a part has none.
fn part_of(b: &Builder, ty: Type, start: u32) -> MemOperand {
    let offset = access(b).offset.wrapping_add((start / 8).into());
    MemOperand { ty: Some(ty), offset, metadata: Vec::new(), ..access(b).clone() }
}

fn address(b: &Builder, start: u32) -> VReg {
    let base = b.pointer();
    let offset = || b.constant(Type::scalar(b.bits_of(base)), start / 8);
    if start == 0 { base } else { b.emit(Op::PtrAdd, b.type_of(base), &[base, offset()]) }
}

/// Loads a `stored` from `start` bits into the access, to a register of type `ty`.
fn load(b: &Builder, op: Op, ty: Type, stored: Type, start: u32) -> VReg {
    let place = if bug!(b, SplitLoadRoundsOffsetToWords) { start / 32 * 32 } else { start };
    let address = address(b, place);
    let result = b.new_reg(ty);
    b.push(Inst { memory: vec![part_of(b, stored, start)], ..Inst::new(op, [result.into()], [address.into()]) });
    result
}

fn store(b: &Builder, x: VReg, stored: Type, start: u32) {
    let operands = [x.into(), address(b, start).into()];
    b.push(Inst { memory: vec![part_of(b, stored, start)], ..Inst::new(Op::Store, [], operands) });
}

/// An offset is signed.
pub(super) fn resize_offset(b: &Builder) -> VReg {
    let [base, offset] = b.args();
    b.emit(Op::PtrAdd, b.ty(), &[base, b.sext(offset, b.width())])
}

pub(super) fn ptrmask(b: &Builder) -> Option<VReg> {
    let [base, mask] = b.args();
    (b.bits_of(mask) == b.width()).then(|| b.cast(b.and(b.as_scalar(base), mask), b.ty()))
}

/// Flat, global and constant pointers are the same addresses. The other casts need the queue's apertures.
pub(super) fn cast_address_space(b: &Builder) -> Option<VReg> {
    use AddressSpace::{Constant, Flat, Global};
    let is_global = |ty: Type| ty.is_pointer() && matches!(AddressSpace::of(ty), Some(Flat | Global | Constant));
    b.types().all(is_global).then(|| b.cast(b.as_scalar(b.source()), b.ty()))
}
