//! Sums, products, quotients, comparisons and reductions.

use mirtv_ir::{Flags, Op, Operand};

use super::lanewise::single;
use crate::machine::Step;
use crate::value::either;
use crate::{Bits, Prim, Result, Side, Value, Word, unsupported};

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    use Op::*;
    let (bits, signed) = (step.result_bits(), op.is_signed());
    let subtract = matches!(op, Sub | USubO | SSubO | USubE | SSubE | USubSat | SSubSat);
    Some(match op {
        Add | Sub => step.lanewise(|step, [a, b]| Ok([add_or_sub(step, a, b, subtract)])),
        Mul => step.compute(|step, [a, b]| {
            step.promise(Flags::NUW, || !a.wide_mul(b, false).fits(bits, false));
            step.promise(Flags::NSW, || !a.wide_mul(b, true).fits(bits, true));
            a * b
        }),
        UMulH | SMulH => step.compute(|_, [a, b]| a.mul_high(b, signed)),
        UDiv | SDiv => step.lanewise(|step, [a, b]| {
            let [quotient, remainder] = divide(step, a, b, signed);
            step.promise(Flags::EXACT, || remainder.any());
            Ok([quotient.into()])
        }),
        URem | SRem => step.lanewise(|step, [a, b]| Ok([divide(step, a, b, signed)[1].into()])),
        UDivRem | SDivRem => step.lanewise(|step, [a, b]| Ok(divide(step, a, b, signed).map(Value::from))),
        UAddO | SAddO | USubO | SSubO => {
            with_overflow(step, |step, [a, b]| Ok(step.plain(a).add_or_sub(step.plain(b), None, subtract, signed)))
        }
        UAddE | SAddE | USubE | SSubE => with_overflow(step, |step, [a, b, carry]| {
            let carry = step.truth_of(carry, step.arg_type(2)?.is_vector())?;
            Ok(step.plain(a).add_or_sub(step.plain(b), Some(carry), subtract, signed))
        }),
        UMulO | SMulO => with_overflow(step, |step, values| {
            let [a, b] = values.map(|value| step.plain(value));
            Ok((a * b, !a.wide_mul(b, signed).fits(bits, signed)))
        }),
        UAddSat | SAddSat | USubSat | SSubSat => step.compute(|_, [a, b]| a.saturating(b, subtract, signed)),
        TruncSSatS | TruncUSatU => step.compute(|_, [x]| x.saturate(bits, signed)),
        TruncSSatU => step.compute(|_, [x]| x.max(x.like(0), true).saturate(bits, false)),
        UMulFix | SMulFix => fixed_point(step, FixedPoint { divides: false, saturates: false, signed }),
        UMulFixSat | SMulFixSat => fixed_point(step, FixedPoint { divides: false, saturates: true, signed }),
        UDivFix | SDivFix => fixed_point(step, FixedPoint { divides: true, saturates: false, signed }),
        UDivFixSat | SDivFixSat => fixed_point(step, FixedPoint { divides: true, saturates: true, signed }),
        UMin | SMin => step.compute(|_, [a, b]| a.min(b, signed)),
        UMax | SMax => step.compute(|_, [a, b]| a.max(b, signed)),
        Abs => step.compute(|_, [x]| x.abs()),
        AbdU | AbdS => step.compute(|_, [a, b]| a.distance(b, signed)),
        UAvgFloor | UAvgCeil | SAvgFloor | SAvgCeil => step.compute(|_, [a, b]| {
            let rounding = u32::from(matches!(op, UAvgCeil | SAvgCeil));
            (a.resize(bits + 1, signed) + b.resize(bits + 1, signed) + rounding).slice(1, bits)
        }),
        ICmp => step.lanewise(|step, values| {
            let Operand::Pred(pred) = step.operand(0)? else { return unsupported("this predicate") };
            let [a, b] = values.map(|value| step.plain(value));
            step.promise(Flags::SAMESIGN, || a.sign() ^ b.sign());
            Ok([step.boolean(a.compare(*pred, b), bits, step.result_type(0)?.is_vector())?.into()])
        }),
        UCmp | SCmp => step.compute(|_, [a, b]| b.less(a, signed).zext(bits) - a.less(b, signed).zext(bits)),
        ReduceAdd => reduce(step, |a, b| a + b),
        ReduceMul => reduce(step, |a, b| a * b),
        ReduceAnd => reduce(step, |a, b| a & b),
        ReduceOr => reduce(step, |a, b| a | b),
        ReduceXor => reduce(step, |a, b| a ^ b),
        ReduceUMin | ReduceSMin => reduce(step, |a, b| a.min(b, signed)),
        ReduceUMax | ReduceSMax => reduce(step, |a, b| a.max(b, signed)),
        _ => return None,
    })
}

