//! Reading a machine instruction's operands, and refusing those that it could not encode.
//!
//! `%lo` of an address is its low 12 bits, signed, and `%hi` is the rest, so that their sum is the address. `LUI` holds
//! only 32 bits of that rest, and a linker refuses a program in which it needs more. So the meaning is exact for every
//! program that links, and a proof holds for those addresses and for more.

use std::ops::RangeInclusive;

use mirtv_ir::{Operand, Reg, RegOperand};

use super::cpu::Cpu;
use crate::machine::{Side, Step};
use crate::{OrUnsupported, Result, Value, Word, unsupported};

pub(super) const SIMM12: RangeInclusive<i64> = -2048..=2047;
pub(super) const UIMM20: RangeInclusive<i64> = 0..=0xf_ffff;

/// One instruction on one CPU. Operands are named by their indices, which [`Operands::named`] gives.
pub(super) struct Operands<'s, 'm, 'a> {
    pub step: &'s mut Step<'m, 'a>,
    pub cpu: Cpu,
    /// The width that is computed on.
    pub bits: u32,
}

impl<'a> Operands<'_, '_, 'a> {
    /// The indices of the explicit operands, which must be `N`.
    pub(super) fn named<const N: usize>(&self) -> Result<[usize; N]> {
        match self.step.inst.explicit().len() {
            count if count == N => Ok(std::array::from_fn(|index| index)),
            count => unsupported(format!("the number of its operands, {count} and not {N}")),
        }
    }

    /// A whole register, with its marks.
    pub(super) fn register(&mut self, index: usize) -> Result<Value<'a>> {
        self.check_general(self.step.reg(index)?)?;
        self.step.arg(index)
    }

    /// The bits of a register that are computed on.
    pub(super) fn word(&mut self, index: usize) -> Result<Word<'a>> {
        let value = self.register(index)?.slice(0, self.bits);
        Ok(self.step.plain(value))
    }

    /// Gives `rd` a value of a register's width.
    pub(super) fn result(&mut self, value: Value<'a>) -> Result<()> {
        self.check_general(self.step.next_def()?)?;
        let value = self.step.computed(value);
        self.step.result(value)
    }

    fn check_general(&self, reg: &RegOperand) -> Result<()> {
        let is_general = match &reg.reg {
            Reg::Virtual(vreg) => self.step.class_width(*vreg).is_some(),
            Reg::Physical(name) => {
                let number = name.strip_prefix('x').and_then(|digits| digits.parse::<u8>().ok());
                number.is_some_and(|number| number < self.cpu.registers())
            }
        };
        if is_general && self.step.width_of(reg)? == Some(self.cpu.xlen) {
            Ok(())
        } else {
            unsupported("a register that is none of this CPU's general ones")
        }
    }

    pub(super) fn immediate(&self, index: usize, field: RangeInclusive<i64>) -> Result<Word<'a>> {
        match self.step.imm(index)? {
            value if field.contains(&value) => Ok(self.step.number(64, value as u128).zext(self.bits)),
            value => {
                unsupported(format!("the immediate {value}, which is not in {} to {}", field.start(), field.end()))
            }
        }
    }

    /// A register or a frame index.
    pub(super) fn base(&mut self, index: usize) -> Result<Value<'a>> {
        match self.step.operand(index)? {
            slot @ Operand::Stack { .. } => Ok(self.step.address(slot, self.cpu.xlen)?.into()),
            _ => self.register(index),
        }
    }

    /// A simm12 or a `%lo`, to be added to the base that was just read.
    pub(super) fn offset(&mut self, index: usize) -> Result<Word<'a>> {
        let Some(("riscv-lo", symbol)) = self.step.operand(index)?.flagged_symbol() else {
            return self.immediate(index, SIMM12);
        };
        // Both parts of an object's address make one pointer to it, and no sum of two.
        let of_base = std::mem::take(&mut self.step.taint);
        let address = self.symbol(&symbol)?;
        self.step.taint = self.step.taint.join(of_base);
        Ok(low_part(address))
    }

    /// A uimm20 or a `%hi`, in its place above the low 12 bits.
    pub(super) fn upper(&mut self, index: usize) -> Result<Word<'a>> {
        let Some(("riscv-hi", symbol)) = self.step.operand(index)?.flagged_symbol() else {
            return Ok((self.immediate(index, UIMM20)?.zext(32) << 12).sext(self.cpu.xlen));
        };
        let address = self.symbol(&symbol)?;
        let high_part = address - low_part(address);
        // A pass may rely on its input being a program that links.
        if self.step.side() == Side::Source {
            self.step.ub_if(!high_part.fits(32, true));
        }
        Ok(high_part)
    }

    /// The address of a global or of a pool constant.
    pub(super) fn symbol(&mut self, symbol: &Operand) -> Result<Word<'a>> {
        let offset = match *symbol {
            Operand::Global { offset, .. } => offset,
            Operand::Pool(_) => 0,
            _ => return unsupported("an operand that is no global or pool constant"),
        };
        i32::try_from(offset).ok().or_unsupported("an offset from a global that no code model reaches")?;
        self.step.address(symbol, self.cpu.xlen)
    }
}

fn low_part(address: Word) -> Word {
    address.slice(0, 12).sext(address.width())
}
