//! Running a decoded instruction: its operands by name, and its results.
//!
//! [`modifiers`] applies the fields that change those. A row's meaning calls one of the [`meanings`], or of those on floats
//! in [`floats::machine`](super::floats::machine).

pub(super) mod indexing;
pub(super) mod meanings;
mod modifiers;

use mirtv_ir::{Operand, RegFlags};

use super::cpus::Gpu;
use super::encoding::forms::Encoding;
use super::encoding::operands::{Implicit, Kind, OpName, Ty};
use super::instruction::Instruction;
use super::launch::Launch;
use super::symbols;
use crate::machine::Step;
use crate::{OrUnsupported, Result, Value, Word, unsupported};

pub(super) type Meaning = fn(&mut Alu) -> Result<()>;

/// An instruction whose operands are known to be those of its row.
pub(super) struct Alu<'s, 'm, 'a> {
    pub gpu: Gpu,
    pub launch: &'s Launch,
    pub row: &'s Instruction,
    pub step: &'s mut Step<'m, 'a>,
    /// For each operand, whether the meaning has read it as a field.
    fields_read: [bool; MOST_OPERANDS],
}

const MOST_OPERANDS: usize = 16;

pub(super) fn execute(gpu: Gpu, launch: &Launch, row: &Instruction, step: &mut Step) -> Result<()> {
    let mut alu = Alu { gpu, launch, row, step, fields_read: [false; MOST_OPERANDS] };
    (row.meaning)(&mut alu)?;
    // A field of 0 does nothing, so that is the only value that a meaning may ignore.
    for (index, &(name, kind)) in row.operands.iter().enumerate() {
        if matches!(kind, Kind::Field) && !alu.fields_read[index] && alu.step.imm(index)? != 0 {
            return unsupported(format!("this {name}"));
        }
    }
    for clobbered in row.form.clobbers {
        // The machine extends a result with undef.
        let lost = step.undef(1);
        step.implicit_result(clobbered.names(gpu), lost)?;
    }
    Ok(())
}

/// Reading operands.
impl<'a> Alu<'_, '_, 'a> {
    /// 0 if the encoding has no such field.
    pub(super) fn field(&mut self, name: OpName) -> Result<i64> {
        let Some(index) = self.row.position(name) else { return Ok(0) };
        self.fields_read[index] = true;
        self.step.imm(index)
    }

    /// The index and the type of an operand that holds a value.
    pub(super) fn locate(&self, name: OpName) -> Result<(usize, Ty)> {
        let index = self.row.position(name).or_unsupported(format_args!("no {name}"))?;
        match self.row.operands[index] {
            (_, Kind::Data(data)) => Ok((index, data.ty)),
            (_, Kind::Field) => unsupported(format!("{name} as a value")),
        }
    }

    /// The index alone.
    pub(super) fn index_of(&self, name: OpName) -> Result<usize> {
        self.locate(name).map(|(index, _)| index)
    }

    /// The low `width` bits of an operand, with no modifier applied.
    pub(super) fn raw(&mut self, index: usize, width: u32) -> Result<Value<'a>> {
        let value = match self.step.operand(index)? {
            &Operand::Imm(value @ (0 | -1)) if width == self.gpu.wave && self.step.makes_mask() => Value {
                lane_bit: Some(self.step.number(1, value as u128)),
                ..self.step.number(width, value as u128).into()
            },
            Operand::Imm(value) => self.step.number(width, *value as u128).into(),
            slot @ Operand::Stack { .. } => self.step.address(slot, 32)?.into(),
            other @ Operand::Other(_) => {
                let (symbol, low) = symbols::half_of_address(other).or_unsupported("this kind of operand")?;
                self.step.address(&symbol, 64)?.slice(low, 32).into()
            }
            Operand::Reg(reg) if self.step.is_lane_bit(reg) => {
                let bit = self.step.arg(index)?;
                self.gpu.mask_around(self.step, bit)
            }
            _ => self.step.arg(index)?,
        };
        Ok(self.step.any_resize(value, width))
    }

    pub(super) fn sources<const N: usize>(&mut self) -> Result<[Value<'a>; N]> {
        let mut values = [self.source(0)?; N];
        for (number, value) in values.iter_mut().enumerate().skip(1) {
            *value = self.source(number)?;
        }
        Ok(values)
    }

    /// The sources, as the operands of a computation.
    pub(super) fn words<const N: usize>(&mut self) -> Result<[Word<'a>; N]> {
        Ok(self.sources()?.map(|value| self.step.plain(value)))
    }

    pub(super) fn implicit(&mut self, wanted: Implicit) -> Result<Value<'a>> {
        let gpu = self.gpu;
        self.step.implicit_arg("register", |reg| wanted.is(gpu, reg))
    }

    /// The carry or condition that comes in: `$scc`, or this lane's bit of a mask.
    pub(super) fn flag(&mut self) -> Result<Word<'a>> {
        let had_open_lanes = self.step.taint.has_open_lanes;
        let bit = if self.row.form.encoding == Encoding::Scalar {
            self.implicit(Implicit::Scc)?
        } else {
            let mask = match self.row.position(OpName::MaskIn) {
                Some(index) => self.raw(index, self.gpu.wave)?,
                None => self.implicit(Implicit::Vcc)?,
            };
            self.gpu.lane_bit(self.step, mask)
        };
        let bit = self.step.plain(bit);
        self.step.taint.has_open_lanes = had_open_lanes;
        Ok(bit)
    }
}

/// Giving results. Each is poison if something that was read for it is.
impl<'a> Alu<'_, '_, 'a> {
    pub(super) fn result(&mut self, value: impl Into<Value<'a>>) -> Result<()> {
        let mut value = self.step.computed(value);
        if self.row.form.zeroes_high_half && value.width() == 16 {
            value = value.moved(|word| word.zext(32));
        }
        if self.row.form.encoding == Encoding::Sdwa {
            value = self.place_sub_dword(value)?;
        }
        if self.step.is_lane_bit(self.step.next_def()?) {
            value = self.gpu.lane_bit(self.step, value);
        }
        self.step.result(value)
    }

    /// The carry or condition that goes out: `$scc`, or this lane's bit of a mask.
    pub(super) fn flag_result(&mut self, bit: impl Into<Value<'a>>) -> Result<()> {
        let bit = self.step.computed(bit);
        if self.row.form.encoding == Encoding::Scalar {
            return self.step.implicit_result(Implicit::Scc.names(self.gpu), bit);
        }
        if self.step.is_lane_bit(self.step.next_def()?) {
            return self.step.result(bit);
        }
        let mask = self.gpu.mask_of_active(self.step, bit);
        if self.row.implicit_defs.contains(&Implicit::Vcc) {
            return self.step.implicit_result(Implicit::Vcc.names(self.gpu), mask);
        }
        self.step.result(mask)
    }

    pub(super) fn results(&mut self, value: impl Into<Value<'a>>, flag: impl Into<Value<'a>>) -> Result<()> {
        let poisoned = self.step.take_poison();
        let [value, flag] = [value.into(), flag.into()].map(|result| self.step.poisoned_if(poisoned, result));
        self.result(value)?;
        self.flag_result(flag)
    }

    pub(super) fn is_scc_dead(&self) -> bool {
        self.step.inst.writes().any(|def| Implicit::Scc.is(self.gpu, &def.reg) && def.flags.contains(RegFlags::DEAD))
    }
}
