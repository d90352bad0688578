//! Shifts, rotates, funnel shifts and bit fields.
//!
//! A shift by the width or more is poison, so an amount may be cut to 32 bits. A rotate's may not: it counts modulo
//! the width.

use mirtv_ir::{Flags, Op, Pred, VReg};
use num_bigint::BigInt;

use crate::Builder;
use crate::builder::{Bits, ones};
use crate::cpu::{S16, S32};

pub(super) fn resize_amount(b: &Builder) -> Option<VReg> {
    let [x, amount] = b.args();
    let bits = if b.ty() == S16 && b.cpu().has_gfx8() { 16 } else { 32 };
    let extension = if bug!(b, ShiftAmountAnyext) { Op::AnyExt } else { Op::ZExt };
    (b.bits_of(amount) != bits).then(|| b.rebuild_as(b.inst().flags, b.ty(), [x, b.resize(extension, amount, bits)]))
}

/// `exact` speaks of the low bits, which stay as they are. `nuw` and `nsw` would speak of the undefined ones.
pub(super) fn widen(b: &Builder) -> VReg {
    let [x, amount] = b.args();
    let bits = b.width().next_power_of_two().max(32);
    let wide = match b.op() {
        Op::AShr => b.sext(x, bits),
        Op::LShr if !bug!(b, WidenLshrWithAnyext) => b.zext(x, bits),
        _ => b.anyext(x, bits),
    };
    b.trunc(b.rebuild_as(b.inst().flags & Flags::EXACT, b.type_of(wide), [wide, amount]), b.width())
}

pub(super) fn by_constant(b: &Builder) -> Option<VReg> {
    let [x, amount] = b.args();
    let (width, amount) = (b.width(), b.index_of(amount)?);
    if amount >= width - u32::from(bug!(b, LargestShiftIsPoison)) {
        return Some(b.undef(b.ty()));
    }
    let (bits, kept) = (b.all_bits(x), width - amount);
    let filler = match b.op() {
        Op::AShr => b.ashr(b.splice(&[bits.slice(width - 32, 32)]), 31),
        _ => b.constant(S32, 0),
    };
    Some(match b.op() {
        Op::Shl => b.splice(&[Bits::repeat(filler, amount), bits.slice(0, kept)]),
        _ => b.splice(&[bits.slice(amount, kept), Bits::repeat(filler, amount)]),
    })
}

/// Bits leave the `from` half and enter the `into` half. A long shift moves the whole of one into the other.
pub(super) fn narrow(b: &Builder) -> VReg {
    let [x, amount] = b.args();
    let (op, half) = (b.op(), b.width() / 2);
    let words = b.words(x);
    let (low, high) = words.split_at(words.len() / 2);
    let (low, high) = (b.merge(low), b.merge(high));
    let (from, into, along, against) =
        if op == Op::Shl { (low, high, Op::Shl, Op::LShr) } else { (high, low, Op::LShr, Op::Shl) };
    let is_short = b.icmp(if bug!(b, ShiftBoundary) { Pred::Ule } else { Pred::Ult }, amount, half);
    // Both cases shift by the amount modulo the half, so they share their shifts and none is poison.
    let step = b.and(amount, half - 1);
    let moved = b.binary(op, from, step);
    let crossing = if bug!(b, ShiftHasNoZeroCase) {
        b.binary(against, from, b.sub(b.constant(S32, half), step))
    } else {
        b.binary(against, b.binary(against, from, 1), b.xor(step, half - 1))
    };
    let filler = if op == Op::AShr && !bug!(b, LongAshrFillsZeros) {
        b.ashr(from, half - 1)
    } else {
        b.constant(b.type_of(from), 0)
    };
    let into = b.select(is_short, b.or(b.binary(along, into, step), crossing), moved);
    let from = b.select(is_short, moved, filler);
    b.merge(&if op == Op::Shl { [from, into] } else { [into, from] })
}

pub(super) fn saturating(b: &Builder) -> VReg {
    let [x, amount] = b.args();
    let (is_signed, width) = (b.op() == Op::SShlSat, b.width());
    let shifted = b.shl(x, amount);
    let limit = if is_signed { b.xor(b.ashr(x, width - 1), ones(width - 1)) } else { b.constant(b.ty(), -1) };
    b.select(b.icmp(Pred::Eq, b.shift_right(is_signed, shifted, amount), x), shifted, limit)
}

pub(super) fn rotate(b: &Builder) -> VReg {
    let [x, amount] = b.args();
    let (width, is_left) = (b.width(), b.op() == Op::RotL);
    if !width.is_power_of_two() {
        return b.emit(if is_left { Op::FShl } else { Op::FShr }, b.ty(), &[x, x, amount]);
    }
    let amount = modulo_width(b, amount);
    let rest = b.and(b.neg(amount), width - 1);
    let (left, right) = if is_left { (amount, rest) } else { (rest, amount) };
    // At an amount of 0 both halves are all of `x`, so they are not disjoint.
    let flags = if bug!(b, RotateClaimsDisjoint) { Flags::DISJOINT } else { Flags::empty() };
    b.build(Op::Or, flags, &[b.ty()], [b.shl(x, left).into(), b.lshr(x, right).into()])[0]
}

/// The opposite shift takes two steps, so that it can move a value by the whole width.
pub(super) fn funnel(b: &Builder) -> VReg {
    let [high, low, amount] = b.args();
    let (width, is_left) = (b.width(), b.op() == Op::FShl);
    if width == 1 {
        return if is_left { high } else { low };
    }
    let amount = modulo_width(b, amount);
    let rest = b.sub(b.constant(S32, width - 1), amount);
    if is_left {
        b.or(b.shl(high, amount), b.lshr(b.lshr(low, 1), rest))
    } else {
        b.or(b.shl(b.shl(high, 1), rest), b.lshr(low, amount))
    }
}

/// An amount of any type modulo the result's width, as an s32.
fn modulo_width(b: &Builder, amount: VReg) -> VReg {
    let width = b.width();
    match b.constant_of(amount) {
        Some(amount) => b.constant(S32, BigInt::from(amount % width)),
        None if b.bits_of(amount) <= width.ilog2() => b.zext(amount, 32),
        None if width.is_power_of_two() || bug!(b, OddRotateMasksAmount) => b.and(b.zext(amount, 32), width - 1),
        None => b.zext(b.binary(Op::URem, amount, width), 32),
    }
}

/// Moves the field to the top, and from there to the bottom.
pub(super) fn bit_field_extract(b: &Builder) -> VReg {
    let [x, start, len] = b.args();
    let unused = b.sub(b.constant(S32, b.width()), b.zext(len, 32));
    let at_top = b.shl(x, b.sub(unused, b.zext(start, 32)));
    b.shift_right(b.op() == Op::Sbfx, at_top, unused)
}
