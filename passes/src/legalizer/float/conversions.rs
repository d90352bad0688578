//! Conversions between formats, and to and from integers.

use mirtv_ir::{FloatFormat, FloatPred, Op, Pred, VReg};
use num_bigint::BigInt;

use super::fields::{Fields, pack, shift_rounding};
use crate::Builder;
use crate::builder::ones;
use crate::cpu::S32;

/// A bfloat is the high half of a float.
pub(super) fn extend_bfloat(b: &Builder) -> VReg {
    b.shl(b.zext(Fields::of_operand(b).bits, 32), 16)
}

pub(super) fn extend_in_steps(b: &Builder) -> VReg {
    b.convert(b.convert(b.source(), FloatFormat::Single), b.format())
}

/// Rounds once, where two of the machine's steps would round twice.
pub(super) fn truncate(b: &Builder) -> VReg {
    let x = Fields::of_operand(b);
    let to = b.format();
    if bug!(b, DoubleToHalfRoundsTwice) && x.format == FloatFormat::Double {
        return b.convert(b.convert(x.bits, FloatFormat::Single), to);
    }
    let dropped = x.format.fraction_bits() - to.fraction_bits();
    // A denormal has the scale of the field 1, and no leading bit.
    let field = x.exponent();
    let significand = b.select(b.icmp(Pred::Eq, field, 0), x.fraction(), x.normal_significand());
    let exponent = b.sub(b.binary(Op::UMax, field, 1), x.format.bias() - to.bias());
    // Each step that the exponent must rise costs a bit, until not even the bit that rounds is left.
    let raised = b.binary(Op::SMax, exponent, 1);
    let amount = b.binary(Op::UMin, b.add(b.sub(raised, exponent), dropped), x.format.fraction_bits() + 2);
    let number = pack(b, raised, shift_rounding(b, significand, amount));
    let nan = b.or(b.trunc(b.lshr(x.fraction(), dropped), to.bits()), to.quiet_nan());
    b.cast(b.or(b.select(x.is_nan(), nan, number), x.sign(to.bits())), b.ty())
}

pub(super) fn widen_result(b: &Builder) -> VReg {
    b.trunc(b.emit(b.op(), S32, &b.args::<1>()), b.width())
}

pub(super) fn widen_operand(b: &Builder) -> VReg {
    let is_signed = b.op().is_signed() && !bug!(b, SitofpWidenedWithZext);
    b.emit(b.op(), b.ty(), &[b.extend(is_signed, b.source(), 32)])
}

/// Shifts the significand until its point is at the end. What does not fit is poison, so it needs no case.
pub(super) fn to_integer(b: &Builder) -> VReg {
    let x = Fields::of_operand(b);
    let (exponent, significand) = (x.exponent(), x.normal_significand());
    let point = b.constant(S32, x.format.bias() + x.format.fraction_bits());
    let large = b.shl(b.zext(significand, b.width()), b.sub(exponent, point));
    let small = b.zext(b.lshr(significand, b.sub(point, exponent)), b.width());
    let whole = b.select(b.icmp(Pred::Ugt, exponent, point), large, small);
    let first = x.format.bias() + u32::from(bug!(b, FptoiDropsOne));
    let magnitude = b.select(b.icmp(Pred::Uge, exponent, first), whole, 0);
    if b.op().is_signed() { b.select(x.is_negative(), b.neg(magnitude), magnitude) } else { magnitude }
}

/// The bounds are powers of two. A format holds each exactly, or has infinity in its place, which serves as well.
pub(super) fn to_integer_saturating(b: &Builder) -> Option<VReg> {
    let [x] = b.args();
    let (is_signed, ty) = (b.op().is_signed(), b.ty());
    let bits = b.width() - u32::from(is_signed);
    // Beyond a double's range the bound is infinity, which is right for all formats but fp128.
    let bound = Some(2f64.powi(bits as i32)).filter(|_| b.format_of(x) != FloatFormat::Quad)?;
    let plain = b.emit(if is_signed { Op::FpToSi } else { Op::FpToUi }, ty, &[x]);
    let capped = b.select(b.fcmp(FloatPred::Oge, x, bound), b.constant(ty, ones(bits)), plain);
    if !is_signed {
        return Some(b.select(b.fcmp(FloatPred::Ogt, x, 0.0), capped, 0));
    }
    let clamped = b.select(b.fcmp(FloatPred::Ule, x, -bound), b.constant(ty, BigInt::from(-1) << bits), capped);
    Some(if bug!(b, SaturatedNanIsMinimum) { clamped } else { b.select(b.fcmp(FloatPred::Ord, x, x), clamped, 0) })
}

/// Shifts the magnitude's leading bit to the top, and rounds off what the significand has no room for.
pub(super) fn from_integer(b: &Builder) -> VReg {
    let [x] = b.args();
    let format = b.format();
    let bits = b.bits_of(x).max(format.bits());
    let magnitude = b.zext(if b.op().is_signed() { b.unary(Op::Abs, x) } else { x }, bits);
    let zeros = b.emit(Op::CtlzZeroUndef, S32, &[magnitude]);
    let dropped = b.constant(S32, bits - 1 - format.fraction_bits());
    let significand = shift_rounding(b, b.shl(magnitude, zeros), dropped);
    let exponent = b.sub(b.constant(S32, format.bias() + bits - 1), zeros);
    let mut result = b.select(b.icmp(Pred::Ne, x, 0), pack(b, exponent, significand), 0);
    if b.op().is_signed() {
        result = b.select(b.icmp(Pred::Slt, x, 0), b.or(result, format.sign_bit()), result);
    }
    b.cast(result, b.ty())
}
