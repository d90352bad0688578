//! Selection for the vector unit. Bank selection has put every operand in vgprs, so the limit on sgprs is met.

use mirtv_ir::{Flags, Inst, Op, Operand, Pred, VReg};

use super::emit::{OFF, OP_SEL_HI, VGPR, exec, machine, new_reg, relation};
use crate::Builder;
use crate::builder::Direction;
use crate::cpu::Bank;

/// The instruction at hand as `opcode`, with immediates after its registers. A `REV` shift has its amount first.
fn select_as(b: &Builder, opcode: &str, immediates: &[i64]) -> VReg {
    let mut operands: Vec<Operand> = b.uses().map(Into::into).collect();
    if opcode.contains("REV_") && !(bug!(b, ShiftOperandsNotReversed) && b.width() == 16) {
        operands.reverse();
    }
    operands.extend(immediates.iter().map(|&value| Operand::Imm(value)).chain([exec()]));
    machine(b, opcode, (Bank::Vgpr, b.ty().bits()), operands)
}

pub(super) fn alu(b: &Builder) -> Option<VReg> {
    let (opcode, immediates): (_, &[i64]) = match b.op() {
        Op::And => ("V_AND_B32_e64", &[]),
        Op::Or => ("V_OR_B32_e64", &[]),
        Op::Xor => ("V_XOR_B32_e64", &[]),
        Op::Add | Op::Sub => return Some(add(b, Direction::of(b.op()))),
        Op::Mul if bug!(b, MulUsesTwentyFourBits) => ("V_MUL_U32_U24_e64", &[0]),
        Op::Mul => ("V_MUL_LO_U32_e64", &[]),
        Op::UMulH => ("V_MUL_HI_U32_e64", &[]),
        Op::SMulH => ("V_MUL_HI_I32_e64", &[]),
        Op::UMin => ("V_MIN_U32_e64", &[]),
        Op::UMax => ("V_MAX_U32_e64", &[]),
        Op::SMin => ("V_MIN_I32_e64", &[]),
        Op::SMax => ("V_MAX_I32_e64", &[]),
        Op::Shl => ("V_LSHLREV_B32_e64", &[]),
        Op::LShr => ("V_LSHRREV_B32_e64", &[]),
        Op::AShr => ("V_ASHRREV_I32_e64", &[]),
        Op::Ctpop => ("V_BCNT_U32_B32_e64", &[0]),
        Op::CtlzZeroUndef => ("V_FFBH_U32_e64", &[]),
        Op::CttzZeroUndef => ("V_FFBL_B32_e64", &[]),
        Op::BitReverse => ("V_BFREV_B32_e64", &[]),
        Op::SExtInReg => ("V_BFE_I32_e64", &[0, b.imm().into()]),
        _ => return None,
    };
    Some(select_as(b, opcode, immediates))
}

/// Before gfx9 every add writes a carry.
fn add(b: &Builder, direction: Direction) -> VReg {
    let [x, y] = b.args();
    match direction {
        _ if !b.cpu().has_gfx9() => add_words(b, direction, x, y, None)[0],
        Direction::Add => select_as(b, "V_ADD_U32_e64", &[0]),
        Direction::Subtract => select_as(b, "V_SUB_U32_e64", &[0]),
    }
}

/// A disjoint `G_OR` is a sum. Selecting it as one lets a flag that was wrongly kept show in the machine code.
pub(super) fn disjoint_or(b: &Builder) -> Option<VReg> {
    b.inst().flags.contains(Flags::DISJOINT).then(|| add(b, Direction::Add))
}

pub(super) fn alu_16(b: &Builder) -> VReg {
    match b.op() {
        Op::Add => select_as(b, "V_ADD_U16_e64", &[0]),
        Op::Sub => select_as(b, "V_SUB_U16_e64", &[0]),
        Op::Mul => select_as(b, "V_MUL_LO_U16_e64", &[]),
        op => select_as(b, &format!("V_{}_e64", stem_16(op)), &[]),
    }
}

pub(super) fn packed(b: &Builder) -> VReg {
    let stem = match b.op() {
        Op::Add => "ADD_U16",
        Op::Sub => "SUB_I16",
        Op::Mul => "MUL_LO_U16",
        op => stem_16(op),
    };
    let [x, y] = b.args();
    let (x, y) = if stem.contains("REV_") { (y, x) } else { (x, y) };
    let second = if bug!(b, PackedHighLaneReadsLowHalf) { OFF } else { OP_SEL_HI };
    let operands = [OP_SEL_HI, x.into(), second, y.into(), OFF, OFF, OFF, OFF, OFF, exec()];
    machine(b, &format!("V_PK_{stem}"), VGPR, operands)
}

fn stem_16(op: Op) -> &'static str {
    match op {
        Op::UMin => "MIN_U16",
        Op::UMax => "MAX_U16",
        Op::SMin => "MIN_I16",
        Op::SMax => "MAX_I16",
        Op::Shl => "LSHLREV_B16",
        Op::LShr => "LSHRREV_B16",
        _ => "ASHRREV_I16",
    }
}

pub(super) fn shift_64(b: &Builder) -> VReg {
    let (old, new) = match b.op() {
        Op::Shl => ("V_LSHL_B64_e64", "V_LSHLREV_B64_e64"),
        Op::LShr => ("V_LSHR_B64_e64", "V_LSHRREV_B64_e64"),
        _ => ("V_ASHR_I64_e64", "V_ASHRREV_I64_e64"),
    };
    select_as(b, if b.cpu().has_gfx8() { new } else { old }, &[])
}

pub(super) fn carry(b: &Builder) -> [VReg; 2] {
    let [x, y] = b.args();
    add_words(b, Direction::of(b.op()), x, y, b.uses().nth(2))
}

pub(super) fn add_words(b: &Builder, direction: Direction, x: VReg, y: VReg, carry: Option<VReg>) -> [VReg; 2] {
    let opcode = match (direction, carry) {
        (Direction::Add, None) => "V_ADD_CO_U32_e64",
        (Direction::Add, Some(_)) => "V_ADDC_U32_e64",
        (Direction::Subtract, None) => "V_SUB_CO_U32_e64",
        (Direction::Subtract, Some(_)) => "V_SUBB_U32_e64",
    };
    let results = [new_reg(b, Bank::Vgpr, 32), new_reg(b, Bank::Vcc, 64)];
    let operands = [x, y].into_iter().chain(carry).map(Into::into).chain([OFF, exec()]);
    b.push(Inst::new(opcode, results.map(Into::into), operands));
    results
}

pub(super) fn compare(b: &Builder) -> VReg {
    let [x, y] = b.args();
    let pred = if b.pred() == Pred::Sle && bug!(b, CompareDropsEquality) { Pred::Slt } else { b.pred() };
    machine(b, &format!("V_CMP_{}{}_e64", relation(pred), b.bits_of(x)), (Bank::Vcc, 64), [x.into(), y.into(), exec()])
}

/// The value for a false condition comes first.
pub(super) fn select(b: &Builder) -> VReg {
    let [condition, then, otherwise] = b.args();
    let operands = [OFF, otherwise.into(), OFF, then.into(), condition.into(), exec()];
    machine(b, "V_CNDMASK_B32_e64", VGPR, operands)
}
