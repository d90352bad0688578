//! A small selector for X86-64.

use mirtv_ir::{Inst, Op, Operand, Pred, RegOperand};

use super::accessed_bits;
use crate::programs::rewrite::code::{Code, sets, uses};

/// A generic opcode, the stem of its machine opcodes, and their least width.
const OPERATIONS: &[(Op, &str, u32)] = &[
    (Op::Add, "ADD", 8),
    (Op::PtrAdd, "ADD", 8),
    (Op::Sub, "SUB", 8),
    (Op::And, "AND", 8),
    (Op::Or, "OR", 8),
    (Op::Xor, "XOR", 8),
    (Op::Mul, "IMUL", 16),
];

const SHIFTS: &[(Op, &str)] = &[(Op::Shl, "SHL"), (Op::LShr, "SHR"), (Op::AShr, "SAR")];

pub(super) fn select(code: &mut Code, inst: &Inst) -> Option<()> {
    let (op, operands) = (inst.op()?, inst.explicit());
    match op {
        Op::Load | Op::Store => return access(code, inst),
        Op::BrCond => {
            let condition = compare(code, &operands[0])?;
            code.effect("JCC_1", [operands[1].clone(), condition, uses("eflags")]);
            return Some(());
        }
        _ => {}
    }
    let bits = code.bits(&inst.defs.first()?.clone().into())?;
    let class = &general(bits)?;
    let result = match op {
        Op::Select if bits > 8 => {
            let [then, otherwise] = [1, 2].map(|index| code.copy(&operands[index], class));
            let condition = compare(code, &operands[0])?;
            code.compute(&format!("CMOV{bits}rr"), class, [otherwise, then, condition, uses("eflags")])
        }
        Op::ZExt if (code.bits(&operands[0])?, bits) == (32, 64) => {
            let narrow = code.copy(&operands[0], "gr32");
            let moved = code.compute("MOV32rr", "gr32", [narrow]);
            code.compute("SUBREG_TO_REG", class, [Operand::Imm(0), moved, Operand::SubRegIndex("sub_32bit".into())])
        }
        Op::Shl | Op::LShr | Op::AShr => {
            let (_, stem) = SHIFTS.iter().find(|(known, _)| *known == op)?;
            let amount = code.editor.constant_in(&operands[1]).filter(|amount| (0..bits.into()).contains(amount))?;
            let value = code.copy(&operands[0], class);
            code.compute(&format!("{stem}{bits}ri"), class, [value, Operand::Imm(amount), sets("eflags")])
        }
        _ => {
            let (_, stem, _) = OPERATIONS.iter().find(|&&(known, _, least)| known == op && bits >= least)?;
            code.bits(&operands[1]).filter(|&width| width == bits)?;
            let [a, b] = [0, 1].map(|index| code.copy(&operands[index], class));
            code.compute(&format!("{stem}{bits}rr"), class, [a, b, sets("eflags")])
        }
    };
    code.replace(inst, result)
}

fn general(bits: u32) -> Option<String> {
    [8, 16, 32, 64].contains(&bits).then(|| format!("gr{bits}"))
}

/// Sets the flags, and gives the code of the condition.
fn compare(code: &mut Code, condition: &Operand) -> Option<Operand> {
    use Pred::*;
    let [Operand::Pred(pred), a, b] = &code.editor.operands_of(Op::ICmp, condition)?[..] else { return None };
    let codes = [(Ult, 2), (Uge, 3), (Eq, 4), (Ne, 5), (Ule, 6), (Ugt, 7), (Slt, 12), (Sge, 13), (Sle, 14), (Sgt, 15)];
    let (_, number) = codes.into_iter().find(|(known, _)| known == pred)?;
    let bits = code.bits(a)?;
    let operands = [code.copy(a, &general(bits)?), code.copy(b, &general(bits)?), sets("eflags")];
    code.effect(&format!("CMP{bits}rr"), operands);
    Some(Operand::Imm(number))
}

fn access(code: &mut Code, inst: &Inst) -> Option<()> {
    let bits = accessed_bits(inst)?;
    let (pointer, stored) = inst.explicit().split_last()?;
    let value = stored.first().cloned().or_else(|| Some(inst.defs.first()?.clone().into()))?;
    let class = &general(code.bits(&value).filter(|&width| width == bits)?)?;
    let (base, offset) = code.editor.base_and_offset(pointer, |offset| i32::try_from(offset).is_ok());
    let none = || RegOperand::physical("noreg").into();
    let address = [code.copy(&base, "gr64"), Operand::Imm(1), none(), Operand::Imm(offset), none()];
    if stored.is_empty() {
        let loaded = code.compute(&format!("MOV{bits}rm"), class, address);
        code.copy_mem_operand(inst)?;
        return code.replace(inst, loaded);
    }
    let value = code.copy(&value, class);
    code.effect(&format!("MOV{bits}mr"), address.into_iter().chain([value]));
    code.copy_mem_operand(inst)
}
