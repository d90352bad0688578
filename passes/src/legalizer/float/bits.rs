//! Constants, signs, classes and exponents: what can be read off a float's bits.

use mirtv_ir::{FloatFormat, Op, Operand, Pred, Type, VReg};

use super::fields::{Fields, leading_bit};
use crate::Builder;
use crate::cpu::{S1, S32};

/// The bits of `G_IS_FPCLASS`'s mask for signalling NaNs, and for quiet ones.
pub(super) const SIGNALLING: u32 = 0;
const QUIET: u32 = 1;

pub(super) fn constant(b: &Builder) -> Option<VReg> {
    let Operand::Float { format, bits } = b.inst().operands[0] else { return None };
    (format.bits() == b.ty().bits()).then(|| b.cast(b.constant(Type::scalar(format.bits()), bits.get()), b.ty()))
}

pub(super) fn fneg(b: &Builder) -> VReg {
    let x = Fields::of_operand(b);
    let op = if bug!(b, FnegSetsSign) { Op::Or } else { Op::Xor };
    b.cast(b.binary(op, x.bits, x.format.sign_bit()), b.ty())
}

pub(super) fn fabs(b: &Builder) -> VReg {
    b.cast(Fields::of_operand(b).magnitude(), b.ty())
}

pub(super) fn fcopysign(b: &Builder) -> VReg {
    let [x, y] = b.args().map(|operand| Fields::of(b, operand));
    let magnitude = if bug!(b, CopySignKeepsOldSign) { x.bits } else { x.magnitude() };
    b.cast(b.or(magnitude, y.sign(b.width())), b.ty())
}

/// Read as unsigned integers, the floats of one class and sign are a range. Ranges that touch are tested as one.
pub(super) fn is_fpclass(b: &Builder) -> VReg {
    let x = Fields::of_operand(b);
    let mut ranges: Vec<(u128, u128)> = Vec::new();
    for (_, first, last) in classes(b, x.format).filter(|(bit, ..)| b.imm() >> bit & 1 == 1) {
        match ranges.last_mut() {
            Some((_, end)) if *end + 1 == first => *end = last,
            _ => ranges.push((first, last)),
        }
    }
    let tests = ranges.into_iter().map(|(first, last)| b.icmp(Pred::Ule, b.sub(x.bits, first), last - first));
    b.zext(tests.reduce(|any, test| b.or(any, test)).unwrap_or_else(|| b.constant(S1, 0)), b.width())
}

/// Each class's bit in the mask, with its first and last value, in the order of those values.
fn classes(b: &Builder, format: FloatFormat) -> impl Iterator<Item = (u32, u128, u128)> {
    let normal = leading_bit(format) + u128::from(bug!(b, SmallestNormalIsSubnormal));
    let (infinity, sign) = (format.infinity(), format.sign_bit());
    // Zeros, subnormals, normals, infinities, signalling NaNs and quiet ones.
    let starts = [0, 1, normal, infinity, infinity + 1, format.quiet_nan(), sign];
    // For each sign, the bits of those classes in the mask.
    let signs = [(0, [6, 7, 8, 9, SIGNALLING, QUIET]), (sign, [5, 4, 3, 2, SIGNALLING, QUIET])];
    signs.into_iter().flat_map(move |(sign, bits)| {
        (0..bits.len()).map(move |class| (bits[class], sign | starts[class], sign | (starts[class + 1] - 1)))
    })
}

/// Makes a NaN quiet, and flushes a denormal if the mode says so.
pub(super) fn canonicalize(b: &Builder) -> Option<VReg> {
    let x = Fields::of_operand(b);
    let mut number = x.bits;
    if b.flushes_denormals(x.format)? {
        number = b.select(b.icmp(Pred::Eq, x.exponent(), 0), x.sign(b.width()), number);
    }
    Some(b.cast(b.select(x.is_nan(), b.or(x.bits, x.format.quiet_bit()), number), b.ty()))
}

/// `G_FFREXP`. A denormal is shifted until it has a leading bit. Zeros, infinities and NaNs stay as they are.
pub(super) fn ffrexp(b: &Builder) -> [VReg; 2] {
    let x = Fields::of_operand(b);
    let (format, magnitude) = (x.format, x.magnitude());
    let zeros = b.emit(Op::Ctlz, S32, &[magnitude]);
    let shift = b.binary(Op::SMax, b.sub(zeros, format.exponent_bits()), 0);
    let fraction = b.and(b.shl(magnitude, shift), leading_bit(format) - 1);
    let scaled = b.or(b.or(fraction, format.nearest(0.5)), x.sign(format.bits()));
    let exponent = b.sub(b.sub(b.binary(Op::UMax, x.exponent(), 1), shift), format.bias() - 1);
    let is_ordinary = b.icmp(Pred::Ult, b.sub(magnitude, 1), format.infinity() - 1);
    let exponent_type = b.result_types().last().expect("the exponent is the second result");
    let exponent = b.sext(b.select(is_ordinary, exponent, 0), exponent_type.bits());
    [b.cast(b.select(is_ordinary, scaled, x.bits), b.ty()), exponent]
}
