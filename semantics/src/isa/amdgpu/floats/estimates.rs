//! The operations of which the references give no exact result. Each is an uninterpreted function.

use super::FloatUnit;
use crate::Word;
use crate::float::{Float, Flushing, Fpu, Inexact, NanMaker};

pub(crate) fn estimate<'a>(unit: &mut FloatUnit<'_, '_, 'a>, function: Inexact, operands: &[Float<'a>]) -> Float<'a> {
    unit.fpu.inexact(unit.step, function, operands, &[])
}

/// It is known to be odd, and LLVM moves negations across it.
pub(crate) fn reciprocal<'a>(unit: &mut FloatUnit<'_, '_, 'a>, function: Inexact, x: Float<'a>) -> Float<'a> {
    let of_magnitude = estimate(unit, function, &[x.abs()]).number();
    let number = of_magnitude.with_sign(of_magnitude.sign() ^ x.number().sign());
    let number = Float::select(x.is_nan(), x, number).canonical();
    unit.fpu.flushing(Flushing::Never).result(unit.step, number, NanMaker::Other, &[x])
}

/// The steps of a division take denormals in any mode.
pub(crate) fn division_step<'a>(
    unit: &mut FloatUnit<'_, '_, 'a>,
    function: Inexact,
    operands: [Float<'a>; 3],
    integers: &[Word<'a>],
) -> Float<'a> {
    Fpu { inputs: Flushing::Never, ..unit.fpu }.inexact(unit.step, function, &operands, integers)
}

/// Of a value, the denominator and the numerator: the value scaled, and whether the quotient must be scaled back.
pub(crate) fn division_scale<'a>(unit: &mut FloatUnit<'_, '_, 'a>, operands: [Float<'a>; 3]) -> (Float<'a>, Word<'a>) {
    let exact = unit.fpu.flushing(Flushing::Never);
    let flag = exact.inexact(unit.step, Inexact::DivIsScaled, &operands, &[]);
    (division_step(unit, Inexact::DivScale, operands, &[]), !flag.is_zero())
}

/// A float from -1 or from 0 up to 1, spread over the range of 16 bits. No reference says how that is rounded.
pub(crate) fn normalized<'a>(unit: &mut FloatUnit<'_, '_, 'a>, x: Float<'a>, signed: bool) -> Word<'a> {
    estimate(unit, if signed { Inexact::SignedNorm } else { Inexact::UnsignedNorm }, &[x]).to_integer(16, signed)
}

pub(crate) fn trig_preop<'a>(unit: &mut FloatUnit<'_, '_, 'a>, x: Float<'a>, segment: Word<'a>) -> Float<'a> {
    unit.fpu.inexact(unit.step, Inexact::TrigPreop, &[x], &[segment])
}
