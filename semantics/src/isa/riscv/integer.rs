//! Arithmetic and logic on general registers.

use super::classes::{SIMM12, general};
use super::operations::*;
use crate::isa::cpu::{Operands, Table, range};
use crate::isa::operations::{Binary, SIGNED, UNSIGNED, Unary, clz, cpop, ctz, rol, ror, sll, sra, srl};
use crate::{Result, Word};
use Format::*;

pub(super) fn add(table: &mut Table, xlen: u32) {
    let class = general(xlen);
    for row in ROWS.iter().filter(|row| row.only_xlen.is_none_or(|only| only == xlen)) {
        let format = row.format;
        let bits = if row.is_on_words { 32 } else { xlen };
        let second = match format {
            OneRegister(_) => None,
            TwoRegisters(_) | Add | AddScaled(_) => Some(class.into()),
            Immediate(_) => Some(range(SIMM12)),
            Shift(_) => Some(range(0..=i64::from(bits) - 1)),
        };
        table.needing(row.needs.as_slice(), |table| {
            table.row(row.name, [class], [class.into()].into_iter().chain(second)).means(move |x| {
                let result = format.compute(x, bits)?;
                x.give(result.sext(xlen))
            });
        });
    }
}

/// One line of [`ROWS`].
struct Operation {
    name: &'static str,
    format: Format,
    needs: Option<&'static str>,
    only_xlen: Option<u32>,
    /// Whether it computes on the low 32 bits of its operands, and extends the result's sign.
    is_on_words: bool,
}

/// The operands, with what is done to them.
#[derive(Clone, Copy)]
enum Format {
    OneRegister(Unary),
    TwoRegisters(Binary),
    /// A register and a simm12.
    Immediate(Binary),
    /// A register, and an amount that is less than the width that is computed on.
    Shift(Binary),
    /// The sum of two registers. Either may be an address.
    Add,
    /// The second register plus a function of the first.
    AddScaled(Unary),
}

impl Format {
    fn compute<'a>(self, x: &mut Operands<'_, '_, 'a>, bits: u32) -> Result<Word<'a>> {
        x.step.keeps_origin = matches!(self, Add | AddScaled(_));
        Ok(match self {
            OneRegister(operation) => operation(x.low_word(bits)?),
            TwoRegisters(operation) => operation(x.low_word(bits)?, x.low_word(bits)?),
            Immediate(operation) | Shift(operation) => operation(x.low_word(bits)?, x.imm_word(bits)?),
            Add => x.word()? + x.word()?,
            AddScaled(scale) => scale(x.as_number(|x| x.word())?) + x.word()?,
        })
    }
}

const BASE: Option<&str> = None;

const fn row(name: &'static str, needs: Option<&'static str>, format: Format) -> Operation {
    Operation { name, format, needs, only_xlen: None, is_on_words: false }
}

impl Operation {
    const fn rv32(self) -> Operation {
        Operation { only_xlen: Some(32), ..self }
    }

    const fn rv64(self) -> Operation {
        Operation { only_xlen: Some(64), ..self }
    }

    const fn on_words(self) -> Operation {
        Operation { is_on_words: true, ..self.rv64() }
    }
}

