//! A small selector for RISC-V.
//!
//! It selects what works on whole registers, and leaves the rest generic.

use mirtv_ir::{Flags, Function, Inst, Op, Operand, Pred, RegOperand};

use crate::programs::dice::Dice;
use crate::programs::rewrite::editor::{Editor, Spot, result};
use crate::programs::structured::Platform;

/// A generic opcode, the feature that it needs, and its machine opcodes: on registers, and with an immediate.
const OPERATIONS: &[(Op, &str, &str, Option<&str>)] = &[
    (Op::Add, "", "ADD", Some("ADDI")),
    (Op::PtrAdd, "", "ADD", Some("ADDI")),
    (Op::Sub, "", "SUB", None),
    (Op::And, "", "AND", Some("ANDI")),
    (Op::Or, "", "OR", Some("ORI")),
    (Op::Xor, "", "XOR", Some("XORI")),
    (Op::Shl, "", "SLL", Some("SLLI")),
    (Op::LShr, "", "SRL", Some("SRLI")),
    (Op::AShr, "", "SRA", Some("SRAI")),
    (Op::Mul, "m", "MUL", None),
    (Op::UDiv, "m", "DIVU", None),
    (Op::SDiv, "m", "DIV", None),
    (Op::URem, "m", "REMU", None),
    (Op::SRem, "m", "REM", None),
    (Op::UMin, "zbb", "MINU", None),
    (Op::SMax, "zbb", "MAX", None),
    (Op::RotR, "zbb", "ROR", Some("RORI")),
    (Op::Ctlz, "zbb", "CLZ", None),
    (Op::Cttz, "zbb", "CTZ", None),
    (Op::Ctpop, "zbb", "CPOP", None),
];

/// The conditions that branches have, in the order of their codes.
const BRANCHES: [(Pred, &str); 6] = [
    (Pred::Eq, "BEQ"),
    (Pred::Ne, "BNE"),
    (Pred::Slt, "BLT"),
    (Pred::Sge, "BGE"),
    (Pred::Ult, "BLTU"),
    (Pred::Uge, "BGEU"),
];

