//! Rounding to a whole number.

use mirtv_ir::{FloatPred, Op, Pred, VReg};

use super::fields::{Fields, leading_bit};
use crate::Builder;

/// Any of the five roundings, in three cases by size. From `2^fraction_bits` on, every float is whole.
pub(super) fn by_integers(b: &Builder) -> VReg {
    let x = Fields::of_operand(b);
    let exponent = b.sub(x.exponent(), x.format.bias());
    let rounded = b.select(b.icmp(Pred::Slt, exponent, 0), below_one(b, &x), from_one_on(b, &x, exponent));
    b.cast(b.select(b.icmp(Pred::Slt, exponent, x.format.fraction_bits()), rounded, x.bits), b.ty())
}

/// Adds just enough that the bits below the point carry where the result is to grow, and clears them.
fn from_one_on(b: &Builder, x: &Fields, exponent: VReg) -> VReg {
    let ty = b.type_of(x.bits);
    let unit = b.lshr(b.constant(ty, leading_bit(x.format)), exponent);
    let (almost_unit, half) = (b.sub(unit, 1), b.lshr(unit, 1));
    let addend = match b.op() {
        Op::FFloor | Op::FCeil => b.select(points_outward(b, x), almost_unit, 0),
        Op::IntrinsicRound if !bug!(b, RoundTiesToEven) => half,
        // Between 1 and 2 the unit is the exponent's lowest bit. That is set, since the bias is odd.
        Op::IntrinsicRound | Op::IntrinsicRoundEven => {
            b.select(b.icmp(Pred::Ne, b.and(x.bits, unit), 0), half, b.sub(half, 1))
        }
        _ => b.constant(ty, 0),
    };
    b.and(b.add(x.bits, addend), b.xor(almost_unit, -1))
}

/// 0 or 1, with the operand's sign.
fn below_one(b: &Builder, x: &Fields) -> VReg {
    let (ty, half) = (b.type_of(x.bits), x.format.nearest(0.5));
    let sign = if bug!(b, RoundLosesSignOfZero) { b.constant(ty, 0) } else { x.sign(b.width()) };
    let gives_one = match b.op() {
        Op::FFloor | Op::FCeil => b.and(points_outward(b, x), b.icmp(Pred::Ne, x.magnitude(), 0)),
        Op::IntrinsicRound => b.icmp(Pred::Uge, x.magnitude(), half),
        Op::IntrinsicRoundEven => b.icmp(Pred::Ugt, x.magnitude(), half),
        _ => return sign,
    };
    b.select(gives_one, b.or(x.sign(b.width()), x.format.nearest(1.0)), sign)
}

/// Whether a floor or a ceiling leads away from zero.
fn points_outward(b: &Builder, x: &Fields) -> VReg {
    if b.op() == Op::FFloor { x.is_negative() } else { b.xor(x.is_negative(), 1) }
}

/// `G_LROUND` and its kin. A result that does not fit may be any value, but not poison, so the conversion saturates.
pub(super) fn to_integer(b: &Builder) -> VReg {
    let op = if matches!(b.op(), Op::LRound | Op::LlRound) { Op::IntrinsicRound } else { Op::IntrinsicRoundEven };
    b.emit(Op::FpToSiSat, b.ty(), &[b.unary(op, b.source())])
}

/// `G_FMODF`: the fractional part and the whole one, both with the operand's sign. An infinity is all whole,
/// and a NaN is its own fractional part.
pub(super) fn fmodf(b: &Builder) -> [VReg; 2] {
    let [x] = b.args();
    let whole = b.unary(Op::IntrinsicTrunc, x);
    let is_infinite = b.fcmp(FloatPred::Oeq, b.unary(Op::FAbs, x), f64::INFINITY);
    let rest = b.select(is_infinite, b.fconstant(b.ty(), 0.0), b.binary(Op::FSub, x, whole));
    [b.select(b.fcmp(FloatPred::Uno, x, x), x, b.binary(Op::FCopySign, rest, x)), whole]
}