const ROWS: &[Operation] = &[
    // The base set.
    row("ADD", BASE, Add),
    row("SUB", BASE, TwoRegisters(|a, b| a - b)),
    row("AND", BASE, TwoRegisters(|a, b| a & b)),
    row("OR", BASE, TwoRegisters(|a, b| a | b)),
    row("XOR", BASE, TwoRegisters(|a, b| a ^ b)),
    row("SLT", BASE, TwoRegisters(slt)),
    row("SLTU", BASE, TwoRegisters(sltu)),
    row("SLL", BASE, TwoRegisters(sll)),
    row("SRL", BASE, TwoRegisters(srl)),
    row("SRA", BASE, TwoRegisters(sra)),
    row("ANDI", BASE, Immediate(|a, b| a & b)),
    row("ORI", BASE, Immediate(|a, b| a | b)),
    row("XORI", BASE, Immediate(|a, b| a ^ b)),
    row("SLTI", BASE, Immediate(slt)),
    row("SLTIU", BASE, Immediate(sltu)),
    row("SLLI", BASE, Shift(sll)),
    row("SRLI", BASE, Shift(srl)),
    row("SRAI", BASE, Shift(sra)),
    row("ADDW", BASE, TwoRegisters(|a, b| a + b)).on_words(),
    row("SUBW", BASE, TwoRegisters(|a, b| a - b)).on_words(),
    row("SLLW", BASE, TwoRegisters(sll)).on_words(),
    row("SRLW", BASE, TwoRegisters(srl)).on_words(),
    row("SRAW", BASE, TwoRegisters(sra)).on_words(),
    row("ADDIW", BASE, Immediate(|a, b| a + b)).on_words(),
    row("SLLIW", BASE, Shift(sll)).on_words(),
    row("SRLIW", BASE, Shift(srl)).on_words(),
    row("SRAIW", BASE, Shift(sra)).on_words(),
    // Multiplication and division.
    row("MUL", Some("zmmul"), TwoRegisters(|a, b| a * b)),
    row("MULH", Some("zmmul"), TwoRegisters(|a, b| a.mul_high(b, SIGNED))),
    row("MULHU", Some("zmmul"), TwoRegisters(|a, b| a.mul_high(b, UNSIGNED))),
    row("MULHSU", Some("zmmul"), TwoRegisters(mulhsu)),
    row("MULW", Some("zmmul"), TwoRegisters(|a, b| a * b)).on_words(),
    row("DIV", Some("m"), TwoRegisters(div)),
    row("DIVU", Some("m"), TwoRegisters(divu)),
    row("REM", Some("m"), TwoRegisters(rem)),
    row("REMU", Some("m"), TwoRegisters(remu)),
    row("DIVW", Some("m"), TwoRegisters(div)).on_words(),
    row("DIVUW", Some("m"), TwoRegisters(divu)).on_words(),
    row("REMW", Some("m"), TwoRegisters(rem)).on_words(),
    row("REMUW", Some("m"), TwoRegisters(remu)).on_words(),
    // Addresses of array elements.
    row("SH1ADD", Some("zba"), AddScaled(|index| index << 1)),
    row("SH2ADD", Some("zba"), AddScaled(|index| index << 2)),
    row("SH3ADD", Some("zba"), AddScaled(|index| index << 3)),
    row("ADD_UW", Some("zba"), AddScaled(unsigned_word)).rv64(),
    row("SH1ADD_UW", Some("zba"), AddScaled(|index| unsigned_word(index) << 1)).rv64(),
    row("SH2ADD_UW", Some("zba"), AddScaled(|index| unsigned_word(index) << 2)).rv64(),
    row("SH3ADD_UW", Some("zba"), AddScaled(|index| unsigned_word(index) << 3)).rv64(),
    row("SLLI_UW", Some("zba"), Shift(|a, amount| sll(unsigned_word(a), amount))).rv64(),
    // Bit manipulation.
    row("ANDN", Some("zbb|zbkb"), TwoRegisters(|a, b| a & !b)),
    row("ORN", Some("zbb|zbkb"), TwoRegisters(|a, b| a | !b)),
    row("XNOR", Some("zbb|zbkb"), TwoRegisters(|a, b| !(a ^ b))),
    row("ROL", Some("zbb|zbkb"), TwoRegisters(rol)),
    row("ROR", Some("zbb|zbkb"), TwoRegisters(ror)),
    row("RORI", Some("zbb|zbkb"), Shift(ror)),
    row("ROLW", Some("zbb|zbkb"), TwoRegisters(rol)).on_words(),
    row("RORW", Some("zbb|zbkb"), TwoRegisters(ror)).on_words(),
    row("RORIW", Some("zbb|zbkb"), Shift(ror)).on_words(),
    row("REV8_RV32", Some("zbb|zbkb"), OneRegister(|a| a.reverse(8))).rv32(),
    row("REV8_RV64", Some("zbb|zbkb"), OneRegister(|a| a.reverse(8))).rv64(),
    row("CLZ", Some("zbb"), OneRegister(clz)),
    row("CTZ", Some("zbb"), OneRegister(ctz)),
    row("CPOP", Some("zbb"), OneRegister(cpop)),
    row("CLZW", Some("zbb"), OneRegister(clz)).on_words(),
    row("CTZW", Some("zbb"), OneRegister(ctz)).on_words(),
    row("CPOPW", Some("zbb"), OneRegister(cpop)).on_words(),
    row("MIN", Some("zbb"), TwoRegisters(|a, b| a.min(b, SIGNED))),
    row("MAX", Some("zbb"), TwoRegisters(|a, b| a.max(b, SIGNED))),
    row("MINU", Some("zbb"), TwoRegisters(|a, b| a.min(b, UNSIGNED))),
    row("MAXU", Some("zbb"), TwoRegisters(|a, b| a.max(b, UNSIGNED))),
    row("SEXT_B", Some("zbb"), OneRegister(|a| a.slice(0, 8).sext(a.width()))),
    row("SEXT_H", Some("zbb"), OneRegister(|a| a.slice(0, 16).sext(a.width()))),
    row("ZEXT_H_RV32", Some("zbb"), OneRegister(|a| a.slice(0, 16).zext(32))).rv32(),
    row("ZEXT_H_RV64", Some("zbb"), OneRegister(|a| a.slice(0, 16).zext(64))).rv64(),
    row("ORC_B", Some("zbb"), OneRegister(orc_b)),
    row("PACK", Some("zbkb"), TwoRegisters(pack)),
    row("PACKW", Some("zbkb"), TwoRegisters(pack)).on_words(),
    row("PACKH", Some("zbkb"), TwoRegisters(|a, b| Word::concat([a.slice(0, 8), b.slice(0, 8)]).zext(a.width()))),
    row("BREV8", Some("zbkb"), OneRegister(|a| a.reverse(1).reverse(8))),
    row("ZIP_RV32", Some("zbkb"), OneRegister(zip)).rv32(),
    row("UNZIP_RV32", Some("zbkb"), OneRegister(unzip)).rv32(),
    // Single bits.
    row("BCLR", Some("zbs"), TwoRegisters(bclr)),
    row("BSET", Some("zbs"), TwoRegisters(bset)),
    row("BINV", Some("zbs"), TwoRegisters(binv)),
    row("BEXT", Some("zbs"), TwoRegisters(bext)),
    row("BCLRI", Some("zbs"), Shift(bclr)),
    row("BSETI", Some("zbs"), Shift(bset)),
    row("BINVI", Some("zbs"), Shift(binv)),
    row("BEXTI", Some("zbs"), Shift(bext)),
    // Conditional zeros.
    row("CZERO_EQZ", Some("zicond"), TwoRegisters(|a, b| b.is(0).select(a.like(0), a))),
    row("CZERO_NEZ", Some("zicond"), TwoRegisters(|a, b| b.is(0).select(a, a.like(0)))),
];