/// An opcode and its operands.
type Selected = (&'static str, Vec<Operand>);

pub(super) fn select(function: &Function, platform: &'static Platform, dice: &mut dyn Dice) -> Function {
    let mut editor = Editor { function: function.clone(), platform, dice };
    // Backwards, so that patterns still see the generic instructions that define their operands.
    for spot in editor.spots(|_| true).into_iter().rev() {
        let Some((opcode, operands)) = selected(&editor, spot) else { continue };
        let old = editor[spot].clone();
        let new = Inst { opcode: opcode.into(), flags: Flags::empty(), operands, ..old };
        if new.reads().chain(&new.defs).all(|reg| fills_register(&editor, reg)) {
            editor[spot] = new;
        }
    }
    editor.drop_dead_code();
    assign_classes(&mut editor.function);
    editor.function
}

fn fills_register(editor: &Editor, reg: &RegOperand) -> bool {
    reg.vreg().is_none_or(|vreg| editor.ty(vreg).is_some_and(|ty| ty.bits() == editor.platform.word))
}

/// A register keeps its type only while a generic instruction names it.
fn assign_classes(function: &mut Function) {
    let named_by = |is_wanted: fn(&Inst) -> bool| -> Vec<_> {
        let insts = function.insts().filter(|inst| is_wanted(inst));
        insts.flat_map(|inst| inst.reads().chain(&inst.defs)).filter_map(RegOperand::vreg).collect()
    };
    let by_machine = named_by(|inst| inst.is_machine_code());
    let by_generic = named_by(|inst| inst.opcode.is_generic());
    for vreg in by_machine {
        let info = &mut function.regs[vreg.index()];
        info.class = Some("gpr".into());
        info.ty = info.ty.filter(|_| by_generic.contains(&vreg));
    }
}

fn selected(editor: &Editor, spot: Spot) -> Option<Selected> {
    let (inst, zero) = (&editor[spot], Operand::from(RegOperand::physical("x0")));
    let operands = inst.operands.clone();
    Some(match inst.op()? {
        Op::Constant => match editor.constant_in(&result(inst)?.into())? {
            value @ -2048..2048 => ("ADDI", vec![zero, Operand::Imm(value)]),
            value @ 0..0x8000_0000 if value % 0x1000 == 0 => ("LUI", vec![Operand::Imm(value >> 12)]),
            value => ("PseudoMovImm", vec![Operand::Imm(value)]),
        },
        Op::FrameIndex => ("ADDI", vec![operands[0].clone(), Operand::Imm(0)]),
        Op::GlobalValue => global_address(&operands[0])?,
        Op::Load | Op::SExtLoad | Op::ZExtLoad | Op::Store => access(editor, inst)?,
        Op::Br => ("PseudoBR", operands),
        Op::BrCond => {
            let (code, [a, b]) = comparison(editor, &operands[0])?;
            let (_, opcode) = BRANCHES[code];
            (opcode, vec![a, b, operands[1].clone()])
        }
        Op::Select => {
            let (code, [a, b]) = comparison(editor, &operands[0])?;
            ("Select_GPR_Using_CC_GPR", [&[a, b, Operand::Imm(code as i64)], &operands[1..]].concat())
        }
        op => scaled_sum(editor, inst).or_else(|| operation(editor, op, operands))?,
    })
}

/// Each of the two globals has a code model of its own.
fn global_address(global: &Operand) -> Option<Selected> {
    let Operand::Global { name, offset: 0 } = global else { return None };
    let part = |part| Operand::Other(format!("target-flags(riscv-{part}) @{name}").into());
    Some(if name == "a" {
        ("PseudoLLA", vec![global.clone()])
    } else {
        ("PseudoMovAddr", ["hi", "lo"].map(part).into())
    })
}

fn has(editor: &Editor, feature: &str) -> bool {
    feature.is_empty() || editor.function.target.feature(feature) == Some(true)
}

fn operation(editor: &Editor, op: Op, operands: Vec<Operand>) -> Option<Selected> {
    let row = OPERATIONS.iter().find(|&&(known, feature, ..)| known == op && has(editor, feature));
    let &(_, _, on_registers, with_immediate) = row?;
    let is_shift = matches!(op, Op::Shl | Op::LShr | Op::AShr | Op::RotR);
    let field = if is_shift { 0..editor.platform.word.into() } else { -2048..2048 };
    let immediate = operands.get(1).and_then(|operand| editor.constant_in(operand)).filter(|it| field.contains(it));
    Some(match with_immediate.zip(immediate) {
        Some((opcode, immediate)) => (opcode, vec![operands[0].clone(), Operand::Imm(immediate)]),
        None => (on_registers, operands),
    })
}

fn scaled_sum(editor: &Editor, inst: &Inst) -> Option<Selected> {
    (inst.op() == Some(Op::Add) && has(editor, "zba")).then_some(())?;
    let shift = editor.operands_of(Op::Shl, &inst.operands[0])?;
    let opcode = match editor.constant_in(&shift[1])? {
        1 => "SH1ADD",
        2 => "SH2ADD",
        3 => "SH3ADD",
        _ => return None,
    };
    Some((opcode, vec![shift[0].clone(), inst.operands[1].clone()]))
}

fn access(editor: &Editor, inst: &Inst) -> Option<Selected> {
    let opcodes = match inst.op()? {
        Op::Store => ["SB", "SH", "SW", "SD"],
        Op::ZExtLoad => ["LBU", "LHU", "LWU", "LD"],
        _ => ["LB", "LH", "LW", "LD"],
    };
    let bits = inst.memory.first().filter(|access| access.atomic.is_none())?.ty?.bits();
    let opcode = opcodes[[8, 16, 32, 64].iter().position(|&size| size == bits)?];
    let (pointer, value) = inst.explicit().split_last()?;
    let (base, offset) = editor.base_and_offset(pointer, |offset| (-2048..2048).contains(&offset));
    Some((opcode, [value, &[base, Operand::Imm(offset)]].concat()))
}

/// The code of a condition in [`BRANCHES`], and its operands in that order.
fn comparison(editor: &Editor, condition: &Operand) -> Option<(usize, [Operand; 2])> {
    let [Operand::Pred(pred), a, b] = <[Operand; 3]>::try_from(editor.operands_of(Op::ICmp, condition)?).ok()? else {
        return None;
    };
    let (pred, operands) = match pred {
        Pred::Ugt => (Pred::Ult, [b, a]),
        Pred::Ule => (Pred::Uge, [b, a]),
        Pred::Sgt => (Pred::Slt, [b, a]),
        Pred::Sle => (Pred::Sge, [b, a]),
        _ => (pred, [a, b]),
    };
    Some((BRANCHES.iter().position(|&(known, _)| known == pred)?, operands))
}
