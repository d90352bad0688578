//! Division with integer operations only: one subtraction for each bit of the dividend.
//!
//! The code that is left holds no division, so it has no undefined behaviour whatever it is given.

use mirtv_ir::{Flags, Op, Pred, Type, VReg};

use super::arithmetic::saturate;
use crate::Builder;
use crate::builder::ones;
use crate::cpu::S32;

pub(super) fn by_power_of_two(b: &Builder) -> Option<Vec<VReg>> {
    let [x, y] = b.args();
    let shift = b.constant_of(y).filter(|divisor| divisor.count_ones() == 1)?.bits() as u32 - 1;
    Some(wanted(b, [b.lshr(x, shift), b.and(x, ones(shift))]))
}

/// Up to s64, and at any width by a small constant, which is what a rotate of an odd width needs.
pub(super) fn is_affordable(b: &Builder) -> bool {
    let [_, divisor] = b.args();
    b.width() <= 64 || is_small(b, divisor)
}

/// Whether twice any remainder is known to fit a word.
fn is_small(b: &Builder, divisor: VReg) -> bool {
    b.index_of(divisor).is_some_and(|divisor| divisor < 1 << 31)
}

pub(super) fn unsigned(b: &Builder) -> Vec<VReg> {
    let [x, y] = b.args();
    wanted(b, divide(b, x, y))
}

/// Divides the magnitudes. The remainder takes the sign of the dividend.
pub(super) fn signed(b: &Builder) -> Vec<VReg> {
    let [x, y] = b.args();
    let [x_sign, y_sign] = [x, y].map(|operand| b.ashr(operand, b.width() - 1));
    let magnitudes = [negate_if(b, x, x_sign), negate_if(b, y, y_sign)];
    let results = b.build(Op::UDivRem, Flags::empty(), &[b.ty(); 2], magnitudes.map(Into::into));
    let sign = b.xor(x_sign, y_sign);
    let remainder_sign = if bug!(b, RemainderTakesQuotientSign) { sign } else { x_sign };
    wanted(b, [negate_if(b, results[0], sign), negate_if(b, results[1], remainder_sign)])
}

/// Scales the dividend at a width that holds it and its magnitude, and rounds down.
pub(super) fn fixed(b: &Builder) -> VReg {
    let is_signed = matches!(b.op(), Op::SDivFix | Op::SDivFixSat);
    let bits = b.width() + b.imm() + 1;
    let [x, y] = b.args().map(|operand| b.extend(is_signed, operand, bits));
    let x = b.shl(x, b.imm());
    let quotient = if is_signed {
        let [x_sign, y_sign] = [x, y].map(|operand| b.ashr(operand, bits - 1));
        let [quotient, remainder] = divide(b, negate_if(b, x, x_sign), negate_if(b, y, y_sign));
        let sign = b.xor(x_sign, y_sign);
        b.add(negate_if(b, quotient, sign), b.select(b.icmp(Pred::Ne, remainder, 0), sign, 0))
    } else {
        divide(b, x, y)[0]
    };
    if matches!(b.op(), Op::UDivFix | Op::SDivFix) {
        b.trunc(quotient, b.width())
    } else {
        saturate(b, quotient, is_signed, b.width())
    }
}

/// `sign` is all ones or zero.
fn negate_if(b: &Builder, x: VReg, sign: VReg) -> VReg {
    b.sub(b.xor(x, sign), sign)
}

/// Those of the two that the opcode gives.
fn wanted(b: &Builder, [quotient, remainder]: [VReg; 2]) -> Vec<VReg> {
    match b.op() {
        Op::UDiv | Op::SDiv => vec![quotient],
        Op::URem | Op::SRem => vec![remainder],
        _ => vec![quotient, remainder],
    }
}

/// Restoring division. After `k` steps the remainder is below `2^k`, so shifting it never loses a bit.
fn divide(b: &Builder, x: VReg, y: VReg) -> [VReg; 2] {
    let bits = b.bits_of(x);
    // The width at which the remainder is kept, and how many of those bits a step can set.
    let room = if is_small(b, y) { 32 } else { bits.next_multiple_of(32) };
    let used = b.constant_of(y).map_or(bits, |divisor| bits.min(divisor.bits() as u32 + 1));
    let (dividend, divisor) = (b.words(x), b.zext(y, room));
    let mut quotient = vec![b.constant(S32, 0); dividend.len()];
    let mut remainder = b.constant(Type::scalar(room), 0);
    let steps = if bug!(b, DivisionSkipsTopBit) { bits - 1 } else { bits };
    for place in (0..steps).rev() {
        let (word, bit) = (place as usize / 32, place % 32);
        let next = b.and(b.lshr(dividend[word], bit), 1);
        let shifted = b.or(b.shl(remainder, 1), b.zext(next, room));
        // This clears nothing. It lets a prover see, bit by bit, that the step needs no more bits than these.
        let shifted = if used < room { b.and(shifted, ones(used)) } else { shifted };
        let [reduced, is_less] = b.with_carry(Op::USubO, &[shifted, divisor]);
        remainder = b.select(is_less, shifted, reduced);
        quotient[word] = b.or(quotient[word], b.select(is_less, b.constant(S32, 0), 1u32 << bit));
    }
    [b.join_words(bits, &quotient), b.zext(remainder, bits)]
}
