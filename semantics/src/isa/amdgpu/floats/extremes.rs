//! Minima, maxima, medians and the clamp.

use mirtv_ir::FloatPred;

use super::FloatUnit;
use crate::float::{Extreme, Float, Flushing, Fpu, Nans};

/// Before gfx9 these flush no denormal.
fn fpu(unit: &FloatUnit) -> Fpu {
    let fpu = Fpu { quiets: true, ..unit.fpu };
    if unit.step.float_modes().flushes_in_extremes() { fpu } else { fpu.flushing(Flushing::Never) }
}

/// One NaN is ignored, unless it signals in IEEE mode. gfx12 ignores that too.
fn of_numbers<'a>(unit: &mut FloatUnit<'_, '_, 'a>, extreme: Extreme, operands: [Float<'a>; 2]) -> Float<'a> {
    let heeds_signals = unit.gpu.generation < 12 && unit.step.float_modes().is_ieee();
    let nans = if heeds_signals { Nans::SpreadIfSignalling } else { Nans::AreIgnored };
    fpu(unit).extreme(unit.step, extreme, nans, operands)
}

pub(crate) fn min<'a>(unit: &mut FloatUnit<'_, '_, 'a>, operands: [Float<'a>; 2]) -> Float<'a> {
    of_numbers(unit, Extreme::Min, operands)
}

pub(crate) fn max<'a>(unit: &mut FloatUnit<'_, '_, 'a>, operands: [Float<'a>; 2]) -> Float<'a> {
    of_numbers(unit, Extreme::Max, operands)
}

pub(crate) fn minimum<'a>(unit: &mut FloatUnit<'_, '_, 'a>, operands: [Float<'a>; 2]) -> Float<'a> {
    fpu(unit).extreme(unit.step, Extreme::Min, Nans::Spread, operands)
}

pub(crate) fn maximum<'a>(unit: &mut FloatUnit<'_, '_, 'a>, operands: [Float<'a>; 2]) -> Float<'a> {
    fpu(unit).extreme(unit.step, Extreme::Max, Nans::Spread, operands)
}

type OfTwo = for<'a> fn(&mut FloatUnit<'_, '_, 'a>, [Float<'a>; 2]) -> Float<'a>;

/// `outer(inner(a, b), c)`.
pub(crate) fn nested<'a>(
    unit: &mut FloatUnit<'_, '_, 'a>,
    inner: OfTwo,
    outer: OfTwo,
    [a, b, c]: [Float<'a>; 3],
) -> Float<'a> {
    let of_two = inner(unit, [a, b]);
    outer(unit, [of_two, c])
}

/// With a NaN it is the minimum. Otherwise it is the larger of those that are left without the first largest.
pub(crate) fn median<'a>(unit: &mut FloatUnit<'_, '_, 'a>, operands: [Float<'a>; 3]) -> Float<'a> {
    let least = nested(unit, min, min, operands);
    let [a, b, c] = operands.map(|x| fpu(unit).operand(unit.step, x.number()));
    let larger = |x: Float<'a>, y: Float<'a>| Float::select(x.precedes(y), y, x);
    let largest = larger(larger(a, b), c);
    let unless_largest = |x: Float<'a>, others, rest| Float::select(x.compare(FloatPred::Oeq, largest), others, rest);
    let middle = unless_largest(a, larger(b, c), unless_largest(b, larger(a, c), larger(a, b)));
    let has_nan = a.is_nan() | b.is_nan() | c.is_nan();
    // AMD's pseudocode takes a -0 for the largest beside a +0, and then gives the +0. CLRX gives the -0.
    let is_disputed = !has_nan & middle.bits.is(0) & (a.sign() & b.sign() | c.sign() & (a.sign() | b.sign()));
    let what = "the median of -0 and +0, on which the references differ";
    let is_negated = unit.follows_other(what, is_disputed, &operands);
    Float::select(has_nan, least, Float::select(is_negated, middle.neg(), middle))
}

/// `a < b ? a : b`.
pub(crate) fn min_legacy<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [a, b]: [Float<'a>; 2]) -> Float<'a> {
    Float::select(unit.fpu.compare(unit.step, a, FloatPred::Olt, b), a, b)
}

/// `a > b ? a : b`. No reference says which of two zeros it gives.
pub(crate) fn max_legacy<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [a, b]: [Float<'a>; 2]) -> Float<'a> {
    let [x, y] = [a, b].map(|x| unit.fpu.operand(unit.step, x.number()));
    let is_tie = x.is_zero() & y.is_zero() & a.number().bits.ne(b.number().bits);
    let takes_first = unit.follows_other("a legacy maximum of two zeros, which no reference settles", is_tie, &[a, b]);
    Float::select(x.compare(FloatPred::Ogt, y) | takes_first, a, b)
}

/// The output modifier, which limits a result to the range from +0 to 1.
pub(crate) fn clamped<'a>(unit: &FloatUnit<'_, '_, 'a>, x: Float<'a>) -> Float<'a> {
    let (number, zero, one) = (x.number(), x.like(0), x.constant(1.0));
    let limited = Float::select(number.sign(), zero, Float::select(x.is_below(x.format.nearest(1.0)), number, one));
    Float::select(x.is_nan(), if unit.step.float_modes().clamps_nans() { zero } else { x }, limited)
}

/// `G_AMDGPU_CLAMP`, which is selected to a maximum of the operand with itself, under the modifier.
pub(crate) fn clamp<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [x]: [Float<'a>; 1]) -> Float<'a> {
    let x = max(unit, [x, x]);
    clamped(unit, x)
}
