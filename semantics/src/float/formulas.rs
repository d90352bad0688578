//! Conversions, roundings and scalings as formulas on bits.
//!
//! They need shifts and no multiplier, and a solver is much quicker with them in this form than with its own floats.

use mirtv_ir::FloatFormat;

use super::{Float, FloatOp, FloatPrim, Rounding};
use crate::Word;

/// The width of an exponent that is being worked on. It holds that of any float, scaled past any other.
const EXPONENT: u32 = 18;

/// A word that equals `prim` of `args`, with no operation on floats in it. `None` for real arithmetic.
pub fn as_formula<'a>(prim: FloatPrim, args: &[Word<'a>]) -> Option<Word<'a>> {
    let x = |index: usize| Float::new(prim.from, args[index]);
    let power_of = |index: usize| power_of_two(x(index));
    Some(match prim.op {
        FloatOp::Convert if prim.to.exponent_bits() <= prim.from.exponent_bits() => {
            unless_special(x(0), Exact::of(x(0)).rounded(prim.to, prim.rounding))
        }
        FloatOp::Convert => unless_special(x(0), Exact::of(x(0)).normalized().rounded(prim.to, prim.rounding)),
        FloatOp::FromInt { signed } => {
            Exact::of_integer(args[0], signed).normalized().rounded(prim.to, prim.rounding).bits
        }
        FloatOp::Scale => scaled(x(0), args[1].saturate(EXPONENT - 1, true).sext(EXPONENT), prim.rounding),
        FloatOp::Mul => {
            let (index, power) = [0, 1].into_iter().find_map(|index| Some((index, power_of(index)?)))?;
            let other = x(1 - index);
            scaled(other.with_sign(other.sign() ^ x(index).sign()), power, prim.rounding)
        }
        FloatOp::Div => scaled(x(0).with_sign(x(0).sign() ^ x(1).sign()), -power_of(1)?, prim.rounding),
        FloatOp::RoundToIntegral => unless_special(x(0), integral(x(0), prim.rounding)),
        FloatOp::ToInt { signed, width } => to_integer(x(0), width.into(), signed),
        _ => return None,
    })
}

/// A finite number: `digits`, whose top bit has the weight 2 to the `power`.
#[derive(Clone, Copy)]
struct Exact<'a> {
    sign: Word<'a>,
    digits: Word<'a>,
    power: Word<'a>,
}

impl<'a> Exact<'a> {
    fn of(x: Float<'a>) -> Self {
        let (field, is_normal) = (x.exponent().zext(EXPONENT), x.exponent().any());
        let power = is_normal.select(field, field.like(1)) - field.like(x.format.bias().into());
        Exact { sign: x.sign(), digits: Word::concat([x.fraction(), is_normal]), power }
    }

    fn of_integer(integer: Word<'a>, signed: bool) -> Self {
        let (sign, digits) = if signed { (integer.sign(), integer.abs()) } else { (integer.number(1, 0), integer) };
        Exact { sign, digits, power: integer.number(EXPONENT, (integer.width() - 1).into()) }
    }

    /// With the top digit set, unless it is zero.
    fn normalized(self) -> Self {
        let (mut digits, width) = (self.digits, self.digits.width());
        let mut shifted_by = Vec::new();
        for step in (0..=(width - 1).ilog2()).rev().map(|bit| 1 << bit) {
            let has_room = digits.slice(width - step, step).is(0);
            digits = has_room.select(digits << step, digits);
            shifted_by.insert(0, has_room);
        }
        Exact { digits, power: self.power - Word::concat(shifted_by).zext(EXPONENT), ..self }
    }

