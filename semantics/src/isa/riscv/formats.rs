//! Running a row of the table: each format reads its operands by name, and gives its result.

use mirtv_ir::Operand;

use super::cpu::Cpu;
use super::generic::vector_bytes;
use super::operands::{Operands, SIMM12};
use super::table::{CONDITIONS, Format, Instruction};
use crate::machine::memory::Pointer;
use crate::machine::{Direction, Origin, Step};
use crate::{OrUnsupported, Result, Value, Word, unsupported};

pub(super) fn execute(cpu: Cpu, instruction: &Instruction, step: &mut Step) -> Result<()> {
    let bits = if instruction.is_on_words { 32 } else { cpu.xlen };
    Operands { step, cpu, bits }.execute(instruction.format)
}

impl<'a> Operands<'_, '_, 'a> {
    fn execute(&mut self, format: Format) -> Result<()> {
        let result = match format {
            Format::OneRegister(operation) => {
                let [rs1] = self.named()?;
                operation(self.word(rs1)?)
            }
            Format::TwoRegisters(operation) => {
                let [rs1, rs2] = self.named()?;
                operation(self.word(rs1)?, self.word(rs2)?)
            }
            Format::Immediate(operation) => {
                let [rs1, simm12] = self.named()?;
                operation(self.word(rs1)?, self.immediate(simm12, SIMM12)?)
            }
            Format::Shift(operation) => {
                let [rs1, shamt] = self.named()?;
                operation(self.word(rs1)?, self.immediate(shamt, 0..=i64::from(self.bits) - 1)?)
            }
            Format::Add => {
                let [rs1, rs2] = self.named()?;
                self.step.keeps_origin = true;
                self.word(rs1)? + self.word(rs2)?
            }
            Format::AddScaled(scale) => {
                let [index, base] = self.named()?;
                let offset = scale(self.word(index)?);
                // An address that is scaled no longer points to its object.
                if !matches!(self.step.taint.origin, Origin::Object(_)) {
                    self.step.keeps_origin = true;
                }
                self.word(base)? + offset
            }
            Format::AddOffset => {
                let [base, offset] = self.named()?;
                self.step.keeps_origin = true;
                let base = self.base(base)?;
                self.step.plain(base) + self.offset(offset)?
            }
            Format::Upper => {
                let [upper] = self.named()?;
                self.step.keeps_origin = true;
                self.upper(upper)?
            }
            Format::Constant => {
                let [value] = self.named()?;
                // It may be written signed or unsigned.
                let field = if self.bits == 32 { i32::MIN.into()..=u32::MAX.into() } else { i64::MIN..=i64::MAX };
                self.immediate(value, field)?
            }
            Format::UpperAndOffset => {
                let [upper, offset] = self.named()?;
                self.step.keeps_origin = true;
                self.upper(upper)? + self.offset(offset)?
            }
            Format::Address => self.address()?,
            Format::AddressFromGot => self.address_from_got()?,
            Format::VectorBytes => {
                let [] = self.named()?;
                vector_bytes(self.step)
            }
            Format::Load { bytes, signed } => return self.load(bytes, signed),
            Format::Store { bytes } => return self.store(bytes),
            Format::Branch(condition) => {
                let [rs1, rs2, block] = self.named()?;
                let taken = self.word(rs1)?.compare(condition, self.word(rs2)?);
                return self.step.branch_if(taken, block);
            }
            Format::Select => return self.select(),
        };
        self.result(result.sext(self.cpu.xlen).into())
    }

    fn address(&mut self) -> Result<Word<'a>> {
        let [symbol] = self.named()?;
        self.step.keeps_origin = true;
        self.symbol(self.step.operand(symbol)?)
    }

    /// The table is no memory of the program's: its entry for a global always holds that global's address.
    fn address_from_got(&mut self) -> Result<Word<'a>> {
        let [symbol] = self.named()?;
        if !matches!(self.step.operand(symbol)?, Operand::Global { offset: 0, .. }) {
            return unsupported("an operand that has no entry in the global offset table");
        }
        if self.step.claims(Direction::Load)?.is_volatile() {
            return unsupported("a volatile load from the global offset table");
        }
        self.address()
    }

    fn pointer(&mut self, base: usize, offset: usize) -> Result<Pointer<'a>> {
        let (cpu, bits) = (self.cpu, self.bits);
        self.step.pointer(0, |step| {
            let mut operands = Operands { step, cpu, bits };
            let base = operands.base(base)?;
            // Any mark makes the access undefined, so it does not matter which bits of the sum have one.
            Ok(Value { bits: base.bits + operands.offset(offset)?, ..base })
        })
    }

    /// Turns a number into its bytes in the order of addresses, and back.
    fn in_byte_order(&self, value: Value<'a>) -> Result<Value<'a>> {
        Ok(if self.step.is_big_endian()? { value.moved(|word| word.reverse(8)) } else { value })
    }

    fn load(&mut self, bytes: u32, signed: bool) -> Result<()> {
        let [base, offset] = self.named()?;
        let (pointer, claims) = (self.pointer(base, offset)?, self.step.claims(Direction::Load)?);
        let loaded = self.step.load(pointer, bytes, claims)?;
        let (mut value, xlen) = (self.in_byte_order(loaded)?, self.cpu.xlen);
        if signed && value.width() < xlen {
            // The copies of an undef sign agree with each other, which marks cannot say.
            value = Value { bits: self.step.pick(value), undef: None, ..value };
        }
        self.result(value.moved(|word| word.resize(xlen, signed)))
    }

    fn store(&mut self, bytes: u32) -> Result<()> {
        let [value, base, offset] = self.named()?;
        let (pointer, claims) = (self.pointer(base, offset)?, self.step.claims(Direction::Store)?);
        let value = self.register(value)?.slice(0, 8 * bytes);
        self.step.store(pointer, self.in_byte_order(value)?, claims)
    }

    fn select(&mut self) -> Result<()> {
        let [lhs, rhs, condition, if_true, if_false] = self.named()?;
        let code = self.step.imm(condition)?;
        let condition = usize::try_from(code).ok().and_then(|code| CONDITIONS.get(code));
        let condition = *condition.or_unsupported(format_args!("the condition {code}"))?;
        let holds = self.word(lhs)?.compare(condition, self.word(rhs)?);
        let chosen = Value::select(holds, self.register(if_true)?, self.register(if_false)?);
        self.result(chosen)
    }
}
