//! The generic opcodes and the intrinsics that AMDGPU adds for floats.

use mirtv_ir::FloatFormat::{self, Double, Half, Single};
use mirtv_ir::FloatPred;

use super::FloatUnit;
use super::arithmetic::{exponent, fma_legacy, fract, half_towards_zero, mad, mantissa, mul_legacy, of_byte, scale};
use super::estimates::{division_scale, division_step, estimate, normalized, reciprocal, trig_preop};
use super::extremes::{clamp, max_legacy, median, min_legacy};
use crate::float::{Float, Inexact};
use crate::isa::amdgpu::cross_lane::give_votes;
use crate::isa::operations::{SIGNED, UNSIGNED};
use crate::{OrUnsupported, Result, Value, Word, unsupported};

/// An opcode or an intrinsic, the formats of its first operand, and its meaning.
pub(crate) type FloatRow = (&'static str, &'static [FloatFormat], fn(&mut FloatUnit) -> Result<()>);

const ALL: &[FloatFormat] = &[Half, Single, Double];
const NARROW: &[FloatFormat] = &[Half, Single];
const WIDE: &[FloatFormat] = &[Single, Double];
const SINGLE: &[FloatFormat] = &[Single];

pub(crate) const ROWS: &[FloatRow] = &[
    ("G_AMDGPU_CLAMP", ALL, |unit| unit.exact(clamp)),
    ("G_AMDGPU_FMED3", NARROW, |unit| unit.exact(median)),
    ("G_AMDGPU_FMIN_LEGACY", SINGLE, |unit| unit.selection(min_legacy)),
    ("G_AMDGPU_FMAX_LEGACY", SINGLE, |unit| unit.selection(max_legacy)),
    ("G_AMDGPU_RCP_IFLAG", SINGLE, |unit| unit.reciprocal(Inexact::RcpIflag)),
    ("G_AMDGPU_CVT_F32_UBYTE0", SINGLE, |unit| unit.of_byte(0)),
    ("G_AMDGPU_CVT_F32_UBYTE1", SINGLE, |unit| unit.of_byte(1)),
    ("G_AMDGPU_CVT_F32_UBYTE2", SINGLE, |unit| unit.of_byte(2)),
    ("G_AMDGPU_CVT_F32_UBYTE3", SINGLE, |unit| unit.of_byte(3)),
    ("llvm.amdgcn.class", ALL, |unit| unit.class()),
    ("llvm.amdgcn.fcmp", ALL, |unit| unit.compare_lanes()),
    ("llvm.amdgcn.fmed3", NARROW, |unit| unit.exact(median)),
    ("llvm.amdgcn.fract", ALL, |unit| unit.rounded(fract)),
    ("llvm.amdgcn.frexp.mant", ALL, |unit| unit.exact(mantissa)),
    ("llvm.amdgcn.frexp.exp", ALL, |unit| unit.exponent()),
    ("llvm.amdgcn.ldexp", ALL, |unit| unit.with_integer(scale)),
    ("llvm.amdgcn.fmul.legacy", SINGLE, |unit| unit.rounded(mul_legacy)),
    ("llvm.amdgcn.fma.legacy", SINGLE, |unit| unit.rounded(fma_legacy)),
    ("llvm.amdgcn.fmad.ftz", NARROW, |unit| unit.rounded(mad)),
    ("llvm.amdgcn.cvt.pkrtz", SINGLE, |unit| unit.pair(half_towards_zero)),
    ("llvm.amdgcn.cvt.pknorm.i16", SINGLE, |unit| unit.pair(|unit, x| normalized(unit, x, SIGNED))),
    ("llvm.amdgcn.cvt.pknorm.u16", SINGLE, |unit| unit.pair(|unit, x| normalized(unit, x, UNSIGNED))),
    ("llvm.amdgcn.rcp", ALL, |unit| unit.reciprocal(Inexact::Rcp)),
    ("llvm.amdgcn.rcp.legacy", SINGLE, |unit| unit.estimate::<1>(Inexact::RcpLegacy)),
    ("llvm.amdgcn.rsq", ALL, |unit| unit.estimate::<1>(Inexact::Rsq)),
    ("llvm.amdgcn.rsq.legacy", SINGLE, |unit| unit.estimate::<1>(Inexact::RsqLegacy)),
    ("llvm.amdgcn.rsq.clamp", WIDE, |unit| unit.estimate::<1>(Inexact::RsqClamp)),
    ("llvm.amdgcn.sqrt", ALL, |unit| unit.estimate::<1>(Inexact::RoughSqrt)),
    ("llvm.amdgcn.sin", ALL, |unit| unit.estimate::<1>(Inexact::SinOfTurns)),
    ("llvm.amdgcn.cos", ALL, |unit| unit.estimate::<1>(Inexact::CosOfTurns)),
    ("llvm.amdgcn.exp2", NARROW, |unit| unit.estimate::<1>(Inexact::RoughExp2)),
    ("llvm.amdgcn.log", NARROW, |unit| unit.estimate::<1>(Inexact::RoughLog2)),
    ("llvm.amdgcn.log.clamp", SINGLE, |unit| unit.estimate::<1>(Inexact::LogClamp)),
    ("llvm.amdgcn.tanh", NARROW, |unit| unit.estimate::<1>(Inexact::RoughTanh)),
    ("llvm.amdgcn.fdiv.fast", SINGLE, |unit| unit.estimate::<2>(Inexact::FastDiv)),
    ("llvm.amdgcn.cubeid", SINGLE, |unit| unit.estimate::<3>(Inexact::CubeFace)),
    ("llvm.amdgcn.cubesc", SINGLE, |unit| unit.estimate::<3>(Inexact::CubeS)),
    ("llvm.amdgcn.cubetc", SINGLE, |unit| unit.estimate::<3>(Inexact::CubeT)),
    ("llvm.amdgcn.cubema", SINGLE, |unit| unit.estimate::<3>(Inexact::CubeAxis)),
    ("llvm.amdgcn.trig.preop", &[Double], |unit| unit.with_integer(trig_preop)),
    ("llvm.amdgcn.div.scale", WIDE, |unit| unit.division_scale()),
    ("llvm.amdgcn.div.fmas", WIDE, |unit| unit.division_fma()),
    ("llvm.amdgcn.div.fixup", ALL, |unit| unit.rounded(|unit, xs| division_step(unit, Inexact::DivFixup, xs, &[]))),
];

