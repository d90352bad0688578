//! Lowerings of overflow, saturation, fixed point and the like, at any width.

use mirtv_ir::{Op, Pred, VReg};

use crate::Builder;
use crate::builder::ones;

/// The whole product of the first two operands.
fn wide_product(b: &Builder, is_signed: bool) -> VReg {
    let [x, y] = b.args().map(|operand| b.extend(is_signed, operand, 2 * b.bits_of(operand)));
    b.mul(x, y)
}

pub(super) fn mul_high(b: &Builder) -> VReg {
    b.trunc(b.lshr(wide_product(b, b.op() == Op::SMulH), b.width()), b.width())
}

pub(super) fn mul_overflow(b: &Builder) -> [VReg; 2] {
    let is_signed = b.op() == Op::SMulO;
    let wide = wide_product(b, is_signed);
    let low = b.trunc(wide, b.width());
    let again = b.extend(is_signed && !bug!(b, SignedMuloChecksUnsigned), low, 2 * b.width());
    [low, as_second_result(b, b.icmp(Pred::Ne, again, wide))]
}

pub(super) fn mul_fixed(b: &Builder) -> VReg {
    let is_signed = matches!(b.op(), Op::SMulFix | Op::SMulFixSat);
    let scaled = b.shift_right(is_signed, wide_product(b, is_signed), b.imm());
    if matches!(b.op(), Op::UMulFix | Op::SMulFix) {
        b.trunc(scaled, b.width())
    } else {
        saturate(b, scaled, is_signed, b.width())
    }
}

/// A sum of like signs, or a difference of unlike ones, overflows when its sign is not that of `x`.
pub(super) fn signed_overflow(b: &Builder) -> [VReg; 2] {
    let [x, y] = b.args();
    let adds = matches!(b.op(), Op::SAddO | Op::SAddE);
    let plain = || b.binary(if adds { Op::Add } else { Op::Sub }, x, y);
    let with_carry = |carry| b.with_carry(if adds { Op::UAddE } else { Op::USubE }, &[x, y, b.trunc(carry, 1)])[0];
    let result = b.uses().nth(2).map_or_else(plain, with_carry);
    let judged = if bug!(b, SignedOverflowIgnoresCarry) { plain() } else { result };
    let [x, y, judged] = [x, y, judged].map(|value| sign_bit(b, value));
    let is_at_risk = if adds { b.xor(b.xor(x, y), 1) } else { b.xor(x, y) };
    [result, as_second_result(b, b.trunc(b.and(is_at_risk, b.xor(x, judged)), 1))]
}

/// A word with the sign of `x` in bit 0.
fn sign_bit(b: &Builder, x: VReg) -> VReg {
    let top = b.bits_of(x) - 1;
    b.lshr(b.words(x)[top as usize / 32], top % 32)
}

/// `flag` at the width of the second result, which may be wider than s1.
fn as_second_result(b: &Builder, flag: VReg) -> VReg {
    b.zext(flag, b.result_types().last().map_or(1, |ty| ty.bits()))
}

pub(super) fn unsigned_sat(b: &Builder) -> VReg {
    let (op, limit) = if b.op() == Op::UAddSat { (Op::UAddO, -1) } else { (Op::USubO, 0) };
    let [result, carry] = b.with_carry(op, &b.args::<2>());
    b.select(carry, b.constant(b.ty(), limit), result)
}

/// On overflow the true result has the sign of `x`.
pub(super) fn signed_sat(b: &Builder) -> VReg {
    let [x, y] = b.args();
    let [result, overflow] = b.with_carry(if b.op() == Op::SAddSat { Op::SAddO } else { Op::SSubO }, &[x, y]);
    let signed = if bug!(b, SignedSatTakesSignOfSecond) { y } else { x };
    b.select(overflow, b.xor(b.ashr(signed, b.width() - 1), ones(b.width() - 1)), result)
}

pub(super) fn trunc_sat(b: &Builder) -> VReg {
    let [x] = b.args();
    let x = if b.op() == Op::TruncSSatU { b.binary(Op::SMax, x, 0) } else { x };
    saturate(b, x, b.op() == Op::TruncSSatS, b.width())
}

/// The nearest value to `x` that fits `bits` bits.
pub(super) fn saturate(b: &Builder, x: VReg, is_signed: bool, bits: u32) -> VReg {
    let narrow = b.trunc(x, bits);
    let largest = b.constant(b.type_of(narrow), ones(bits - u32::from(is_signed)));
    let limit = if is_signed { b.select(is_negative(b, x), b.xor(largest, -1), largest) } else { largest };
    b.select(b.icmp(Pred::Eq, b.extend(is_signed, narrow, b.bits_of(x)), x), narrow, limit)
}

fn is_negative(b: &Builder, x: VReg) -> VReg {
    b.trunc(sign_bit(b, x), 1)
}

pub(super) fn min_max(b: &Builder) -> VReg {
    let [x, y] = b.args();
    let pred = match b.op() {
        Op::UMin => Pred::Ult,
        Op::UMax => Pred::Ugt,
        Op::SMin => Pred::Slt,
        _ => Pred::Sgt,
    };
    b.select(b.icmp(pred, x, y), x, y)
}

pub(super) fn abs(b: &Builder) -> VReg {
    let [x] = b.args();
    b.select(is_negative(b, x), b.neg(x), x)
}

pub(super) fn abs_diff(b: &Builder) -> VReg {
    let [x, y] = b.args();
    let less = if b.op() == Op::AbdS { Pred::Slt } else { Pred::Ult };
    b.select(b.icmp(less, x, y), b.sub(y, x), b.sub(x, y))
}

/// One more bit holds the sum.
pub(super) fn average(b: &Builder) -> VReg {
    let is_signed = matches!(b.op(), Op::SAvgFloor | Op::SAvgCeil);
    let bits = b.width() + u32::from(!bug!(b, AverageOverflows));
    let [x, y] = b.args().map(|operand| b.extend(is_signed, operand, bits));
    let sum = if matches!(b.op(), Op::UAvgCeil | Op::SAvgCeil) { b.add(b.add(x, y), 1) } else { b.add(x, y) };
    b.trunc(b.lshr(sum, 1), b.width())
}

pub(super) fn three_way_compare(b: &Builder) -> VReg {
    let [x, y] = b.args();
    let less = if b.op() == Op::SCmp { Pred::Slt } else { Pred::Ult };
    b.sub(b.zext(b.icmp(less, y, x), b.width()), b.zext(b.icmp(less, x, y), b.width()))
}

pub(super) fn med3(b: &Builder) -> VReg {
    let [x, y, z] = b.args();
    let (min, max) = if b.op() == Op::AmdgpuSMed3 { (Op::SMin, Op::SMax) } else { (Op::UMin, Op::UMax) };
    b.binary(max, b.binary(min, x, y), b.binary(min, b.binary(max, x, y), z))
}

/// The carry is bit 64 of the sum taken at 65 bits.
pub(super) fn mad(b: &Builder) -> [VReg; 2] {
    let is_signed = b.op() == Op::AmdgpuMadI64I32;
    let [_, _, addend] = b.args();
    let [product, addend] = [wide_product(b, is_signed), addend].map(|x| b.extend(is_signed, x, 65));
    let sum = b.add(product, addend);
    [b.trunc(sum, 64), as_second_result(b, b.trunc(b.lshr(sum, 64), 1))]
}

pub(super) fn pack_saturated(b: &Builder) -> VReg {
    b.cast(b.merge(&b.args::<2>().map(|half| saturate(b, half, true, 16))), b.ty())
}
