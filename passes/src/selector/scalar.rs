//! Selection for the scalar unit.

use mirtv_ir::{Inst, Op, Operand, Pred, RegFlags, RegOperand, VReg};

use super::emit::{SGPR, dead_scc, implicit, machine, relation};
use crate::Builder;
use crate::builder::Direction;
use crate::cpu::{Bank, S32};

fn writes_scc() -> Operand {
    implicit("scc", RegFlags::DEF)
}

/// Puts a condition into `$scc`, and gives the operand that reads it.
pub(super) fn load_scc(b: &Builder, condition: VReg) -> Operand {
    b.push(Inst::new(Op::Copy, [RegOperand::physical("scc")], [condition.into()]));
    implicit("scc", RegFlags::empty())
}

fn save_scc(b: &Builder) -> VReg {
    machine(b, "COPY", SGPR, [RegOperand::physical("scc").into()])
}

pub(super) fn alu(b: &Builder) -> Option<VReg> {
    let (opcode, sets_scc) = match b.op() {
        Op::And => ("S_AND_B32", true),
        Op::Or => ("S_OR_B32", true),
        Op::Xor => ("S_XOR_B32", true),
        Op::Add => ("S_ADD_I32", true),
        Op::Sub => ("S_SUB_I32", true),
        Op::Mul => ("S_MUL_I32", false),
        Op::UMulH if b.cpu().has_gfx9() => ("S_MUL_HI_U32", false),
        Op::SMulH if b.cpu().has_gfx9() => ("S_MUL_HI_I32", false),
        Op::UMin => ("S_MIN_U32", true),
        Op::UMax => ("S_MAX_U32", true),
        Op::SMin => ("S_MIN_I32", true),
        Op::SMax => ("S_MAX_I32", true),
        Op::Shl => ("S_LSHL_B32", true),
        Op::LShr => ("S_LSHR_B32", true),
        Op::AShr => ("S_ASHR_I32", true),
        Op::Ctpop => ("S_BCNT1_I32_B32", true),
        Op::CtlzZeroUndef => ("S_FLBIT_I32_B32", false),
        Op::CttzZeroUndef => ("S_FF1_I32_B32", false),
        Op::BitReverse => ("S_BREV_B32", false),
        Op::SExtInReg => return Some(sign_extend(b, b.imm())),
        _ => return None,
    };
    Some(machine(b, opcode, SGPR, b.uses().map(Into::into).chain(sets_scc.then(dead_scc))))
}

pub(super) fn alu_64(b: &Builder) -> VReg {
    on_pair(b, Bank::Sgpr)
}

pub(super) fn lane_mask_logic(b: &Builder) -> VReg {
    on_pair(b, Bank::Vcc)
}

fn on_pair(b: &Builder, bank: Bank) -> VReg {
    let opcode = match b.op() {
        Op::And => "S_AND_B64",
        Op::Or => "S_OR_B64",
        Op::Xor if bank == Bank::Vcc && bug!(b, LaneMaskXorIsOr) => "S_OR_B64",
        Op::Xor => "S_XOR_B64",
        Op::Shl => "S_LSHL_B64",
        Op::LShr => "S_LSHR_B64",
        _ => "S_ASHR_I64",
    };
    machine(b, opcode, (bank, 64), b.uses().map(Into::into).chain([dead_scc()]))
}

pub(super) fn extend(b: &Builder) -> VReg {
    let [x] = b.args();
    match b.op() {
        Op::SExt => sign_extend(b, b.bits_of(x)),
        _ => machine(b, "S_AND_B32", SGPR, [x.into(), Operand::Imm((1 << b.bits_of(x)) - 1), dead_scc()]),
    }
}

/// The field's width goes in bits 16 to 22 of the second operand, and its start below.
fn sign_extend(b: &Builder, bits: u32) -> VReg {
    let [x] = b.args();
    let field = i64::from(bits) << if bug!(b, BitFieldWidthMisplaced) { 8 } else { 16 };
    machine(b, "S_BFE_I32", SGPR, [x.into(), Operand::Imm(field), dead_scc()])
}

pub(super) fn carry(b: &Builder) -> [VReg; 2] {
    let [x, y] = b.args();
    add_words(b, Direction::of(b.op()), x, y, b.uses().nth(2))
}

pub(super) fn add_words(b: &Builder, direction: Direction, x: VReg, y: VReg, carry: Option<VReg>) -> [VReg; 2] {
    let opcode = match (direction, carry) {
        (Direction::Add, None) if bug!(b, ScalarCarryIsSignedOverflow) => "S_ADD_I32",
        (Direction::Add, None) => "S_ADD_U32",
        (Direction::Add, Some(_)) => "S_ADDC_U32",
        (Direction::Subtract, None) => "S_SUB_U32",
        (Direction::Subtract, Some(_)) => "S_SUBB_U32",
    };
    let carry = carry.map(|carry| load_scc(b, carry));
    [machine(b, opcode, SGPR, [x.into(), y.into(), writes_scc()].into_iter().chain(carry)), save_scc(b)]
}

pub(super) fn compare(b: &Builder) -> Option<VReg> {
    let [x, y] = b.args();
    let pred = b.pred();
    if b.type_of(x) != S32 && !(b.cpu().has_gfx8() && matches!(pred, Pred::Eq | Pred::Ne)) {
        return None;
    }
    let opcode = format!("S_CMP_{}{}", relation(pred).replace("NE", "LG"), b.bits_of(x));
    b.push(Inst::new(opcode.as_str(), [], [x.into(), y.into(), writes_scc()]));
    Some(save_scc(b))
}

pub(super) fn select(b: &Builder) -> VReg {
    let [condition, then, otherwise] = b.args();
    let opcode = if b.ty() == S32 { "S_CSELECT_B32" } else { "S_CSELECT_B64" };
    machine(b, opcode, (Bank::Sgpr, b.width()), [then.into(), otherwise.into(), load_scc(b, condition)])
}
