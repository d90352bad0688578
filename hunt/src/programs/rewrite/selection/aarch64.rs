//! A small selector for AArch64.

use mirtv_ir::{FloatPred, Inst, Op, Operand, Pred, RegOperand};

use super::accessed_bits;
use crate::programs::rewrite::code::{Code, sets, uses};

/// A generic opcode, and what comes before and after the letter of the width.
const OPERATIONS: &[(Op, &str, &str)] = &[
    (Op::Add, "ADD", "rr"),
    (Op::PtrAdd, "ADD", "rr"),
    (Op::Sub, "SUB", "rr"),
    (Op::And, "AND", "rr"),
    (Op::Or, "ORR", "rr"),
    (Op::Xor, "EOR", "rr"),
    (Op::Shl, "LSLV", "r"),
    (Op::LShr, "LSRV", "r"),
    (Op::AShr, "ASRV", "r"),
    (Op::RotR, "RORV", "r"),
    (Op::UDiv, "UDIV", "r"),
    (Op::SDiv, "SDIV", "r"),
    (Op::Ctlz, "CLZ", "r"),
];

const ON_FLOATS: &[(Op, &str, &str)] = &[
    (Op::FAdd, "FADD", "rr"),
    (Op::FSub, "FSUB", "rr"),
    (Op::FMul, "FMUL", "rr"),
    (Op::Fma, "FMADD", "rrr"),
    (Op::FNeg, "FNEG", "r"),
];

pub(super) fn select(code: &mut Code, inst: &Inst) -> Option<()> {
    let (op, operands) = (inst.op()?, inst.explicit());
    match op {
        Op::Load | Op::ZExtLoad | Op::Store => return access(code, inst),
        Op::BrCond => {
            let condition = compare(code, &operands[0])?;
            code.effect("Bcc", [condition, operands[1].clone(), uses("nzcv")]);
            return Some(());
        }
        _ => {}
    }
    let bits = code.bits(&inst.defs.first()?.clone().into())?;
    let (letter, class) = general(bits)?;
    let result = match op {
        Op::Select => {
            let [a, b] = [1, 2].map(|index| code.copy(&operands[index], class));
            let condition = compare(code, &operands[0])?;
            code.compute(&format!("CSEL{letter}r"), class, [a, b, condition, uses("nzcv")])
        }
        Op::ZExt if (code.bits(&operands[0])?, bits) == (32, 64) => {
            let narrow = code.copy(&operands[0], "gpr32");
            let moved = code.compute("ORRWrs", "gpr32", [RegOperand::physical("wzr").into(), narrow, Operand::Imm(0)]);
            code.compute("SUBREG_TO_REG", class, [Operand::Imm(0), moved, Operand::SubRegIndex("sub_32".into())])
        }
        _ if operands.iter().any(|operand| code.bits(operand) != Some(bits)) => return None,
        _ => {
            let (rows, (letter, class)) =
                if op.is_float() { (ON_FLOATS, float(bits)?) } else { (OPERATIONS, (letter, class)) };
            let (_, stem, form) = rows.iter().find(|(known, ..)| *known == op)?;
            let operands: Vec<Operand> = operands.iter().map(|operand| code.copy(operand, class)).collect();
            code.compute(&format!("{stem}{letter}{form}"), class, operands)
        }
    };
    code.replace(inst, result)
}

/// The letter and the class of general registers of a width.
fn general(bits: u32) -> Option<(char, &'static str)> {
    match bits {
        32 => Some(('W', "gpr32")),
        64 => Some(('X', "gpr64")),
        _ => None,
    }
}

/// The same for floats.
fn float(bits: u32) -> Option<(char, &'static str)> {
    match bits {
        32 => Some(('S', "fpr32")),
        64 => Some(('D', "fpr64")),
        _ => None,
    }
}

/// Sets the flags, and gives the code of the condition.
fn compare(code: &mut Code, condition: &Operand) -> Option<Operand> {
    let [pred, a, b] = <[Operand; 3]>::try_from(code.editor.definition(condition)?.operands.clone()).ok()?;
    let (bits, number) = (code.bits(&a)?, condition_code(&pred)?);
    let (letter, class) = if matches!(pred, Operand::Pred(_)) { general(bits)? } else { float(bits)? };
    let operands = [code.copy(&a, class), code.copy(&b, class), sets("nzcv")];
    match pred {
        Operand::Pred(_) => _ = code.compute(&format!("SUBS{letter}rr"), class, operands),
        _ => code.effect(&format!("FCMP{letter}rr"), operands),
    }
    Some(Operand::Imm(number))
}

/// `None` for a predicate that no one condition tests.
fn condition_code(pred: &Operand) -> Option<i64> {
    use FloatPred as F;
    use Operand::{FloatPred as Float, Pred as Int};
    Some(match pred {
        Int(Pred::Eq) | Float(F::Oeq) => 0,   // eq
        Int(Pred::Ne) | Float(F::Une) => 1,   // ne
        Int(Pred::Uge) | Float(F::Uge) => 2,  // hs
        Int(Pred::Ult) | Float(F::Olt) => 3,  // lo
        Float(F::Uno) => 6,                   // vs
        Float(F::Ord) => 7,                   // vc
        Int(Pred::Ugt) | Float(F::Ugt) => 8,  // hi
        Int(Pred::Ule) | Float(F::Ole) => 9,  // ls
        Int(Pred::Sge) | Float(F::Oge) => 10, // ge
        Int(Pred::Slt) | Float(F::Ult) => 11, // lt
        Int(Pred::Sgt) | Float(F::Ogt) => 12, // gt
        Int(Pred::Sle) | Float(F::Ule) => 13, // le
        _ => return None,
    })
}

fn access(code: &mut Code, inst: &Inst) -> Option<()> {
    let bits = accessed_bits(inst)?;
    let (pointer, stored) = inst.explicit().split_last()?;
    let size = ["BB", "HH", "W", "X"][bits.ilog2() as usize - 3];
    let (_, class) = general(bits.max(32))?;
    let value = stored.first().cloned().or_else(|| Some(inst.defs.first()?.clone().into()))?;
    code.bits(&value).filter(|&width| width <= bits.max(32))?;
    let (base, offset) = code.editor.base_and_offset(pointer, |offset| (-256..256).contains(&offset));
    let address = [code.copy(&base, "gpr64sp"), Operand::Imm(offset)];
    if stored.is_empty() {
        let loaded = code.compute(&format!("LDUR{size}i"), class, address);
        code.copy_mem_operand(inst)?;
        return code.replace(inst, loaded);
    }
    let value = code.copy(&value, class);
    code.effect(&format!("STUR{size}i"), [value].into_iter().chain(address));
    code.copy_mem_operand(inst)
}
