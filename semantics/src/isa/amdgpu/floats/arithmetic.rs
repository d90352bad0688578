//! The operations whose results are exact, or correctly rounded.

use mirtv_ir::FloatFormat::{self, Half, Single};

use super::FloatUnit;
use crate::Word;
use crate::float::{Float, Flushing, Fpu, NanMaker, Question, Rounding};
use crate::isa::operations::UNSIGNED;

pub(crate) fn add<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [a, b]: [Float<'a>; 2]) -> Float<'a> {
    unit.fpu.add(unit.step, a, b)
}

pub(crate) fn sub<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [a, b]: [Float<'a>; 2]) -> Float<'a> {
    unit.fpu.add(unit.step, a, b.neg())
}

pub(crate) fn mul<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [a, b]: [Float<'a>; 2]) -> Float<'a> {
    unit.fpu.mul(unit.step, a, b)
}

pub(crate) fn fma<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [a, b, c]: [Float<'a>; 3]) -> Float<'a> {
    unit.fpu.fma(unit.step, a, b, c)
}

pub(crate) fn scale<'a>(unit: &mut FloatUnit<'_, '_, 'a>, x: Float<'a>, power: Word<'a>) -> Float<'a> {
    unit.fpu.scale(unit.step, x, power)
}

/// Rounds twice, and knows no denormals, whatever the mode.
pub(crate) fn mad<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [a, b, c]: [Float<'a>; 3]) -> Float<'a> {
    unit.fpu.flushing(Flushing::Always).mad(unit.step, a, b, c)
}

pub(crate) fn mul_legacy<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [a, b]: [Float<'a>; 2]) -> Float<'a> {
    let is_zero = has_zero_factor(unit, unit.fpu, [a, b]);
    Float::select(is_zero, a.like(0), unit.fpu.mul(unit.step, a, b))
}

pub(crate) fn fma_legacy<'a>(unit: &mut FloatUnit<'_, '_, 'a>, operands: [Float<'a>; 3]) -> Float<'a> {
    let [a, b, c] = legacy_operands(unit, unit.fpu, operands);
    unit.fpu.fma(unit.step, a, b, c)
}

pub(crate) fn mad_legacy<'a>(unit: &mut FloatUnit<'_, '_, 'a>, operands: [Float<'a>; 3]) -> Float<'a> {
    let operands = legacy_operands(unit, unit.fpu.flushing(Flushing::Always), operands);
    mad(unit, operands)
}

/// By the rule of Direct3D 9, zero times anything is +0.
fn has_zero_factor<'a>(unit: &mut FloatUnit<'_, '_, 'a>, fpu: Fpu, factors: [Float<'a>; 2]) -> Word<'a> {
    let [a, b] = factors.map(|x| fpu.operand(unit.step, x.number()).is_zero());
    a | b
}

/// LLVM adds the +0, and AMD's pseudocode gives the addend as it is.
fn legacy_operands<'a>(unit: &mut FloatUnit<'_, '_, 'a>, fpu: Fpu, [a, b, c]: [Float<'a>; 3]) -> [Float<'a>; 3] {
    let is_zero = has_zero_factor(unit, fpu, [a, b]);
    let is_disputed = is_zero & c.is_zero() & c.number().sign();
    let what = "a legacy product of zero plus -0, on which the references differ";
    let sign = unit.follows_other(what, is_disputed, &[a, b]);
    [Float::select(is_zero, a.like(0).with_sign(sign), a), Float::select(is_zero, a.like(0), b), c]
}

/// What lies above the floor, but less than 1. On gfx6, where LLVM calls it faulty, it may be rounded up to 1.
pub(crate) fn fract<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [x]: [Float<'a>; 1]) -> Float<'a> {
    let flushed = unit.fpu.operand(unit.step, x.number());
    let exact = unit.fpu.flushing(Flushing::Never);
    let floor = exact.round_to_integral(unit.step, flushed, Rounding::Down);
    let rest = exact.add(unit.step, flushed, floor.neg()).number();
    let one = x.format.nearest(1.0);
    let mut is_too_large = rest.bits.eq(rest.bits.like(one));
    if unit.gpu.generation == 6 {
        let usual = unit.step.machines_answer(Question::Result, 1, &[x.number()]);
        is_too_large = is_too_large & !unit.step.open(is_too_large, usual);
    }
    let rest = Float::select(is_too_large, x.like(one - 1), rest);
    with_nan(unit, rest, !x.is_finite(), x)
}

/// The fraction of `frexp`. gfx6 makes a NaN of an infinity.
pub(crate) fn mantissa<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [x]: [Float<'a>; 1]) -> Float<'a> {
    let flushed = unit.fpu.operand(unit.step, x.number());
    let fraction = Float::select(x.is_finite() & !flushed.is_zero(), flushed.split().0, flushed);
    with_nan(unit, fraction, if unit.gpu.generation == 6 { !x.is_finite() } else { x.is_nan() }, x)
}

/// The exponent of `frexp`, in 32 bits. That of an infinity or a NaN is 0, but -1 on gfx6.
pub(crate) fn exponent<'a>(unit: &mut FloatUnit<'_, '_, 'a>, [x]: [Float<'a>; 1]) -> Word<'a> {
    let x = unit.fpu.operand(unit.step, x.number());
    let (_, exponent) = x.split();
    let special = if unit.gpu.generation == 6 { exponent.ones() } else { exponent.like(0) };
    x.is_finite().select(x.is_zero().select(exponent.like(0), exponent), special)
}

fn with_nan<'a>(
    unit: &mut FloatUnit<'_, '_, 'a>,
    number: Float<'a>,
    is_nan: Word<'a>,
    operand: Float<'a>,
) -> Float<'a> {
    let number = Float::select(is_nan, number.like(number.format.quiet_nan()), number);
    unit.fpu.result(unit.step, number, NanMaker::Other, &[operand])
}

pub(crate) fn convert<'a>(unit: &mut FloatUnit<'_, '_, 'a>, x: Float<'a>, to: FloatFormat) -> Float<'a> {
    unit.fpu.convert(unit.step, x, to)
}

pub(crate) fn half_towards_zero<'a>(unit: &mut FloatUnit<'_, '_, 'a>, x: Float<'a>) -> Word<'a> {
    unit.fpu.rounding(Rounding::TowardZero).convert(unit.step, x, Half).bits
}

pub(crate) fn of_byte<'a>(unit: &mut FloatUnit<'_, '_, 'a>, byte: Word<'a>) -> Float<'a> {
    unit.fpu.rounding(Rounding::NearestEven).of_integer(unit.step, byte, UNSIGNED, Single)
}

/// AMD's pseudocode has `V_PACK_B32_F16` only move bits. LLVM selects it as if it might flush and quiet them.
pub(crate) fn packed_half<'a>(unit: &mut FloatUnit<'_, '_, 'a>, x: Float<'a>) -> Word<'a> {
    let quiet = if unit.step.float_modes().is_ieee() { x.bits | x.bits.like(Half.quiet_bit()) } else { x.bits };
    let canonical = x.is_nan().select(quiet, unit.fpu.operand(unit.step, x.number()).bits);
    let what = "a denormal or a signalling NaN in V_PACK_B32_F16, on which the references differ";
    unit.follows_other(what, canonical.ne(x.bits), &[x]).select(canonical, x.bits)
}
