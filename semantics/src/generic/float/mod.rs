//! Generic opcodes on floats.

mod contraction;
mod conversions;
mod flags;
mod reductions;

pub(crate) use conversions::from_integer;
pub(crate) use flags::format_of;
use mirtv_ir::{FloatFormat, Op, Operand};

use super::lanewise::single;
use crate::float::{Extreme, Float, Flushing, Fpu, Inexact, NanMaker, Nans, Question, Rounding, is_constrained};
use crate::machine::Step;
use crate::{Result, Side, Value, Word, unsupported};

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    use Op::*;
    let fpu = if is_constrained(op) { Fpu::CONSTRAINED } else { Fpu::GENERIC };
    Some(match op {
        FConstant => single(step, constant),
        FNeg => step.compute_exact_float(|_, [x]| x.neg()),
        FAbs => step.compute_exact_float(|_, [x]| x.abs()),
        FCopySign => copy_sign(step),
        FCanonicalize => step.compute_exact_float(|step, [x]| {
            Fpu { quiets: true, ..fpu.flushing(Flushing::ByMode) }.canonicalize(step, x)
        }),
        FAdd | FSub => contraction::sum(step, op == FSub),
        StrictFAdd => step.compute_float(|step, [a, b]| fpu.add(step, a, b)),
        StrictFSub => step.compute_float(|step, [a, b]| fpu.add(step, a, b.neg())),
        FMul | StrictFMul => step.compute_float(|step, [a, b]| fpu.mul(step, a, b)),
        FDiv | StrictFDiv => step.compute_float(|step, [a, b]| {
            let b = step.zero_of_either_sign(b);
            fpu.div(step, a, b)
        }),
        FRem | StrictFRem => step.compute_float(|step, [a, b]| fpu.rem(step, a, b)),
        Fma | StrictFma => step.compute_float(|step, [a, b, c]| fpu.fma(step, a, b, c)),
        FMad => step.compute_float(contraction::multiply_add),
        FSqrt | StrictFSqrt => step.compute_float(|step, [x]| fpu.sqrt(step, x)),
        FLdexp | StrictFLdexp => with_integer(step, |step, x, power| fpu.scale(step, x, power)),
        FFrexp => split_exponent(step),
        FModf => two_floats(step, split_fraction),
        FCmp => compare(step),
        IsFpClass => is_of_class(step),
        FMinNum | FMinNumIeee | FMinimum | FMinimumNum => step.compute_exact_float(|step, xs| extreme(step, op, xs)),
        FMaxNum | FMaxNumIeee | FMaximum | FMaximumNum => step.compute_exact_float(|step, xs| extreme(step, op, xs)),
        FCeil => integral(step, Rounding::Up),
        FFloor => integral(step, Rounding::Down),
        IntrinsicTrunc => integral(step, Rounding::TowardZero),
        IntrinsicRound => integral(step, Rounding::NearestAway),
        FRint | FNearbyInt | IntrinsicRoundEven => integral(step, Rounding::NearestEven),
        FPow => step.compute_float(|step, xs: [_; 2]| library(step, Inexact::Pow, &xs, &[])),
        FAtan2 => step.compute_float(|step, xs: [_; 2]| library(step, Inexact::Atan2, &xs, &[])),
        FPowI => match step.arg_type(1).map(|ty| ty.element_bits()) {
            Ok(..=64) => with_integer(step, |step, x, power| library(step, Inexact::PowI, &[x], &[power.sext(64)])),
            _ => unsupported("an exponent of more than 64 bits"),
        },
        FSinCos => two_floats(step, |step, x| [Inexact::Sin, Inexact::Cos].map(|it| library(step, it, &[x], &[]))),
        _ => match unary_function(op) {
            Some(function) => step.compute_float(|step, [x]| library(step, function, &[x], &[])),
            None => return conversions::execute(step, op).or_else(|| reductions::execute(step, op)),
        },
    })
}

fn unary_function(op: Op) -> Option<Inexact> {
    Some(match op {
        Op::FExp => Inexact::Exp,
        Op::FExp2 => Inexact::Exp2,
        Op::FExp10 => Inexact::Exp10,
        Op::FLog => Inexact::Log,
        Op::FLog2 => Inexact::Log2,
        Op::FLog10 => Inexact::Log10,
        Op::FSin => Inexact::Sin,
        Op::FCos => Inexact::Cos,
        Op::FTan => Inexact::Tan,
        Op::FAsin => Inexact::Asin,
        Op::FAcos => Inexact::Acos,
        Op::FAtan => Inexact::Atan,
        Op::FSinh => Inexact::Sinh,
        Op::FCosh => Inexact::Cosh,
        Op::FTanh => Inexact::Tanh,
        _ => return None,
    })
}

