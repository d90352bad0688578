//! The shapes that the meanings of float instructions take, with their source and output modifiers.

use mirtv_ir::FloatFormat::{self, Half, Single};
use mirtv_ir::{Denormals, FloatPred};

use super::FloatUnit;
use super::arithmetic::{convert, exponent, fma, mad, of_byte};
use super::estimates::{division_scale, division_step, estimate, reciprocal};
use super::extremes::clamped;
use crate::float::{Float, Fpu, Inexact, Rounding};
use crate::isa::amdgpu::alu::Alu;
use crate::isa::amdgpu::encoding::forms::Encoding;
use crate::isa::amdgpu::encoding::operands::{OpName, Ty};
use crate::machine::{Side, Step};
use crate::{OrUnsupported, RESTS_ON_ACCURACY, Result, Value, Word, unsupported};

/// Where a mixed instruction puts its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mixed {
    Single,
    Half,
    /// The half of the old result that begins at this bit.
    Into(u32),
}

/// Operands and results.
impl<'m, 'a> Alu<'_, 'm, 'a> {
    fn unit(&mut self) -> FloatUnit<'_, 'm, 'a> {
        FloatUnit { gpu: self.gpu, fpu: Fpu::HARDWARE, step: self.step }
    }

    fn source_format(&self, number: usize) -> Result<FloatFormat> {
        self.row.source(number).and_then(|data| data.format).or_unsupported("a source that is no float")
    }

    fn result_format(&self) -> Result<FloatFormat> {
        self.row.results.first().and_then(|data| data.format).or_unsupported("a result that is no float")
    }

    fn float(&mut self, number: usize) -> Result<Float<'a>> {
        let value = self.float_source(number)?;
        Ok(Float::new(self.source_format(number)?, self.step.plain(value)))
    }

    fn floats<const N: usize>(&mut self) -> Result<[Float<'a>; N]> {
        let mut floats = [self.float(0)?; N];
        for (number, float) in floats.iter_mut().enumerate().skip(1) {
            *float = self.float(number)?;
        }
        Ok(floats)
    }

    fn integer(&mut self, number: usize) -> Result<Word<'a>> {
        let value = self.source(number)?;
        Ok(self.step.plain(value))
    }

    fn float_result(&mut self, x: Float<'a>) -> Result<()> {
        let word = self.modified(x)?;
        self.result(word)
    }

    /// `omod`, and then `clamp`.
    fn modified(&mut self, x: Float<'a>) -> Result<Word<'a>> {
        let x = self.multiplied(x)?;
        Ok(if self.has_clamp_bit()? { clamped(&self.unit(), x).bits } else { x.bits })
    }

    /// `omod` works only where results are flushed, and not in IEEE mode. It makes +0 of -0.
    fn multiplied(&mut self, x: Float<'a>) -> Result<Float<'a>> {
        let factor = match self.field(OpName::Omod)? {
            0 => return Ok(x),
            _ if self.row.form.encoding == Encoding::Sdwa && self.gpu.generation == 8 => None,
            number @ 1..=3 => Some([2.0, 4.0, 0.5][number as usize - 1]),
            _ => None,
        };
        let (factor, modes) = (factor.or_unsupported("this omod")?, self.step.float_modes());
        let has_ieee_bit = self.gpu.generation < 12;
        match modes.denormals(x.format).output {
            _ if has_ieee_bit && modes.is_ieee() => return Ok(x),
            Denormals::Ieee if has_ieee_bit => return Ok(x),
            Denormals::PreserveSign => {}
            _ => return unsupported("omod where results may be denormal"),
        }
        let product = Fpu::HARDWARE.mul(self.step, x, x.constant(factor));
        if modes.has_nsz_on_machine_code {
            self.step.doubt_if("a zero's sign under omod, which `nsz` on machine code may excuse", product.is_zero());
        }
        Ok(Float::select(product.is_zero(), x.like(0), product))
    }
}

/// Meanings.
impl<'m, 'a> Alu<'_, 'm, 'a> {
    /// In a packed instruction, `operation` is that of one half.
    pub(crate) fn arithmetic<const N: usize>(
        &mut self,
        operation: impl Fn(&mut FloatUnit<'_, 'm, 'a>, [Float<'a>; N]) -> Float<'a>,
    ) -> Result<()> {
        if self.row.form.half != Ty::Packed {
            let operands = self.floats()?;
            let result = operation(&mut self.unit(), operands);
            return self.float_result(result);
        }
        let (format, feeds) = (self.source_format(0)?, self.packed_sources::<N>()?);
        let mut half = |half: usize| -> Result<Value<'a>> {
            let operands = feeds.map(|feed| Float::new(format, self.step.plain(feed[half])));
            let result = operation(&mut self.unit(), operands);
            let word = self.modified(result)?;
            Ok(self.step.computed(word))
        };
        let halves = [half(0)?, half(1)?];
        self.result(Value::concat(&halves))
    }

    pub(crate) fn integral(&mut self, rounding: Rounding) -> Result<()> {
        self.arithmetic(|unit, [x]| unit.fpu.round_to_integral(unit.step, x, rounding))
    }

    pub(crate) fn estimate<const N: usize>(&mut self, function: Inexact) -> Result<()> {
        self.arithmetic(|unit, operands: [_; N]| estimate(unit, function, &operands))
    }

    pub(crate) fn reciprocal(&mut self, function: Inexact) -> Result<()> {
        self.arithmetic(|unit, [x]| reciprocal(unit, function, x))
    }

    pub(crate) fn with_integer(
        &mut self,
        operation: impl Fn(&mut FloatUnit<'_, 'm, 'a>, Float<'a>, Word<'a>) -> Float<'a>,
    ) -> Result<()> {
        let (x, integer) = (self.float(0)?, self.integer(1)?);
        let result = operation(&mut self.unit(), x, integer);
        self.float_result(result)
    }

    pub(crate) fn compare_floats(&mut self, pred: FloatPred) -> Result<()> {
        let [a, b] = self.floats()?;
        let holds = Fpu::HARDWARE.compare(self.step, a, pred, b);
        self.flag_result(holds)
    }

    pub(crate) fn class(&mut self) -> Result<()> {
        let (x, mask) = (self.float(0)?, self.integer(1)?);
        self.flag_result(x.has_class(mask))
    }

    pub(crate) fn convert(&mut self) -> Result<()> {
        let to = self.result_format()?;
        self.arithmetic(|unit, [x]| convert(unit, x, to))
    }

    pub(crate) fn convert_high_half(&mut self) -> Result<()> {
        let high = self.source(0)?.slice(16, 16);
        let x = Float::new(Half, self.step.plain(high));
        let result = convert(&mut self.unit(), x, Single);
        self.float_result(result)
    }

    pub(crate) fn convert_integer(&mut self, signed: bool) -> Result<()> {
        let (integer, to) = (self.integer(0)?, self.result_format()?);
        let result = Fpu::HARDWARE.of_integer(self.step, integer, signed, to);
        self.float_result(result)
    }

    pub(crate) fn convert_byte(&mut self, byte: u32) -> Result<()> {
        let byte = self.source(0)?.slice(8 * byte, 8);
        let byte = self.step.plain(byte);
        let result = of_byte(&mut self.unit(), byte);
        self.float_result(result)
    }

    /// It saturates, and makes 0 of a NaN.
    pub(crate) fn truncate(&mut self, signed: bool) -> Result<()> {
        let x = self.float(0)?;
        self.result(x.to_integer(self.row.results[0].ty.bits(self.gpu), signed))
    }

    pub(crate) fn exponent(&mut self) -> Result<()> {
        let operands = self.floats()?;
        let exponent = exponent(&mut self.unit(), operands);
        self.result(exponent.sext(self.row.results[0].ty.bits(self.gpu)))
    }

    /// Two sources, each made into one half of the result.
    pub(crate) fn pair(&mut self, convert: impl Fn(&mut FloatUnit<'_, 'm, 'a>, Float<'a>) -> Word<'a>) -> Result<()> {
        let mut half = |number: usize| -> Result<Value<'a>> {
            let x = self.float(number)?;
            let word = convert(&mut self.unit(), x);
            Ok(self.step.computed(word))
        };
        let halves = [half(0)?, half(1)?];
        self.result(Value::concat(&halves))
    }

    /// The low register of the result comes from the first source, and the high one from the second.
    pub(crate) fn move_pair(&mut self) -> Result<()> {
        let [low, high] = [self.chosen_half(0)?, self.chosen_half(1)?];
        self.result(Value::concat(&[low, high]))
    }

    /// A multiply-add of singles, any of which may be given as a half.
    pub(crate) fn mixed(&mut self, is_fused: bool, place: Mixed) -> Result<()> {
        let mut operands = [Float::new(Single, self.step.number(32, 0)); 3];
        for (number, operand) in operands.iter_mut().enumerate() {
            let value = self.mixed_source(number)?;
            let word = self.step.plain(value);
            *operand = match word.width() {
                16 => self.mixed_conversion(is_fused, Float::new(Half, word), Single),
                _ => Float::new(Single, word),
            };
        }
        let operation = if is_fused { fma } else { mad };
        let mut result = operation(&mut self.unit(), operands);
        if place != Mixed::Single {
            result = self.mixed_conversion(is_fused, result, Half);
        }
        let Mixed::Into(low) = place else { return self.float_result(result) };
        let word = self.modified(result)?;
        let half = self.step.computed(word);
        let old = self.raw(self.index_of(OpName::OldResult)?, 32)?;
        self.result(old.insert(low, half))
    }

    /// Mesa finds that `V_MAD_MIX` flushes halves in any mode. AMD and LLVM do not say so.
    fn mixed_conversion(&mut self, is_fused: bool, x: Float<'a>, to: FloatFormat) -> Float<'a> {
        let converted = convert(&mut self.unit(), x, to);
        if is_fused {
            return converted;
        }
        let half = if to == Half { converted } else { x };
        let is_disputed = Fpu::HARDWARE.operand(self.step, half.number()).is_denormal();
        let what = "a denormal half in V_MAD_MIX, on which the references differ";
        let flushes = self.unit().follows_other(what, is_disputed, &[x]);
        Float::select(flushes, converted.like(0).with_sign(x.number().sign()), converted)
    }

    pub(crate) fn division_scale(&mut self) -> Result<()> {
        self.refuse_abs()?;
        let operands = self.floats()?;
        let (scaled, flag) = division_scale(&mut self.unit(), operands);
        let word = self.modified(scaled)?;
        self.results(word, flag)
    }

    pub(crate) fn division_fma(&mut self) -> Result<()> {
        let is_scaled = self.flag()?;
        self.arithmetic(|unit, operands| division_step(unit, Inexact::DivFmas, operands, &[is_scaled]))
    }
}

pub(crate) const MODE_OPCODES: [&str; 7] = [
    "S_DENORM_MODE",
    "S_ROUND_MODE",
    "S_GETREG_B32",
    "S_SETREG_B32",
    "S_SETREG_B32_mode",
    "S_SETREG_IMM32_B32",
    "S_SETREG_IMM32_B32_mode",
];

/// The mode is the same throughout a function. LLVM changes it for the steps of a division.
pub(crate) fn refuse_mode(step: &mut Step) -> Result<()> {
    let divides = step.function().insts().any(|inst| {
        inst.intrinsic() == Some("llvm.amdgcn.div.scale") || inst.opcode.name().starts_with("V_DIV_SCALE_")
    });
    unsupported(match step.side() {
        Side::Target | Side::StrictTarget if divides => RESTS_ON_ACCURACY,
        _ => "an access to a hardware register, such as the floating-point mode",
    })
}
