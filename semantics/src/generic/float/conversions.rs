//! Conversions between formats, and to and from integers.

use mirtv_ir::Op;

use super::format_of;
use crate::float::{Fpu, Question, Rounding};
use crate::machine::Step;
use crate::{Result, unsupported};

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    use Op::*;
    Some(match op {
        FpExt | FpTrunc => convert(step, Fpu::GENERIC),
        FpTruncRound => stated_rounding(step).and_then(|rounding| convert(step, Fpu::GENERIC.rounding(rounding))),
        SiToFp | UiToFp => from_integer(step, op.is_signed()),
        FpToSi | FpToUi | FpToSiSat | FpToUiSat => {
            to_integer(step, op.is_signed(), matches!(op, FpToSiSat | FpToUiSat))
        }
        LRound | LlRound => to_nearest_integer(step, Rounding::NearestAway),
        LRint | LlRint => to_nearest_integer(step, Rounding::NearestEven),
        _ => return None,
    })
}

fn convert(step: &mut Step, fpu: Fpu) -> Result<()> {
    let to = format_of(step.result_type(0)?)?;
    step.compute_float(|step, [x]| fpu.convert(step, x, to))
}

/// By the numbers of LLVM's `RoundingMode`.
fn stated_rounding(step: &Step) -> Result<Rounding> {
    Ok(match step.imm(1)? {
        0 => Rounding::TowardZero,
        1 => Rounding::NearestEven,
        2 => Rounding::Up,
        3 => Rounding::Down,
        4 => Rounding::NearestAway,
        _ => return Err(step.odd_operand(1, "is no fixed direction of rounding")),
    })
}

fn check_width(width: u32) -> Result<u32> {
    if width <= 128 { Ok(width) } else { unsupported("an integer of more than 128 bits") }
}

pub(crate) fn from_integer(step: &mut Step, signed: bool) -> Result<()> {
    let to = format_of(step.result_type(0)?)?;
    check_width(step.arg_type(0)?.element_bits())?;
    step.compute(|step, [integer]| {
        if !signed {
            step.promise(mirtv_ir::Flags::NNEG, || integer.sign());
        }
        let result = Fpu::GENERIC.of_integer(step, integer, signed, to);
        step.float_result(result)
    })
}

fn to_integer(step: &mut Step, signed: bool, saturates: bool) -> Result<()> {
    let width = check_width(step.result_bits())?;
    step.compute_from_floats(|step, [x]| {
        if !saturates {
            step.poison_if(!x.fits(width, signed));
        }
        Ok(x.to_integer(width, signed))
    })
}

/// Out of range, the result is not specified.
fn to_nearest_integer(step: &mut Step, rounding: Rounding) -> Result<()> {
    let width = check_width(step.result_bits())?;
    step.compute_from_floats(|step, [x]| {
        let integral = Fpu::GENERIC.round_to_integral(step, x, rounding).number();
        let fits = integral.fits(width, true);
        let usual = step.machines_answer(Question::Result, width, &[integral]);
        Ok(fits.select(integral.to_integer(width, true), step.open(!fits, usual)))
    })
}
