//! The fields that change what a vector instruction reads and writes: source modifiers, `clamp`, and SDWA's selectors.

use mirtv_ir::target::Field;
use mirtv_ir::{RegFlags, RegOperand};

use super::Alu;
use crate::isa::amdgpu::cpus::Feature::IntClamp;
use crate::isa::amdgpu::cpus::since;
use crate::isa::amdgpu::encoding::forms::Encoding;
use crate::isa::amdgpu::encoding::operands::{Implicit, OpName, Ty};
use crate::{Result, Value, Word, unsupported};

// The bits of a source's modifiers, LLVM's `SISrcMods`.
const NEG: i64 = 1;
const ABS: i64 = 2;
/// In a packed instruction, which has no `abs`.
const NEG_HI: i64 = ABS;
const OP_SEL: i64 = 4;
const OP_SEL_HI: i64 = 8;
/// In SDWA. Before LLVM 21 this shared the bit of `NEG`.
const SEXT: i64 = 16;

// The values of `dst_unused`.
const UNUSED_PAD: i64 = 0;
const UNUSED_SEXT: i64 = 1;
const UNUSED_PRESERVE: i64 = 2;

impl<'a> Alu<'_, '_, 'a> {
    /// A source of an integer operation.
    pub(crate) fn source(&mut self, number: usize) -> Result<Value<'a>> {
        let (index, ty) = self.locate(OpName::Src(number))?;
        let width = ty.bits(self.gpu);
        let modifiers = self.field(OpName::SrcModifiers(number))?;
        if self.row.form.encoding == Encoding::Sdwa {
            let part = selection(self.field(OpName::SrcSel(number))?)?;
            return self.sub_dword(index, width, part, modifiers);
        }
        match modifiers {
            0 => self.raw(index, width),
            OP_SEL if width == 16 && self.has_high_half(index)? => Ok(self.raw(index, 32)?.slice(16, 16)),
            _ => unsupported("this source modifier"),
        }
    }

    fn has_high_half(&self, index: usize) -> Result<bool> {
        match self.step.reg(index) {
            Ok(reg) => Ok(self.step.width_of(reg)? == Some(32)),
            Err(_) => Ok(false),
        }
    }

    /// A source with the modifiers of floating point, which choose a part and then touch only its sign.
    pub(crate) fn float_source(&mut self, number: usize) -> Result<Value<'a>> {
        let (index, ty) = self.locate(OpName::Src(number))?;
        let (width, modifiers) = (ty.bits(self.gpu), self.field(OpName::SrcModifiers(number))?);
        let value = match modifiers & !(NEG | ABS) {
            _ if modifiers != 0 && number == 2 && self.row.form.accumulates => {
                return unsupported("a modifier on the source that is also the result");
            }
            0 if self.row.position(OpName::SrcSel(number)).is_some() => {
                let part = selection(self.field(OpName::SrcSel(number))?)?;
                self.sub_dword(index, width, part, 0)?
            }
            0 => self.raw(index, width)?,
            OP_SEL if width == 16 && self.selects_halves() && self.has_high_half(index)? => {
                self.raw(index, 32)?.slice(16, 16)
            }
            _ => return unsupported("this source modifier"),
        };
        Ok(with_sign(value, modifiers))
    }

    fn selects_halves(&self) -> bool {
        self.row.position(OpName::OpSel).is_some()
    }

    /// A source of a mixed instruction: a half if `op_sel_hi` is set, and otherwise a single.
    pub(crate) fn mixed_source(&mut self, number: usize) -> Result<Value<'a>> {
        let index = self.index_of(OpName::Src(number))?;
        let modifiers = self.field(OpName::SrcModifiers(number))?;
        if modifiers & !(NEG | ABS | OP_SEL | OP_SEL_HI) != 0 {
            return unsupported("this source modifier");
        }
        if self.step.operand(index)?.imm().is_some_and(|value| value != 0) {
            return unsupported("a constant, which a mixed instruction may read in either format");
        }
        let whole = self.raw(index, 32)?;
        let low = if modifiers & OP_SEL == 0 { 0 } else { 16 };
        Ok(with_sign(if modifiers & OP_SEL_HI == 0 { whole } else { whole.slice(low, 16) }, modifiers))
    }

    /// An instruction with two results has no room for `abs`.
    pub(crate) fn refuse_abs(&mut self) -> Result<()> {
        for number in 0..3 {
            if self.field(OpName::SrcModifiers(number))? & ABS != 0 {
                return unsupported("abs, for which this encoding has no room");
            }
        }
        Ok(())
    }

    /// Two 16-bit operations. Each source's modifiers say which half feeds each.
    pub(crate) fn packed<const N: usize>(&mut self, operation: impl Fn([Word<'a>; N]) -> Word<'a>) -> Result<()> {
        let feeds = self.packed_sources()?;
        let halves = [0, 1].map(|half| {
            let words = feeds.map(|feed| self.step.plain(feed[half]));
            self.step.computed(operation(words))
        });
        self.result(Value::concat(&halves))
    }

    pub(crate) fn packed_sources<const N: usize>(&mut self) -> Result<[[Value<'a>; 2]; N]> {
        let mut feeds = [self.packed_source(0)?; N];
        for (number, feed) in feeds.iter_mut().enumerate().skip(1) {
            *feed = self.packed_source(number)?;
        }
        Ok(feeds)
    }

    /// What a source gives the low operation and the high one. Only floats are negated: integers ignore `neg`.
    fn packed_source(&mut self, number: usize) -> Result<[Value<'a>; 2]> {
        let modifiers = self.field(OpName::SrcModifiers(number))?;
        if modifiers & !(NEG | NEG_HI | OP_SEL | OP_SEL_HI) != 0 {
            return unsupported("this source modifier");
        }
        let is_float = self.row.source(number).is_some_and(|data| data.format.is_some());
        let [low, high] = self.packed_halves(number, modifiers & (OP_SEL | OP_SEL_HI) != 0)?;
        Ok([(OP_SEL, NEG), (OP_SEL_HI, NEG_HI)].map(|(selector, negation)| {
            let half = if modifiers & selector == 0 { low } else { high };
            if is_float && modifiers & negation != 0 { with_sign(half, NEG) } else { half }
        }))
    }

    /// The half of a packed source that `op_sel` chooses, where there is no second operation.
    pub(crate) fn chosen_half(&mut self, number: usize) -> Result<Value<'a>> {
        let is_high = match self.field(OpName::SrcModifiers(number))? & !OP_SEL_HI {
            0 => false,
            OP_SEL => true,
            _ => return unsupported("this source modifier"),
        };
        Ok(self.packed_halves(number, is_high)?[usize::from(is_high)])
    }

    fn packed_halves(&mut self, number: usize, needs_high: bool) -> Result<[Value<'a>; 2]> {
        let (index, ty) = self.locate(OpName::Src(number))?;
        // A constant for two halves is all of its 32 bits, as LLVM's `getInlineEncodingV216` says of the hardware.
        if needs_high && ty != Ty::Packed {
            self.check_high_half(index)?;
        }
        let (whole, half) = (self.raw(index, ty.bits(self.gpu))?, ty.bits(self.gpu) / 2);
        Ok([whole.slice(0, half), whole.slice(half, half)])
    }

    /// What the high half of a 16-bit constant holds differs between generations.
    fn check_high_half(&self, index: usize) -> Result<()> {
        match self.step.operand(index)?.imm() {
            None | Some(0) => Ok(()),
            Some(_) => unsupported("the high half of a constant"),
        }
    }

    pub(crate) fn clamps(&mut self) -> Result<bool> {
        match self.has_clamp_bit()? {
            true if !self.gpu.is_among(since(8).with(IntClamp)) => {
                unsupported("clamp, which this CPU does not apply to integers")
            }
            is_set => Ok(is_set),
        }
    }

    /// SelectionDAG writes the bit as the `i1` that it is, with its sign extended.
    pub(crate) fn has_clamp_bit(&mut self) -> Result<bool> {
        match self.field(OpName::Clamp)? {
            0 => Ok(false),
            1 | -1 => Ok(true),
            _ => unsupported("this clamp"),
        }
    }

    fn sub_dword(&mut self, index: usize, width: u32, part: Field, modifiers: i64) -> Result<Value<'a>> {
        if width == 16 && part.low >= 16 {
            self.check_high_half(index)?;
        }
        let part = self.raw(index, 32)?.slice(part.low, part.bits);
        match modifiers {
            0 => Ok(part.moved(|word| word.zext(width))),
            SEXT => Ok(self.step.plain(part).sext(width).into()),
            NEG => unsupported("the SDWA modifier 1, which extends the sign only before LLVM 21"),
            _ => unsupported("this source modifier"),
        }
    }

    /// Puts a result where `dst_sel` says, and fills the rest as `dst_unused` says.
    pub(crate) fn place_sub_dword(&mut self, result: Value<'a>) -> Result<Value<'a>> {
        let Field { low, bits } = selection(self.field(OpName::DstSel)?)?;
        if self.row.form.accumulates && bits != 32 {
            return unsupported("a part of a result that is also a source");
        }
        let part = self.step.any_resize(result, bits);
        match self.field(OpName::DstUnused)? {
            UNUSED_PAD => Ok(part.moved(|word| word.zext(32) << low)),
            UNUSED_SEXT => {
                let extended = self.step.plain(part).sext(32) << low;
                Ok(self.step.computed(extended))
            }
            UNUSED_PRESERVE => Ok(self.old_result()?.insert(low, part)),
            _ => unsupported("this dst_unused"),
        }
    }

    /// What the result's register held, which is an implicit operand tied to it.
    fn old_result(&mut self) -> Result<Value<'a>> {
        let is_old = |reg: &RegOperand| reg.flags.contains(RegFlags::IMPLICIT) && reg.vreg().is_some();
        let is_tied = self.step.inst.reads().find(|reg| is_old(reg)).is_some_and(|reg| reg.tied == Some(0));
        if !is_tied || self.step.inst.defs[0].vreg().is_none() {
            return unsupported("a preserved result that no virtual register is tied to");
        }
        let old = self.implicit(Implicit::Whole)?;
        Ok(self.step.any_resize(old, 32))
    }
}

/// Applies `abs` and then `neg`.
fn with_sign(value: Value<'_>, modifiers: i64) -> Value<'_> {
    if modifiers & (NEG | ABS) == 0 {
        return value;
    }
    let top = value.width() - 1;
    let sign = value.slice(top, 1);
    let sign = if modifiers & ABS == 0 { sign } else { Value { undef: None, bits: sign.bits.like(0), ..sign } };
    value.insert(top, if modifiers & NEG == 0 { sign } else { sign.not() })
}

/// The bits that an SDWA selector names: one of four bytes, one of two halves, or all.
fn selection(selector: i64) -> Result<Field> {
    match selector {
        0..=3 => Ok(Field { low: 8 * selector as u32, bits: 8 }),
        4 => Ok(Field { low: 0, bits: 16 }),
        5 => Ok(Field { low: 16, bits: 16 }),
        6 => Ok(Field { low: 0, bits: 32 }),
        _ => unsupported("this SDWA selector"),
    }
}