    /// The top digit is set, unless the number is zero or too small for a normal float of `format`.
    fn rounded(self, format: FloatFormat, rounding: Rounding) -> Float<'a> {
        let (precision, one) = (format.fraction_bits() + 1, self.power.like(1));
        let field = self.power + one.like(format.bias().into());
        let is_denormal = field.slt(one);
        // With so many zeros below them, no digit is shifted out.
        let digits = Word::concat([one.number(precision + 1, 0), self.digits]);
        let shift = is_denormal.select((one - field).min(one.like((precision + 1).into()), false), one.like(0));
        let (digits, dropped) = (digits >> shift.zext(8).zext(digits.width()), self.digits.width() + 1);
        let kept = digits.slice(dropped, precision);
        let goes_up =
            goes_up(rounding, self.sign, kept.bit(0), digits.bit(dropped - 1), digits.slice(0, dropped - 1).any());
        let field_kept = kept.sign().select(field, one.like(0)).zext(format.exponent_bits());
        let magnitude = Word::concat([kept.slice(0, precision - 1), field_kept]) + goes_up.zext(format.bits() - 1);
        let is_too_large = self.digits.any() & one.like((2 * format.bias()).into()).slt(field);
        let yes = self.sign.like(1);
        let largest = magnitude.like(format.infinity() - 1)
            + self::goes_up(rounding, self.sign, yes, yes, yes).zext(magnitude.width());
        Float::new(format, Word::concat([is_too_large.select(largest, magnitude), self.sign]))
    }
}

/// Whether a magnitude is rounded up, given its last kept bit, its first dropped one, and whether any later one is set.
fn goes_up<'a>(rounding: Rounding, sign: Word<'a>, is_odd: Word<'a>, half: Word<'a>, more: Word<'a>) -> Word<'a> {
    match rounding {
        Rounding::NearestEven => half & (more | is_odd),
        Rounding::NearestAway => half,
        Rounding::Up => !sign & (half | more),
        Rounding::Down => sign & (half | more),
        Rounding::TowardZero => sign.like(0),
    }
}

/// `result`, unless `x` is an infinity, which stays one, or a NaN.
fn unless_special<'a>(x: Float<'a>, result: Float<'a>) -> Word<'a> {
    let infinity = result.like(result.format.infinity()).with_sign(x.sign());
    let special = Float::select(x.is_nan(), result.like(result.format.quiet_nan()), infinity);
    Float::select(x.is_finite(), result, special).bits
}

/// `n`, if the magnitude of `x` is the normal constant 2 to the `n`.
fn power_of_two(x: Float<'_>) -> Option<Word<'_>> {
    x.bits.known()?;
    (x.fraction().is(0) & x.is_finite() & x.exponent().any()).is_known_ones().then(|| Exact::of(x).power)
}

fn scaled<'a>(x: Float<'a>, power: Word<'a>, rounding: Rounding) -> Word<'a> {
    if power.is_known_zero() {
        return unless_special(x, x);
    }
    let exact = Exact::of(x).normalized();
    unless_special(x, Exact { power: exact.power + power, ..exact }.rounded(x.format, rounding))
}

fn integral(x: Float<'_>, rounding: Rounding) -> Float<'_> {
    let (magnitude, power) = (x.magnitude(), Exact::of(x).power);
    let [half, one] = [0.5, 1.0].map(|value| x.constant(value).magnitude());
    let is_inexact = magnitude.any() & magnitude.ne(half);
    let small_goes_up = goes_up(rounding, x.sign(), x.sign().like(0), !magnitude.ult(half), is_inexact);
    // From 1 up, these are the bits below the point. A carry out of the fraction raises the exponent, as it should.
    let shift = power.min(power.like(x.format.fraction_bits().into()), false).zext(8);
    let below = x.fraction().ones().zext(magnitude.width()) >> shift.zext(magnitude.width());
    let (unit, rest) = (below + below.like(1), below >> 1);
    let [is_odd, has_half, has_more] = [unit, below ^ rest, rest].map(|bits| (magnitude & bits).any());
    let kept = magnitude & !below;
    let large = goes_up(rounding, x.sign(), is_odd, has_half, has_more).select(kept + unit, kept);
    x.with(Word::concat([power.sign().select(small_goes_up.select(one, one.like(0)), large), x.sign()]))
}

fn to_integer(x: Float<'_>, width: u32, signed: bool) -> Word<'_> {
    let Exact { sign, digits, power } = Exact::of(x);
    // Where the result fits, the power is below 128.
    let wide = width + digits.width() - 1;
    let whole = (digits.zext(wide) << power.zext(7).zext(wide)).slice(digits.width() - 1, width);
    let magnitude = power.sign().select(whole.like(0), whole);
    let least = if signed { whole.signed_min() } else { whole.like(0) };
    let clamped = x.fits(width, signed).select(sign.select(-magnitude, magnitude), sign.select(least, !least));
    x.is_nan().select(whole.like(0), clamped)
}
