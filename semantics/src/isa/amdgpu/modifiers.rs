//! The fields that change what a vector instruction reads and writes: source modifiers, `clamp`, and SDWA's selectors.

use mirtv_ir::target::Field;
use mirtv_ir::{RegFlags, RegOperand};

use super::alu::Alu;
use super::cpus::Feature::IntClamp;
use super::cpus::since;
use super::forms::Encoding;
use super::instruction::{Implicit, Name, Ty};
use crate::{Result, Value, Word, unsupported};

// The bits of a source's modifiers, LLVM's `SISrcMods`.
const NEG: i64 = 1;
const ABS: i64 = 2;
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
    pub(super) fn source(&mut self, number: usize) -> Result<Value<'a>> {
        let (index, ty) = self.locate(Name::Src(number))?;
        let width = ty.bits(self.gpu);
        let modifiers = self.field(Name::SrcModifiers(number))?;
        if self.row.form.encoding == Encoding::Sdwa {
            let part = selection(self.field(Name::SrcSel(number))?)?;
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

    /// A source with the modifiers of floating point, which only touch the sign.
    pub(super) fn float_source(&mut self, number: usize) -> Result<Value<'a>> {
        let (index, ty) = self.locate(Name::Src(number))?;
        let value = self.raw(index, ty.bits(self.gpu))?;
        let top = value.width() - 1;
        let sign = value.slice(top, 1);
        let positive = Value { undef: None, bits: sign.bits.like(0), ..sign };
        match self.field(Name::SrcModifiers(number))? {
            0 => Ok(value),
            NEG => Ok(value.insert(top, sign.not())),
            ABS => Ok(value.insert(top, positive)),
            both if both == NEG | ABS => Ok(value.insert(top, positive.not())),
            _ => unsupported("this source modifier"),
        }
    }

    /// Two 16-bit operations. Each source's modifiers say which half feeds each.
    pub(super) fn packed<const N: usize>(&mut self, operation: impl Fn([Word<'a>; N]) -> Word<'a>) -> Result<()> {
        let mut feeds = [self.packed_source(0)?; N];
        for (number, feed) in feeds.iter_mut().enumerate().skip(1) {
            *feed = self.packed_source(number)?;
        }
        let halves = [0, 1].map(|half| {
            let words = feeds.map(|feed| self.step.plain(feed[half]));
            self.step.computed(operation(words))
        });
        self.result(Value::concat(&halves))
    }

    /// What a source gives the low operation and the high one.
    fn packed_source(&mut self, number: usize) -> Result<[Value<'a>; 2]> {
        let (index, _) = self.locate(Name::Src(number))?;
        let modifiers = self.field(Name::SrcModifiers(number))?;
        if modifiers & !(OP_SEL | OP_SEL_HI) != 0 {
            return unsupported("this source modifier");
        }
        if modifiers != 0 {
            self.check_high_half(index)?;
        }
        let whole = self.raw(index, Ty::Packed.bits(self.gpu))?;
        Ok([OP_SEL, OP_SEL_HI].map(|selector| whole.slice(if modifiers & selector == 0 { 0 } else { 16 }, 16)))
    }

    /// What the high half of a 16-bit constant holds differs between generations.
    fn check_high_half(&self, index: usize) -> Result<()> {
        match self.step.operand(index)?.imm() {
            None | Some(0) => Ok(()),
            Some(_) => unsupported("the high half of a constant"),
        }
    }

    pub(super) fn clamps(&mut self) -> Result<bool> {
        match self.field(Name::Clamp)? {
            0 => Ok(false),
            1 if self.gpu.is_among(since(8).with(IntClamp)) => Ok(true),
            1 => unsupported("clamp, which this CPU does not apply to integers"),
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
    pub(super) fn place_sub_dword(&mut self, result: Value<'a>) -> Result<Value<'a>> {
        let Field { low, bits } = selection(self.field(Name::DstSel)?)?;
        let part = self.step.any_resize(result, bits);
        match self.field(Name::DstUnused)? {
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
