//! Lowers a conversion or a comparison of floats to a call of RISC-V's runtime library, rightly or hastily.

use mirtv_ir::{Arch, Inst, Op, Operand, Pred, Reg, RegOperand, Type};

use super::editor::Editor;

/// The mask of the convention for a machine with no floats.
const MASK: &str = "csr_ilp32_lp64";

pub(super) fn call_routine(editor: &mut Editor) -> Option<()> {
    lower(editor, false)
}

/// A mutation: an `int` is not sign-extended, or a comparison is taken to give only -1, 0 or 1.
pub(super) fn call_routine_hastily(editor: &mut Editor) -> Option<()> {
    lower(editor, true)
}

fn lower(editor: &mut Editor, is_hasty: bool) -> Option<()> {
    let convention = editor.platform.convention.filter(|_| editor.function.target.arch() == Arch::RiscV)?;
    // This convention preserves no register for floats.
    let is_for_floats = |it: &RegOperand| matches!(&it.reg, Reg::Physical(name) if name.starts_with('f'));
    let names_floats = editor.function.insts().flat_map(|inst| inst.reads().chain(inst.writes())).any(is_for_floats);
    let mut spot = editor.pick(|inst| matches!(inst.op(), Some(Op::SiToFp | Op::FCmp))).filter(|_| !names_floats)?;
    let inst = editor.remove(spot);
    let int = Type::scalar(32);
    let word = Type::scalar(editor.platform.word);
    let text = editor.function.display_inst(&inst);
    let (name, extend, test) = match inst.op()? {
        Op::SiToFp if editor.ty(inst.defs[0].vreg()?)? == int => {
            ("&__floatsisf", if is_hasty { Op::ZExt } else { Op::SExt }, None)
        }
        _ if text.contains("(olt)") => {
            ("&__ltsf2", Op::AnyExt, Some(if is_hasty { (Pred::Eq, -1) } else { (Pred::Slt, 0) }))
        }
        _ if text.contains("(ogt)") => {
            ("&__gtsf2", Op::AnyExt, Some(if is_hasty { (Pred::Eq, 1) } else { (Pred::Sgt, 0) }))
        }
        _ => return None,
    };
    let mut values = Vec::new();
    for value in inst.reads().filter_map(RegOperand::vreg) {
        (editor.ty(value)? == int).then_some(())?;
        values.push(if word == int { value.into() } else { editor.emit(&mut spot, extend, word, &[value.into()]) });
    }
    let registers: Vec<&str> = (0..values.len()).map(|position| convention.integer_register(position)).collect();
    let call = convention.call(name, &registers, Some(registers[0])).replace(convention.masks[0], MASK);
    editor.insert_call(&mut spot, convention, &call, &registers, values);
    let mut result = editor.emit(&mut spot, Op::Copy, word, &[RegOperand::physical(registers[0]).into()]);
    if word != int {
        result = editor.emit(&mut spot, Op::Trunc, int, &[result]);
    }
    let last = match test {
        Some((pred, number)) => {
            Inst::new(Op::ICmp, inst.defs, [Operand::Pred(pred), result, editor.constant(&mut spot, 32, number)])
        }
        None => Inst::new(Op::Copy, inst.defs, [result]),
    };
    editor.insert(&mut spot, last);
    Some(())
}
