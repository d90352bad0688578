//! The machine instructions: each one's operands, its meaning, and who has it.

use mirtv_ir::Pred;

use super::cpu::Extension::{self, M, Zba, Zbb, Zbkb, Zbs, Zmmul, Zve32x};
use super::operations::*;
use crate::Word;
use Format::*;

pub(super) struct Instruction {
    pub name: &'static str,
    pub format: Format,
    /// Any one of these has it. There are none for the base set.
    pub extensions: &'static [Extension],
    pub only_xlen: Option<u32>,
    /// Whether it computes on the low 32 bits of its operands, and extends the result's sign.
    pub is_on_words: bool,
}

/// The operands, in LLVM's order, with what is done to them.
#[derive(Clone, Copy)]
pub(super) enum Format {
    /// `rd = rs1`
    OneRegister(Unary),
    /// `rd = rs1, rs2`
    TwoRegisters(Binary),
    /// `rd = rs1, simm12`
    Immediate(Binary),
    /// `rd = rs1, shamt`, where the amount is less than the width that is computed on.
    Shift(Binary),
    /// `rd = rs1, rs2`: their sum. Either may be an address.
    Add,
    /// `rd = index, base`: the base plus a function of the index.
    AddScaled(Unary),
    /// `rd = base, offset`: their sum. The base is a register or a frame index, and the offset a simm12 or a `%lo`.
    AddOffset,
    /// `rd = upper`: a uimm20 or a `%hi`, above 12 zeros.
    Upper,
    /// `rd = value`, of any size that a register holds.
    Constant,
    /// `rd = upper, offset`: [`Upper`], then [`AddOffset`].
    UpperAndOffset,
    /// `rd = symbol`: its address, reckoned from the program counter.
    Address,
    /// `rd = symbol`: its address, read from the global offset table.
    AddressFromGot,
    /// `rd`: the bytes in a vector register.
    VectorBytes,
    /// `rd = base, offset`, with the address of [`AddOffset`].
    Load { bytes: u32, signed: bool },
    /// `value, base, offset`
    Store { bytes: u32 },
    /// `rs1, rs2, block`
    Branch(Pred),
    /// `rd = lhs, rhs, condition, if_true, if_false`, where the condition is an index into [`CONDITIONS`].
    Select,
}

/// As LLVM's `RISCVCC::CondCode` numbers them.
pub(super) const CONDITIONS: [Pred; 6] = [Pred::Eq, Pred::Ne, Pred::Slt, Pred::Sge, Pred::Ult, Pred::Uge];

const I: &[Extension] = &[];

const fn row(name: &'static str, extensions: &'static [Extension], format: Format) -> Instruction {
    Instruction { name, format, extensions, only_xlen: None, is_on_words: false }
}

impl Instruction {
    const fn rv32(self) -> Instruction {
        Instruction { only_xlen: Some(32), ..self }
    }

    const fn rv64(self) -> Instruction {
        Instruction { only_xlen: Some(64), ..self }
    }

    const fn on_words(self) -> Instruction {
        Instruction { is_on_words: true, ..self.rv64() }
    }
}