pub(crate) fn execute((_, formats, meaning): FloatRow, unit: &mut FloatUnit) -> Result<()> {
    if formats.contains(&unit.step.operand_format(0)?) { meaning(unit) } else { unsupported("these types") }
}

impl<'m, 'a> FloatUnit<'_, 'm, 'a> {
    fn rounded<const N: usize>(
        &mut self,
        operation: impl Fn(&mut FloatUnit<'_, 'm, 'a>, [Float<'a>; N]) -> Float<'a>,
    ) -> Result<()> {
        let gpu = self.gpu;
        self.step.compute_float(|step, operands| operation(&mut FloatUnit::generic(gpu, step), operands))
    }

    fn exact<const N: usize>(
        &mut self,
        operation: impl Fn(&mut FloatUnit<'_, 'm, 'a>, [Float<'a>; N]) -> Float<'a>,
    ) -> Result<()> {
        let gpu = self.gpu;
        self.step.compute_exact_float(|step, operands| operation(&mut FloatUnit::generic(gpu, step), operands))
    }

    /// It is made from a `G_SELECT` and takes its flags, which say nothing of the operand that is not chosen.
    fn selection(&mut self, operation: impl Fn(&mut FloatUnit<'_, 'm, 'a>, [Float<'a>; 2]) -> Float<'a>) -> Result<()> {
        let gpu = self.gpu;
        self.step.lanewise(|step, values: [Value; 2]| {
            if values.iter().any(|value| value.width() != 32) {
                return unsupported("these types");
            }
            let operands = values.map(|value| Float::new(Single, step.plain(value)));
            let chosen = operation(&mut FloatUnit::generic(gpu, step), operands);
            Ok([step.exact_float_result(chosen).into()])
        })
    }

    fn estimate<const N: usize>(&mut self, function: Inexact) -> Result<()> {
        let divides = matches!(function, Inexact::Rsq | Inexact::RsqClamp | Inexact::FastDiv);
        self.rounded(|unit, operands: [_; N]| {
            let operands = operands.map(|x| if divides { unit.step.zero_of_either_sign(x) } else { x });
            estimate(unit, function, &operands)
        })
    }

    fn reciprocal(&mut self, function: Inexact) -> Result<()> {
        self.rounded(|unit, [x]| {
            let x = unit.step.zero_of_either_sign(x);
            reciprocal(unit, function, x)
        })
    }

    fn exponent(&mut self) -> Result<()> {
        let (gpu, width) = (self.gpu, self.step.result_bits());
        self.step.compute_from_floats(|step, x| Ok(exponent(&mut FloatUnit::generic(gpu, step), x).sext(width)))
    }

    /// The other bytes are not read, so they may be poison.
    fn of_byte(&mut self, byte: u32) -> Result<()> {
        let gpu = self.gpu;
        self.step.lanewise(|step, [x]| {
            let byte = step.plain(x.slice(8 * byte, 8));
            let result = of_byte(&mut FloatUnit::generic(gpu, step), byte);
            Ok([step.exact_float_result(result).into()])
        })
    }

    /// The scalar operand at `index`, which has `bits` bits. An intrinsic's name is operand 0.
    fn scalar(&mut self, index: usize, bits: u32) -> Result<Value<'a>> {
        let ty = self.step.arg_type(index)?;
        if ty.is_vector() || ty.bits() != bits { unsupported("these types") } else { self.step.arg(index) }
    }

    /// The first `N` arguments of an intrinsic, which are scalars of one format.
    fn arguments<const N: usize>(&mut self) -> Result<[Float<'a>; N]> {
        let format = self.step.operand_format(0)?;
        let mut floats = [Float::new(format, self.step.number(format.bits(), 0)); N];
        for (float, index) in floats.iter_mut().zip(1..) {
            let value = self.scalar(index, format.bits())?;
            *float = self.step.float_operand(value, format);
        }
        Ok(floats)
    }

    fn give(&mut self, word: Word<'a>) -> Result<()> {
        if self.step.result_type(0)?.bits() != word.width() {
            return unsupported("these types");
        }
        let value = self.step.computed(word);
        self.step.result(value)
    }

    fn give_float(&mut self, x: Float<'a>) -> Result<()> {
        let word = self.step.float_result(x);
        self.give(word)
    }

    fn with_integer(&mut self, operation: impl Fn(&mut Self, Float<'a>, Word<'a>) -> Float<'a>) -> Result<()> {
        let ([x], integer) = (self.arguments()?, self.scalar(2, 32)?);
        let integer = self.step.plain(integer);
        let result = operation(self, x, integer);
        self.give_float(result)
    }

    /// Two conversions to 16 bits. Poison in one operand spoils both.
    fn pair(&mut self, convert: impl Fn(&mut Self, Float<'a>) -> Word<'a>) -> Result<()> {
        let halves = self.arguments::<2>()?.map(|x| convert(self, x));
        self.give(Word::concat(halves))
    }

    /// As for `G_IS_FPCLASS`, the function's flags do not bear on it.
    fn class(&mut self) -> Result<()> {
        let format = self.step.operand_format(0)?;
        let (x, mask) = (self.scalar(1, format.bits())?, self.scalar(2, 32)?);
        let x = match self.step.inst.flags.is_empty() {
            true => Float::new(format, self.step.plain(x)),
            false => self.step.float_operand(x, format),
        };
        let mask = self.step.plain(mask);
        self.give(x.has_class(mask))
    }

    /// A comparison whose result is the whole lane mask.
    fn compare_lanes(&mut self) -> Result<()> {
        let pred = usize::try_from(self.step.imm(3)?).ok().and_then(|number| FloatPred::ALL.get(number));
        let pred = *pred.or_unsupported("this predicate")?;
        let [a, b] = self.arguments()?;
        let holds = self.fpu.compare(self.step, a, pred, b);
        give_votes(self.gpu, self.step, holds)
    }

    /// The last argument says whether the numerator is to be scaled, or the denominator.
    fn division_scale(&mut self) -> Result<()> {
        let [numerator, denominator] = self.arguments()?;
        let chosen = match self.step.imm(3)? {
            0 => denominator,
            1 | -1 => numerator,
            _ => return Err(self.step.odd_operand(3, "is no boolean")),
        };
        if self.step.result_type(1)?.bits() != 1 {
            return unsupported("these types");
        }
        let (scaled, flag) = division_scale(self, [chosen, denominator, numerator]);
        let poisoned = self.step.take_poison();
        // Both results are poison then, and giving the first uses the condition up.
        if let Some(condition) = poisoned {
            self.step.poison_if(condition);
        }
        self.give_float(scaled)?;
        let flag = self.step.poisoned_if(poisoned, flag.into());
        self.step.result(flag)
    }

    fn division_fma(&mut self) -> Result<()> {
        let (operands, is_scaled) = (self.arguments()?, self.scalar(4, 1)?);
        let is_scaled = self.step.plain(is_scaled);
        let result = division_step(self, Inexact::DivFmas, operands, &[is_scaled]);
        self.give_float(result)
    }
}
