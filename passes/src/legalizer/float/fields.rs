//! A float's sign, exponent and significand as integers, and the way back.

use mirtv_ir::{FloatFormat, Op, Pred, VReg};

use crate::Builder;

/// A scalar float. Each method builds the instructions that it needs.
pub(super) struct Fields<'a> {
    b: &'a Builder<'a>,
    pub(super) format: FloatFormat,
    /// The whole float, as an integer.
    pub(super) bits: VReg,
}

impl<'a> Fields<'a> {
    pub(super) fn of(b: &'a Builder<'a>, x: VReg) -> Self {
        Fields { b, format: b.format_of(x), bits: b.as_scalar(x) }
    }

    pub(super) fn of_operand(b: &'a Builder<'a>) -> Self {
        Fields::of(b, b.source())
    }

    pub(super) fn magnitude(&self) -> VReg {
        self.b.and(self.bits, self.format.sign_bit() - 1)
    }

    /// The sign bit alone, at the top of `bits` bits.
    pub(super) fn sign(&self, bits: u32) -> VReg {
        let (b, own) = (self.b, self.format.bits());
        let moved = match bits.checked_sub(own) {
            Some(0) => self.bits,
            Some(more) => b.shl(b.zext(self.bits, bits), more),
            None => b.trunc(b.lshr(self.bits, own - bits), bits),
        };
        b.and(moved, 1u128 << (bits - 1))
    }

    pub(super) fn is_negative(&self) -> VReg {
        self.b.icmp(Pred::Slt, self.bits, 0)
    }

    pub(super) fn is_nan(&self) -> VReg {
        self.b.icmp(Pred::Ugt, self.magnitude(), self.format.infinity())
    }

    /// The biased exponent, as an s32.
    pub(super) fn exponent(&self) -> VReg {
        self.b.zext(self.b.lshr(self.magnitude(), self.format.fraction_bits()), 32)
    }

    pub(super) fn fraction(&self) -> VReg {
        self.b.and(self.bits, leading_bit(self.format) - 1)
    }

    /// The fraction under the leading 1 that a normal number has.
    pub(super) fn normal_significand(&self) -> VReg {
        self.b.or(self.fraction(), leading_bit(self.format))
    }
}

/// The place of a significand's leading bit, which is also the bits of the smallest normal number.
pub(super) fn leading_bit(format: FloatFormat) -> u128 {
    1 << format.fraction_bits()
}

/// `x` without its low `amount` bits, rounded to nearest with ties to even. The amount is at least 1.
pub(super) fn shift_rounding(b: &Builder, x: VReg, amount: VReg) -> VReg {
    let unit = b.shl(b.constant(b.type_of(x), 1), amount);
    let (kept, dropped) = (b.lshr(x, amount), b.and(x, b.sub(unit, 1)));
    let tie_breaker = if bug!(b, TiesRoundUp) { b.constant(b.type_of(x), 1) } else { b.and(kept, 1) };
    let rounds_up = b.icmp(Pred::Ugt, b.add(dropped, tie_breaker), b.lshr(unit, 1));
    b.add(kept, b.zext(rounds_up, b.bits_of(x)))
}

/// The bits of a positive float of the result's format, or of infinity if it is too large.
///
/// `exponent` is a biased s32 of at least 1. The significand's leading bit is added to the field above it. So a
/// denormal, which has no such bit, gets a field of 0, and a significand that rounding has carried gets the next.
pub(super) fn pack(b: &Builder, exponent: VReg, significand: VReg) -> VReg {
    let format = b.format();
    let field = b.binary(Op::UMin, b.sub(exponent, 1), 2 * format.bias());
    let sum = b.add(b.shl(b.zext(field, format.bits()), format.fraction_bits()), b.zext(significand, format.bits()));
    b.binary(Op::UMin, sum, format.infinity())
}
