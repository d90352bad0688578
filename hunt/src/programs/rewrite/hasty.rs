//! Selects one pattern of AMDGPU's in a function that is otherwise generic, and checks none of its side conditions.
//!
//! Whether that is right depends on the CPU, the size of a wave, the range of a constant or the banks.

use mirtv_ir::{Arch, Inst, Op, Operand, Type};

use super::code::uses;
use super::editor::{Editor, Spot, result};

/// Gives the instruction to put at the spot.
type Pattern = fn(&mut Editor, &mut Spot) -> Option<Inst>;

/// Each with the opcode that it starts from, and a CPU that has its instructions.
const PATTERNS: &[(Op, Pattern, &str)] = &[
    (Op::Constant, move_constant, "gfx900"),
    (Op::Add, shift_and_add, "gfx942"),
    (Op::Shl, shift_and_add, "gfx942"),
    (Op::Add, add_three, "gfx900"),
    (Op::Select, compare_and_select, "gfx1010"),
    (Op::Trunc, uniform_condition, "gfx1200"),
];

pub(super) fn retarget(editor: &mut Editor) -> Option<()> {
    editor.function.target = editor.platform.retarget(&editor.function.target, editor.dice);
    Some(())
}

pub(super) fn select(editor: &mut Editor) -> Option<()> {
    (editor.function.target.arch() == Arch::Amdgpu).then_some(())?;
    let (op, pattern, cpu) = editor.dice.pick(PATTERNS);
    let mut spots = editor.spots(|inst| inst.op() == Some(op));
    let first = editor.dice.pick_from(0..spots.len())?;
    spots.rotate_left(first);
    let (selected, spot) = spots.into_iter().find_map(|mut spot| Some((pattern(editor, &mut spot)?, spot)))?;
    editor[spot] = selected;
    retarget(editor)?;
    if !editor.dice.one_in(3) {
        editor.function.target.cpu = Some(cpu.into());
    }
    Some(())
}

fn result_bits(editor: &Editor, spot: Spot) -> Option<u32> {
    Some(editor.ty(result(&editor[spot])?)?.bits())
}

/// A machine instruction with the result of the one at `spot`, which gets a class.
fn machine(editor: &mut Editor, spot: Spot, class: &str, opcode: &str, operands: Vec<Operand>) -> Option<Inst> {
    let vreg = result(&editor[spot])?;
    editor.function.regs[vreg.index()].class = Some(class.into());
    Some(Inst::new(opcode, [vreg.into()], operands))
}

/// A copy of a generic value in a register of a class.
fn copied(editor: &mut Editor, spot: &mut Spot, value: &Operand, class: &str) -> Operand {
    let vreg = editor.new_reg_in(class);
    editor.insert(spot, Inst::new(Op::Copy, [vreg.into()], [value.clone()]));
    vreg.into()
}

fn move_constant(editor: &mut Editor, spot: &mut Spot) -> Option<Inst> {
    let value = editor.constant_in(&result(&editor[*spot])?.into())?;
    (result_bits(editor, *spot)? == 64).then_some(())?;
    machine(editor, *spot, "sreg_64", "S_MOV_B64", vec![Operand::Imm(value)])
}

fn shift_and_add(editor: &mut Editor, spot: &mut Spot) -> Option<Inst> {
    let (opcode, class) = match result_bits(editor, *spot)? {
        32 => ("V_LSHL_ADD_U32_e64", "vgpr_32"),
        64 => ("V_LSHL_ADD_U64_e64", "vreg_64_align2"),
        _ => return None,
    };
    let operands = editor[*spot].operands.clone();
    let (shift, addend) = match editor[*spot].op()? {
        Op::Shl => (operands.clone(), None),
        _ => (editor.operands_of(Op::Shl, &operands[0])?, Some(&operands[1])),
    };
    let count = Operand::Imm(editor.constant_in(&shift[1])?);
    let a = copied(editor, spot, &shift[0], class);
    let b = addend.map_or(Operand::Imm(0), |addend| copied(editor, spot, addend, class));
    machine(editor, *spot, class, opcode, vec![a, count, b, uses("exec")])
}

fn add_three(editor: &mut Editor, spot: &mut Spot) -> Option<Inst> {
    let sum = editor[*spot].operands.clone();
    let inner = editor.operands_of(Op::Add, &sum[0]).filter(|_| result_bits(editor, *spot) == Some(32))?;
    let [a, b, c] = [&inner[0], &inner[1], &sum[1]].map(|value| copied(editor, spot, value, "vgpr_32"));
    machine(editor, *spot, "vgpr_32", "V_ADD3_U32_e64", vec![a, b, c, uses("exec")])
}

fn compare_and_select(editor: &mut Editor, spot: &mut Spot) -> Option<Inst> {
    /// By the number of the predicate.
    const TESTS: [&str; 10] = ["EQ_U", "NE_U", "GT_U", "GE_U", "LT_U", "LE_U", "GT_I", "GE_I", "LT_I", "LE_I"];
    let arms = editor[*spot].operands.clone();
    let test = editor.operands_of(Op::ICmp, &arms[0]).filter(|_| result_bits(editor, *spot) == Some(32))?;
    let Operand::Pred(pred) = test[0] else { return None };
    (editor.ty(test[1].vreg()?)? == Type::scalar(32)).then_some(())?;
    let [a, b, then, otherwise] =
        [&test[1], &test[2], &arms[1], &arms[2]].map(|it| copied(editor, spot, it, "vgpr_32"));
    let class = editor.dice.pick(&["sreg_32_xm0_xexec", "sreg_64_xexec"]);
    let mask = editor.new_reg_in(class);
    let compare = format!("V_CMP_{}32_e64", TESTS[pred as usize]);
    editor.insert(spot, Inst::new(compare.as_str(), [mask.into()], [a, b, uses("exec")]));
    let operands = vec![Operand::Imm(0), otherwise, Operand::Imm(0), then, mask.into(), uses("exec")];
    machine(editor, *spot, "vgpr_32", "V_CNDMASK_B32_e64", operands)
}

fn uniform_condition(editor: &mut Editor, spot: &mut Spot) -> Option<Inst> {
    let word = editor[*spot].operands[0].clone();
    (result_bits(editor, *spot)? == 1 && editor.ty(word.vreg()?)? == Type::scalar(32)).then_some(())?;
    machine(editor, *spot, "vcc", "G_AMDGPU_COPY_VCC_SCC", vec![word])
}
