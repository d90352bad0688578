//! Floating point, for generic and machine code alike.
//!
//! A [`Float`] is a word with a format, and has what is a formula on bits: signs, classes and comparisons. An [`Fpu`]
//! has what rounds, flushes or makes a NaN, and builds that on the few [`FloatPrim`]s that a domain must know.

mod extremes;
mod formulas;
mod fpu;
mod grants;
mod magnitudes;
mod modes;
mod nan;

pub(crate) use extremes::{Extreme, Nans};
pub use formulas::as_formula;
pub(crate) use fpu::{Flushing, Fpu};
pub(crate) use grants::GrantedFlags;
pub use magnitudes::on_magnitudes;
use mirtv_ir::{FloatFormat, FloatPred};
pub(crate) use modes::{Hardware, Modes, is_constrained};
pub(crate) use nan::MadeNans;

use crate::Word;
pub(crate) use crate::prim::{FloatOp, FloatPrim, Inexact, NanMaker, Question, Rounding};

#[derive(Clone, Copy)]
pub(crate) struct Float<'a> {
    pub format: FloatFormat,
    pub bits: Word<'a>,
}

impl<'a> Float<'a> {
    pub(crate) fn new(format: FloatFormat, bits: Word<'a>) -> Self {
        assert_eq!(bits.width(), format.bits(), "a {format} of another width");
        Float { format, bits }
    }

    fn with(self, bits: Word<'a>) -> Self {
        Float::new(self.format, bits)
    }

    /// A constant of the same format, by its bits.
    pub(crate) fn like(self, bits: u128) -> Self {
        self.with(self.bits.like(bits))
    }

    /// The constant of the same format that is nearest to `value`.
    pub(crate) fn constant(self, value: f64) -> Self {
        self.like(self.format.nearest(value))
    }

    /// The same float, but that a NaN may be any other. It rests on fewer of the source's choices.
    ///
    /// Which NaN that is differs between domains, so no result may depend on its bits.
    pub(crate) fn number(self) -> Self {
        self.with(self.bits.as_number(self.format))
    }

    /// The same number, and one NaN for all.
    pub(crate) fn canonical(self) -> Self {
        Float::select(self.is_nan(), self.like(self.format.quiet_nan()), self.number())
    }

    pub(crate) fn select(condition: Word<'a>, then: Self, otherwise: Self) -> Self {
        then.with(condition.select(then.bits, otherwise.bits))
    }

