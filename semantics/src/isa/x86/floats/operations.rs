//! What the instructions on floats compute, whether on one lane or on all.

use mirtv_ir::FloatFormat::{self, Double, Single};
use mirtv_ir::FloatPred;

use crate::float::{Float, Fpu, Rounding};
use crate::isa::cpu::{Kind, range};
use crate::isa::operations::{OnFloats, SIGNED, UNFIXED_ROUNDING};
use crate::isa::x86::encodings::Encoding;
use crate::machine::Step;
use crate::{Result, Word, unsupported};

pub(super) const FPU: Fpu = Fpu::HARDWARE;

/// Each format with its letter and its feature.
pub(crate) const FORMATS: [(FloatFormat, char, &str); 2] = [(Single, 'S', "sse"), (Double, 'D', "sse2")];

/// Each with whether it makes NaNs. A minimum or maximum hands on its second operand unless the first wins.
pub(crate) const BINARY: [(&str, OnFloats<2>, bool); 8] = [
    ("ADD", |step, [a, b]| FPU.add(step, a, b), true),
    ("SUB", |step, [a, b]| FPU.add(step, a, b.neg()), true),
    ("MUL", |step, [a, b]| FPU.mul(step, a, b), true),
    ("DIV", |step, [a, b]| FPU.div(step, a, b), true),
    ("MIN", |step, both| first_if(step, FloatPred::Olt, both), false),
    ("MAX", |step, both| first_if(step, FloatPred::Ogt, both), false),
    ("MINC", |step, both| commuted(step, FloatPred::Olt, both), false),
    ("MAXC", |step, both| commuted(step, FloatPred::Ogt, both), false),
];

/// A later pass may swap the operands.
fn commuted<'a>(step: &mut Step<'_, 'a>, pred: FloatPred, [a, b]: [Float<'a>; 2]) -> Float<'a> {
    let any = step.undef(1);
    Float::select(step.pick(any), first_if(step, pred, [b, a]), first_if(step, pred, [a, b]))
}

fn first_if<'a>(step: &mut Step<'_, 'a>, pred: FloatPred, both: [Float<'a>; 2]) -> Float<'a> {
    let [a, b] = both.map(|it| FPU.operand(step, it));
    Float::select(a.compare(pred, b), a, b)
}

/// A multiply-add with one rounding.
#[derive(Clone, Copy)]
pub(super) struct Fused {
    pub negates_product: bool,
    pub negates_addend: bool,
}

const FUSED: [(&str, Fused); 4] = [
    ("FMADD", Fused { negates_product: false, negates_addend: false }),
    ("FMSUB", Fused { negates_product: false, negates_addend: true }),
    ("FNMADD", Fused { negates_product: true, negates_addend: false }),
    ("FNMSUB", Fused { negates_product: true, negates_addend: true }),
];

/// The digits of a name, and which operands they make the two factors and the addend.
pub(super) const ORDERS: [(&str, [usize; 3]); 3] = [("132", [0, 2, 1]), ("213", [1, 0, 2]), ("231", [1, 2, 0])];

impl Fused {
    /// Each kind in each order, with a name such as `FMADD132`.
    pub(super) fn all() -> impl Iterator<Item = (String, Fused, [usize; 3])> {
        FUSED
            .into_iter()
            .flat_map(|(name, fused)| ORDERS.map(|(digits, order)| (format!("{name}{digits}"), fused, order)))
    }

    pub(super) fn apply<'a>(self, step: &mut Step<'_, 'a>, [a, b, c]: [Float<'a>; 3]) -> Word<'a> {
        let a = if self.negates_product { a.neg() } else { a };
        let c = if self.negates_addend { c.neg() } else { c };
        FPU.fma(step, a, b, c).bits
    }
}

/// The immediates of a comparison. SSE has 8, and AVX's last 16 differ from its first only in their exceptions.
pub(super) fn predicates(encoding: Encoding) -> Kind {
    range(0..=if encoding.is_avx { 31 } else { 7 })
}

/// All ones if the predicate that `code` numbers holds, and else zero.
pub(super) fn mask<'a>(step: &mut Step<'_, 'a>, [a, b]: [Float<'a>; 2], code: u32) -> Word<'a> {
    use FloatPred::*;
    let preds = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, False, One, Oge, Ogt, True];
    FPU.compare(step, a, preds[code as usize % 16], b).repeat(a.format.bits())
}

/// In the immediate of `ROUND`, this says to follow the mode, and not the direction in the two bits below it.
const FOLLOWS_MODE: u32 = 4;

/// By the immediate of `ROUND`.
pub(super) fn direction(step: &Step, code: u32) -> Result<Rounding> {
    if code & FOLLOWS_MODE == 0 {
        Ok([Rounding::NearestEven, Rounding::Down, Rounding::Up, Rounding::TowardZero][code as usize & 3])
    } else if step.float_modes().rounds_dynamically {
        unsupported(UNFIXED_ROUNDING)
    } else {
        Ok(Rounding::NearestEven)
    }
}

/// What does not fit gives the least integer.
pub(super) fn truncated(x: Float, bits: u32) -> Word {
    let integer = x.to_integer(bits, SIGNED);
    x.fits(bits, SIGNED).select(integer, integer.signed_min())
}

/// The same after rounding as the mode says.
pub(super) fn rounded<'a>(step: &mut Step<'_, 'a>, x: Float<'a>, bits: u32) -> Result<Word<'a>> {
    let rounding = direction(step, FOLLOWS_MODE)?;
    Ok(truncated(FPU.round_to_integral(step, x, rounding), bits))
}