fn add_or_sub<'a>(step: &mut Step<'_, 'a>, a: Value<'a>, b: Value<'a>, subtract: bool) -> Value<'a> {
    let combine = |a: Word<'a>, b: Word<'a>| if subtract { a - b } else { a + b };
    // If the undef bits are all those from some bit up, the result's are the same, and nothing need be picked.
    let undef = either(a.undef, b.undef).filter(|_| step.side() == Side::Source && !step.flag(Flags::NUW | Flags::NSW));
    if undef.and_then(Word::known).is_some_and(|marks| is_run_at_top(&marks)) {
        return Value { undef, ..combine(step.unpoisoned(a).bits, step.unpoisoned(b).bits).into() };
    }
    let (a, b) = (step.plain(a), step.plain(b));
    for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
        step.promise(flag, || {
            let (_, overflows) = a.add_or_sub(b, None, subtract, signed);
            overflows
        });
    }
    combine(a, b).into()
}

/// Whether some bits are set, and those are the highest.
fn is_run_at_top(marks: &Bits) -> bool {
    let (width, count) = (marks.width(), marks.count_ones());
    marks.bit(width - 1) && marks.run_length(width - count) == count
}

/// For an instruction whose second result says whether the first has overflowed.
pub(crate) fn with_overflow<'m, 'a, const N: usize>(
    step: &mut Step<'m, 'a>,
    lane: impl Fn(&mut Step<'m, 'a>, [Value<'a>; N]) -> Result<(Word<'a>, Word<'a>)>,
) -> Result<()> {
    let flag = step.result_type(1)?;
    step.lanewise(|step, values| {
        let (result, overflow) = lane(step, values)?;
        Ok([result.into(), step.boolean(overflow, flag.element_bits(), flag.is_vector())?.into()])
    })
}

/// The quotient and the remainder.
fn divide<'a>(step: &mut Step<'_, 'a>, dividend: Value<'a>, divisor: Value<'a>, signed: bool) -> [Word<'a>; 2] {
    let b = step.plain(divisor);
    step.poison_if(b.is(0));
    step.poison_is_ub();
    let a = step.plain(dividend);
    if !signed {
        return [a / b, a % b];
    }
    let is_min = a.eq(a.signed_min());
    step.ub_if(b.eq(b.ones()) & dividend.has_poison().map_or(is_min, |poison| poison | is_min));
    [a.binary(Prim::SDiv, b), a.binary(Prim::SRem, b)]
}

struct FixedPoint {
    divides: bool,
    saturates: bool,
    signed: bool,
}

/// LLVM leaves the direction of rounding open, so each side may round either way. Overflow without saturation is
/// undefined behaviour.
fn fixed_point<'a>(step: &mut Step<'_, 'a>, FixedPoint { divides, saturates, signed }: FixedPoint) -> Result<()> {
    let (scale, bits) = (step.imm(2)? as u32, step.result_bits());
    let wide = 2 * bits + 2;
    step.lanewise(|step, [a, b]| {
        // Poison may be any value, and so one that overflows.
        let operand = |step: &mut Step<'_, 'a>, value: Value<'a>| {
            let bits = step.plain(value);
            step.fill(bits, value.poison.filter(|_| !saturates))
        };
        let b = operand(step, b);
        if divides {
            step.poison_if(b.is(0));
            step.poison_is_ub();
        }
        let a = operand(step, a);
        let (floor, inexact) = if divides {
            let (floor, inexact) = scaled_quotient(a, b, scale, signed);
            (floor.sext(wide), inexact)
        } else {
            let product = a.wide_mul(b, signed).resize(wide, signed);
            (product.ashr(product.like(scale.into())), (product << (wide - scale)).any())
        };
        let rounded = floor + step.fill(inexact.like(0), Some(inexact)).zext(wide);
        if saturates {
            return Ok([rounded.saturate(bits, signed).into()]);
        }
        step.ub_if(!rounded.fits(bits, signed));
        Ok([rounded.zext(bits).into()])
    })
}

/// `a * 2^scale / b`, rounded down, as a signed number; and whether anything remains.
fn scaled_quotient<'a>(a: Word<'a>, b: Word<'a>, scale: u32, signed: bool) -> (Word<'a>, Word<'a>) {
    let bits = a.width() + scale;
    let [a_sign, b_sign] = [a, b].map(|x| if signed { x.sign() } else { x.number(1, 0) });
    let negated_if = |sign: Word<'a>, x: Word<'a>| (x ^ sign.repeat(x.width())) - sign.repeat(x.width());
    let dividend = negated_if(a_sign, a).zext(bits) << scale;
    let divisor = negated_if(b_sign, b).zext(bits);
    let is_negative = a_sign ^ b_sign;
    let inexact = (dividend % divisor).any();
    let towards_zero = negated_if(is_negative, (dividend / divisor).zext(bits + 1));
    // All ones are -1.
    (towards_zero + (is_negative & inexact).repeat(bits + 1), inexact)
}

/// A result wider than a lane has undef above it.
fn reduce<'a>(step: &mut Step<'_, 'a>, combine: impl Fn(Word<'a>, Word<'a>) -> Word<'a>) -> Result<()> {
    single(step, |step| {
        let lanes: Vec<Word> = step.arg_lanes(0)?.into_iter().map(|lane| step.plain(lane)).collect();
        let total = lanes[1..].iter().fold(lanes[0], |total, &lane| combine(total, lane));
        Ok(step.any_resize(total.into(), step.result_bits()))
    })
}