    pub(crate) fn sign(self) -> Word<'a> {
        self.bits.sign()
    }

    /// All bits but the sign. Of two numbers, the larger has the larger magnitude.
    pub(crate) fn magnitude(self) -> Word<'a> {
        self.bits.slice(0, self.format.bits() - 1)
    }

    pub(crate) fn exponent(self) -> Word<'a> {
        self.bits.slice(self.format.fraction_bits(), self.format.exponent_bits())
    }

    pub(crate) fn fraction(self) -> Word<'a> {
        self.bits.slice(0, self.format.fraction_bits())
    }

    pub(crate) fn with_sign(self, sign: Word<'a>) -> Self {
        self.with(Word::concat([self.magnitude(), sign]))
    }

    pub(crate) fn neg(self) -> Self {
        self.with_sign(!self.sign())
    }

    pub(crate) fn abs(self) -> Self {
        self.with_sign(self.bits.number(1, 0))
    }

    /// Whether the magnitude is less than that of the constant with these bits.
    pub(crate) fn is_below(self, bits: u128) -> Word<'a> {
        let magnitude = self.number().magnitude();
        magnitude.ult(magnitude.like(bits))
    }

    pub(crate) fn is_nan(self) -> Word<'a> {
        !self.is_below(self.format.infinity() + 1)
    }

    pub(crate) fn is_signalling(self) -> Word<'a> {
        self.is_nan() & !self.bits.bit(self.format.fraction_bits() - 1)
    }

    pub(crate) fn is_finite(self) -> Word<'a> {
        self.is_below(self.format.infinity())
    }

    pub(crate) fn is_infinite(self) -> Word<'a> {
        let magnitude = self.number().magnitude();
        magnitude.eq(magnitude.like(self.format.infinity()))
    }

    pub(crate) fn is_zero(self) -> Word<'a> {
        self.number().magnitude().is(0)
    }

    pub(crate) fn is_denormal(self) -> Word<'a> {
        self.number().exponent().is(0) & !self.is_zero()
    }

    /// One of ten bits is set, in the order of `llvm.is.fpclass`: signalling NaN, quiet NaN, then from -inf to inf.
    pub(crate) fn class(self) -> [Word<'a>; 10] {
        let is_normal = self.is_finite() & self.number().exponent().any();
        let kinds = [self.is_zero(), self.is_denormal(), is_normal, self.is_infinite()];
        let sign = self.number().sign();
        std::array::from_fn(|bit| match bit {
            0 => self.is_signalling(),
            1 => self.is_nan() & !self.is_signalling(),
            2..6 => kinds[5 - bit] & sign,
            _ => kinds[bit - 6] & !sign,
        })
    }

    /// Whether its class is among the low ten bits of `mask`.
    pub(crate) fn has_class(self, mask: Word<'a>) -> Word<'a> {
        self.class().into_iter().zip(0..).fold(mask.number(1, 0), |any, (is, bit)| any | is & mask.bit(bit))
    }

    /// The order of numbers in which -0 comes before +0. It means nothing of a NaN.
    pub(crate) fn precedes(self, other: Self) -> Word<'a> {
        let key = |x: Self| Word::concat([x.magnitude() ^ x.sign().repeat(x.format.bits() - 1), !x.sign()]);
        key(self.number()).ult(key(other.number()))
    }

    /// No denormal is flushed here; [`Fpu::compare`] does that first.
    pub(crate) fn compare(self, pred: FloatPred, other: Self) -> Word<'a> {
        let (is_unordered, are_zeros) = (self.is_nan() | other.is_nan(), self.is_zero() & other.is_zero());
        // The first eight are false of NaNs, and the rest are their opposites.
        let is_opposite = pred as usize >= FloatPred::Uno as usize;
        let less = |a: Self, b: Self| a.precedes(b) & !are_zeros;
        let equal = || self.number().bits.eq(other.number().bits) | are_zeros;
        let holds = match if is_opposite { pred.inverse() } else { pred } {
            FloatPred::Oeq => equal(),
            FloatPred::One => !equal(),
            FloatPred::Olt => less(self, other),
            FloatPred::Oge => !less(self, other),
            FloatPred::Ogt => less(other, self),
            FloatPred::Ole => !less(other, self),
            constant => is_unordered.like((constant == FloatPred::Ord).into()),
        } & !is_unordered;
        if is_opposite { !holds } else { holds }
    }

    /// A zero in place of a denormal, if `is_on`. The zero has its sign if `keeps_sign`.
    pub(crate) fn flushed(self, is_on: Word<'a>, keeps_sign: Word<'a>) -> Self {
        Float::select(is_on & self.is_denormal(), self.like(0).with_sign(self.sign() & keeps_sign), self)
    }

    /// Whether an integer of `width` bits, at most 128, holds what is left when the fraction is dropped.
    pub(crate) fn fits(self, width: u32, signed: bool) -> Word<'a> {
        // The largest magnitude that fits is at most `most` and a fraction. No float has all of 128 bits set.
        let is_at_most = |most: u128| {
            let up =
                FloatPrim { rounding: Rounding::Up, ..FloatPrim::new(FloatOp::FromInt { signed: false }, self.format) };
            self.is_below(up.value(&[(most.saturating_add(1), 128)]))
        };
        let most = u128::MAX >> (128 - width) >> u32::from(signed);
        self.number().sign().select(is_at_most(if signed { most + 1 } else { 0 }), is_at_most(most))
    }

    /// Drops the fraction and clamps to the range of `width` bits, at most 128. A NaN gives 0.
    pub(crate) fn to_integer(self, width: u32, signed: bool) -> Word<'a> {
        Word::float(FloatPrim::new(FloatOp::ToInt { signed, width: width as u8 }, self.format), &[self.number().bits])
    }

    /// A finite number that is not zero, as one whose magnitude is from a half up to 1, and the power of two, of 32
    /// bits, that scales that.
    pub(crate) fn split(self) -> (Self, Word<'a>) {
        let (x, format) = (self.number(), self.format);
        let (fraction, is_denormal) = (x.fraction(), x.exponent().is(0));
        let zeros = fraction.leading_zeros(fraction.number(32, 0));
        let fraction = is_denormal.select(fraction << zeros.zext(fraction.width()) << 1, fraction);
        let half = x.exponent().like((format.bias() - 1).into());
        (
            x.with(Word::concat([fraction, half, x.sign()])),
            is_denormal.select(-zeros, x.exponent().zext(32)) - half.zext(32),
        )
    }
}