pub(super) const INSTRUCTIONS: &[Instruction] = &[
    // The base set.
    row("LUI", I, Upper),
    row("ADD", I, Add),
    row("SUB", I, TwoRegisters(|a, b| a - b)),
    row("AND", I, TwoRegisters(|a, b| a & b)),
    row("OR", I, TwoRegisters(|a, b| a | b)),
    row("XOR", I, TwoRegisters(|a, b| a ^ b)),
    row("SLT", I, TwoRegisters(slt)),
    row("SLTU", I, TwoRegisters(sltu)),
    row("SLL", I, TwoRegisters(sll)),
    row("SRL", I, TwoRegisters(srl)),
    row("SRA", I, TwoRegisters(sra)),
    row("ADDI", I, AddOffset),
    row("ANDI", I, Immediate(|a, b| a & b)),
    row("ORI", I, Immediate(|a, b| a | b)),
    row("XORI", I, Immediate(|a, b| a ^ b)),
    row("SLTI", I, Immediate(slt)),
    row("SLTIU", I, Immediate(sltu)),
    row("SLLI", I, Shift(sll)),
    row("SRLI", I, Shift(srl)),
    row("SRAI", I, Shift(sra)),
    row("ADDW", I, TwoRegisters(|a, b| a + b)).on_words(),
    row("SUBW", I, TwoRegisters(|a, b| a - b)).on_words(),
    row("SLLW", I, TwoRegisters(sll)).on_words(),
    row("SRLW", I, TwoRegisters(srl)).on_words(),
    row("SRAW", I, TwoRegisters(sra)).on_words(),
    row("ADDIW", I, Immediate(|a, b| a + b)).on_words(),
    row("SLLIW", I, Shift(sll)).on_words(),
    row("SRLIW", I, Shift(srl)).on_words(),
    row("SRAIW", I, Shift(sra)).on_words(),
    // Memory.
    row("LB", I, Load { bytes: 1, signed: true }),
    row("LH", I, Load { bytes: 2, signed: true }),
    row("LW", I, Load { bytes: 4, signed: true }),
    row("LD", I, Load { bytes: 8, signed: true }).rv64(),
    row("LBU", I, Load { bytes: 1, signed: false }),
    row("LHU", I, Load { bytes: 2, signed: false }),
    row("LWU", I, Load { bytes: 4, signed: false }).rv64(),
    row("SB", I, Store { bytes: 1 }),
    row("SH", I, Store { bytes: 2 }),
    row("SW", I, Store { bytes: 4 }),
    row("SD", I, Store { bytes: 8 }).rv64(),
    // Branches. `PseudoBR` and `PseudoRET` are in the target's description.
    row("BEQ", I, Branch(Pred::Eq)),
    row("BNE", I, Branch(Pred::Ne)),
    row("BLT", I, Branch(Pred::Slt)),
    row("BGE", I, Branch(Pred::Sge)),
    row("BLTU", I, Branch(Pred::Ult)),
    row("BGEU", I, Branch(Pred::Uge)),
    // What LLVM expands after selection.
    row("PseudoMovImm", I, Constant),
    row("PseudoMovAddr", I, UpperAndOffset),
    row("PseudoLLA", I, Address),
    row("PseudoLGA", I, AddressFromGot),
    row("PseudoReadVLENB", &[Zve32x], VectorBytes),
    row("Select_GPR_Using_CC_GPR", I, Select),
    // Multiplication and division.
    row("MUL", &[Zmmul], TwoRegisters(|a, b| a * b)),
    row("MULH", &[Zmmul], TwoRegisters(|a, b| a.mul_high(b, true))),
    row("MULHU", &[Zmmul], TwoRegisters(|a, b| a.mul_high(b, false))),
    row("MULHSU", &[Zmmul], TwoRegisters(mulhsu)),
    row("MULW", &[Zmmul], TwoRegisters(|a, b| a * b)).on_words(),
    row("DIV", &[M], TwoRegisters(div)),
    row("DIVU", &[M], TwoRegisters(divu)),
    row("REM", &[M], TwoRegisters(rem)),
    row("REMU", &[M], TwoRegisters(remu)),
    row("DIVW", &[M], TwoRegisters(div)).on_words(),
    row("DIVUW", &[M], TwoRegisters(divu)).on_words(),
    row("REMW", &[M], TwoRegisters(rem)).on_words(),
    row("REMUW", &[M], TwoRegisters(remu)).on_words(),
    // Addresses of array elements.
    row("SH1ADD", &[Zba], AddScaled(|index| index << 1)),
    row("SH2ADD", &[Zba], AddScaled(|index| index << 2)),
    row("SH3ADD", &[Zba], AddScaled(|index| index << 3)),
    row("ADD_UW", &[Zba], AddScaled(unsigned_word)).rv64(),
    row("SH1ADD_UW", &[Zba], AddScaled(|index| unsigned_word(index) << 1)).rv64(),
    row("SH2ADD_UW", &[Zba], AddScaled(|index| unsigned_word(index) << 2)).rv64(),
    row("SH3ADD_UW", &[Zba], AddScaled(|index| unsigned_word(index) << 3)).rv64(),
    row("SLLI_UW", &[Zba], Shift(|a, amount| sll(unsigned_word(a), amount))).rv64(),
    // Bit manipulation.
    row("ANDN", &[Zbb, Zbkb], TwoRegisters(|a, b| a & !b)),
    row("ORN", &[Zbb, Zbkb], TwoRegisters(|a, b| a | !b)),
    row("XNOR", &[Zbb, Zbkb], TwoRegisters(|a, b| !(a ^ b))),
    row("ROL", &[Zbb, Zbkb], TwoRegisters(rol)),
    row("ROR", &[Zbb, Zbkb], TwoRegisters(ror)),
    row("RORI", &[Zbb, Zbkb], Shift(ror)),
    row("ROLW", &[Zbb, Zbkb], TwoRegisters(rol)).on_words(),
    row("RORW", &[Zbb, Zbkb], TwoRegisters(ror)).on_words(),
    row("RORIW", &[Zbb, Zbkb], Shift(ror)).on_words(),
    row("REV8_RV32", &[Zbb, Zbkb], OneRegister(|a| a.reverse(8))).rv32(),
    row("REV8_RV64", &[Zbb, Zbkb], OneRegister(|a| a.reverse(8))).rv64(),
    row("CLZ", &[Zbb], OneRegister(clz)),
    row("CTZ", &[Zbb], OneRegister(ctz)),
    row("CPOP", &[Zbb], OneRegister(cpop)),
    row("CLZW", &[Zbb], OneRegister(clz)).on_words(),
    row("CTZW", &[Zbb], OneRegister(ctz)).on_words(),
    row("CPOPW", &[Zbb], OneRegister(cpop)).on_words(),
    row("MIN", &[Zbb], TwoRegisters(|a, b| a.min(b, true))),
    row("MAX", &[Zbb], TwoRegisters(|a, b| a.max(b, true))),
    row("MINU", &[Zbb], TwoRegisters(|a, b| a.min(b, false))),
    row("MAXU", &[Zbb], TwoRegisters(|a, b| a.max(b, false))),
    row("SEXT_B", &[Zbb], OneRegister(|a| a.slice(0, 8).sext(a.width()))),
    row("SEXT_H", &[Zbb], OneRegister(|a| a.slice(0, 16).sext(a.width()))),
    row("ZEXT_H_RV32", &[Zbb], OneRegister(|a| a.slice(0, 16).zext(32))).rv32(),
    row("ZEXT_H_RV64", &[Zbb], OneRegister(|a| a.slice(0, 16).zext(64))).rv64(),
    row("ORC_B", &[Zbb], OneRegister(orc_b)),
    row("PACK", &[Zbkb], TwoRegisters(pack)),
    row("PACKW", &[Zbkb], TwoRegisters(pack)).on_words(),
    row("PACKH", &[Zbkb], TwoRegisters(|a, b| Word::concat([a.slice(0, 8), b.slice(0, 8)]).zext(a.width()))),
    row("BREV8", &[Zbkb], OneRegister(|a| a.reverse(1).reverse(8))),
    row("ZIP_RV32", &[Zbkb], OneRegister(zip)).rv32(),
    row("UNZIP_RV32", &[Zbkb], OneRegister(unzip)).rv32(),
    // Single bits.
    row("BCLR", &[Zbs], TwoRegisters(bclr)),
    row("BSET", &[Zbs], TwoRegisters(bset)),
    row("BINV", &[Zbs], TwoRegisters(binv)),
    row("BEXT", &[Zbs], TwoRegisters(bext)),
    row("BCLRI", &[Zbs], Shift(bclr)),
    row("BSETI", &[Zbs], Shift(bset)),
    row("BINVI", &[Zbs], Shift(binv)),
    row("BEXTI", &[Zbs], Shift(bext)),
];