impl<'m, 'a> Step<'m, 'a> {
    /// The format of the register operand at `index`, where other operands are not counted.
    pub(crate) fn operand_format(&self, index: usize) -> Result<FloatFormat> {
        let Some(reg) = self.inst.explicit().iter().filter_map(Operand::reg).nth(index) else {
            return unsupported("an operand is missing");
        };
        format_of(self.shape(reg)?)
    }

    /// The one format of the first `count` register operands.
    fn common_format(&self, count: usize) -> Result<FloatFormat> {
        let format = self.operand_format(0)?;
        let mut others = (1..count).map(|index| self.operand_format(index));
        if others.all(|other| other == Ok(format)) { Ok(format) } else { unsupported("floats of several formats") }
    }

    /// [`Step::compute`] on `N` floats of one format, with the fast-math flags on them.
    pub(crate) fn compute_from_floats<const N: usize>(
        &mut self,
        lane: impl Fn(&mut Self, [Float<'a>; N]) -> Result<Word<'a>>,
    ) -> Result<()> {
        let format = self.common_format(N)?;
        self.lanewise(|step, values: [Value; N]| {
            let operands = values.map(|value| step.float_operand(value, format));
            Ok([lane(step, operands)?.into()])
        })
    }

    /// The same for a result that is a float too. See [`Step::float_result`].
    pub(crate) fn compute_float<const N: usize>(
        &mut self,
        lane: impl Fn(&mut Self, [Float<'a>; N]) -> Float<'a>,
    ) -> Result<()> {
        self.compute_from_floats(|step, operands| {
            let result = lane(step, operands);
            step.check_format(0, result).map(|()| step.float_result(result))
        })
    }

    /// See [`Step::exact_float_result`].
    pub(crate) fn compute_exact_float<const N: usize>(
        &mut self,
        lane: impl Fn(&mut Self, [Float<'a>; N]) -> Float<'a>,
    ) -> Result<()> {
        self.compute_from_floats(|step, operands| {
            let result = lane(step, operands);
            step.check_format(0, result).map(|()| step.exact_float_result(result))
        })
    }

    /// The verifier lets a `bf16` pass for an `s16`.
    fn check_format(&self, result: usize, x: Float) -> Result<()> {
        if format_of(self.result_type(result)?)? == x.format {
            Ok(())
        } else {
            unsupported("floats of several formats")
        }
    }

    /// For an operand whose sign, if it is a zero, decides more than the sign of a zero result.
    pub(crate) fn zero_of_either_sign(&mut self, x: Float<'a>) -> Float<'a> {
        let flags = self.fast_math();
        self.either_zero(flags, x)
    }
}

fn constant<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    let (&Operand::Float { format, bits }, ty) = (step.operand(0)?, step.result_type(0)?) else {
        return Err(step.odd_operand(0, "is no constant of a format that is modelled"));
    };
    if ty.is_vector() || ty.bits() != format.bits() {
        return unsupported("a constant of another width than its result");
    }
    Ok(step.number(format.bits(), bits.get()).into())
}

fn copy_sign(step: &mut Step) -> Result<()> {
    let formats = [step.operand_format(0)?, step.operand_format(1)?];
    step.lanewise(|step, [magnitude, sign]| {
        let (magnitude, sign) = (step.float_operand(magnitude, formats[0]), step.float_operand(sign, formats[1]));
        let sign = step.zero_of_either_sign(sign).sign();
        Ok([step.exact_float_result(magnitude.with_sign(sign)).into()])
    })
}

/// For a float and an integer.
fn with_integer<'m, 'a>(
    step: &mut Step<'m, 'a>,
    lane: impl Fn(&mut Step<'m, 'a>, Float<'a>, Word<'a>) -> Float<'a>,
) -> Result<()> {
    let format = step.operand_format(0)?;
    step.lanewise(|step, [x, integer]| {
        let (x, integer) = (step.float_operand(x, format), step.plain(integer));
        let result = lane(step, x, integer);
        step.check_format(0, result).map(|()| [step.float_result(result).into()])
    })
}

/// For one float and two results of its format.
fn two_floats<'m, 'a>(
    step: &mut Step<'m, 'a>,
    lane: impl Fn(&mut Step<'m, 'a>, Float<'a>) -> [Float<'a>; 2],
) -> Result<()> {
    let format = step.operand_format(0)?;
    step.lanewise(|step, [x]| {
        let x = step.float_operand(x, format);
        let results = lane(step, x);
        (0..2).try_for_each(|index| step.check_format(index, x))?;
        Ok(results.map(|result| step.float_result(result).into()))
    })
}

/// The C library has no functions on 16 bits. LLVM computes them on a float, and that is their meaning here.
fn library<'a>(step: &mut Step<'_, 'a>, function: Inexact, operands: &[Float<'a>], integers: &[Word<'a>]) -> Float<'a> {
    let (fpu, format) = (Fpu::GENERIC, operands[0].format);
    if format.bits() == 16 {
        let wide: Vec<Float> = operands.iter().map(|&x| fpu.convert(step, x, FloatFormat::Single)).collect();
        let result = library(step, function, &wide, integers);
        return fpu.convert(step, result, format);
    }
    let heeds_signs = matches!(function, Inexact::Pow | Inexact::PowI | Inexact::Atan2);
    let operands: Vec<Float> =
        operands.iter().map(|&x| if heeds_signs { step.zero_of_either_sign(x) } else { x }).collect();
    fpu.inexact(step, function, &operands, integers)
}

fn integral(step: &mut Step, rounding: Rounding) -> Result<()> {
    step.compute_float(|step, [x]| Fpu::GENERIC.round_to_integral(step, x, rounding))
}

/// `op` is a minimum or a maximum of two.
fn extreme<'a>(step: &mut Step<'_, 'a>, op: Op, operands: [Float<'a>; 2]) -> Float<'a> {
    use Op::*;
    let extreme =
        if matches!(op, FMinNum | FMinNumIeee | FMinimum | FMinimumNum) { Extreme::Min } else { Extreme::Max };
    let nans = match op {
        FMinimum | FMaximum => Nans::Spread,
        FMinimumNum | FMaximumNum => Nans::AreIgnored,
        FMinNumIeee | FMaxNumIeee if step.float_modes().is_ieee() => Nans::SpreadIfSignalling,
        _ => Nans::ByRelease,
    };
    let flushing = if step.float_modes().flushes_in_extremes() { Flushing::Perhaps } else { Flushing::AgainstHardware };
    Fpu { quiets: nans == Nans::SpreadIfSignalling, ..Fpu::GENERIC.flushing(flushing) }
        .extreme(step, extreme, nans, operands)
}

fn compare(step: &mut Step) -> Result<()> {
    let (&Operand::FloatPred(pred), ty) = (step.operand(0)?, step.result_type(0)?) else {
        return unsupported("this predicate");
    };
    step.compute_from_floats(|step, [a, b]| {
        let holds = Fpu::GENERIC.compare(step, a, pred, b);
        step.boolean(holds, ty.element_bits(), ty.is_vector())
    })
}

/// It flushes nothing, and the function's flags, which are about arithmetic, do not bear on it.
fn is_of_class(step: &mut Step) -> Result<()> {
    let (mask, format, ty) = (step.imm(1)?, step.operand_format(0)?, step.result_type(0)?);
    if !(0..1 << 10).contains(&mask) {
        return Err(step.odd_operand(1, "is no set of classes"));
    }
    step.lanewise(|step, [x]| {
        let x =
            if step.inst.flags.is_empty() { Float::new(format, step.plain(x)) } else { step.float_operand(x, format) };
        let holds = x.has_class(step.number(10, mask as u128));
        Ok([step.boolean(holds, ty.element_bits(), ty.is_vector())?.into()])
    })
}

/// `frexp`. The exponent of an infinity or a NaN is not specified.
fn split_exponent(step: &mut Step) -> Result<()> {
    let (fpu, format, width) = (Fpu::GENERIC, step.operand_format(0)?, step.result_type(1)?.element_bits());
    if width > 128 {
        return unsupported("an exponent of more than 128 bits");
    }
    step.lanewise(|step, [x]| {
        let given = step.float_operand(x, format);
        let x = fpu.operand(step, given.number());
        let (fraction, exponent) = x.split();
        let fraction = Float::select(x.is_finite() & !x.is_zero(), fraction, x);
        let fraction = Float::select(x.is_nan(), x.like(format.quiet_nan()), fraction);
        let fraction = fpu.flushing(Flushing::Never).result(step, fraction, NanMaker::Other, &[given]);
        let usual = match step.side() == Side::Source && step.float_modes().target_zeroes_exponents {
            true => step.number(width, 0),
            false => step.machines_answer(Question::Result, width, &[x]),
        };
        let exponent = x.is_zero().select(exponent.like(0), exponent).sext(width);
        let exponent = x.is_finite().select(exponent, step.open(!x.is_finite(), usual));
        step.check_format(0, x)?;
        Ok([step.float_result(fraction).into(), exponent.into()])
    })
}

/// `modf`: the fraction and the integral part, both with the operand's sign.
fn split_fraction<'a>(step: &mut Step<'_, 'a>, x: Float<'a>) -> [Float<'a>; 2] {
    let fpu = Fpu::GENERIC;
    let integral = fpu.round_to_integral(step, x, Rounding::TowardZero);
    let fraction = Float::select(x.is_infinite(), x.like(0), fpu.add(step, x, integral.neg()).number());
    let fraction = Float::select(x.is_nan(), x.like(x.format.quiet_nan()), fraction.with_sign(x.number().sign()));
    [fpu.flushing(Flushing::Never).result(step, fraction, NanMaker::Other, &[x]), integral]
}
