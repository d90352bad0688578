//! Detours through machine code that seem to leave a value as it is. Each rests on one thing that the hardware does not do.

use mirtv_ir::{Arch, Inst, Op, Operand, RegOperand};

use super::code::{Code, reroute, sets, uses};
use super::editor::Editor;

/// A CPU's names for general registers.
struct Names {
    wide: &'static str,
    narrow: &'static str,
    low_half: &'static str,
}

fn names(code: &Code) -> Option<Names> {
    match code.editor.function.target.arch() {
        Arch::AArch64 => Some(Names { wide: "gpr64", narrow: "gpr32", low_half: "sub_32" }),
        Arch::X86 => Some(Names { wide: "gr64", narrow: "gr32", low_half: "sub_32bit" }),
        _ => None,
    }
}

/// The value lies in the high half of a register while its low half is written.
pub(super) fn write_beside(editor: &mut Editor) -> Option<()> {
    in_high_half(editor, |code, names, whole, low| {
        code.compute("INSERT_SUBREG", names.wide, [whole, low, Operand::SubRegIndex(names.low_half.into())])
    })
}

/// The low half is taken to be extended with zeros, though only a copy has made it.
pub(super) fn widen_a_copy(editor: &mut Editor) -> Option<()> {
    in_high_half(editor, |code, names, whole, low| {
        let operands = [Operand::Imm(0), low, Operand::SubRegIndex(names.low_half.into())];
        let widened = code.compute("SUBREG_TO_REG", names.wide, operands);
        let both = [whole, widened].map(|it| code.generic(Op::Copy, 64, [it]));
        code.generic(Op::Or, 64, both)
    })
}

/// `detour` is given a register with the value in its high half, and a copy of its low half.
fn in_high_half(editor: &mut Editor, detour: fn(&mut Code, &Names, Operand, Operand) -> Operand) -> Option<()> {
    reroute(editor, |code, value| {
        let names = names(code)?;
        let bits = code.bits(&value).filter(|&bits| bits <= 64)?;
        let (wide, half) = (code.resized(value, 64)?, code.constant(64, 32));
        let turned = code.generic(Op::RotR, 64, [wide, half.clone()]);
        let whole = code.copy(&turned, names.wide);
        let part = RegOperand { sub: Some(names.low_half.into()), ..whole.reg()?.clone() };
        let low = code.copy(&part.into(), names.narrow);
        let changed = detour(code, &names, whole, low);
        let changed = code.generic(Op::Copy, 64, [changed]);
        let back = code.generic(Op::RotR, 64, [changed, half]);
        code.resized(back, bits)
    })
}

/// The value is selected if it equals itself, and a sum sets the flags after that comparison.
pub(super) fn select_on_old_flags(editor: &mut Editor) -> Option<()> {
    reroute(editor, |code, value| {
        let class = names(code)?.wide;
        let bits = code.bits(&value).filter(|&bits| bits <= 64)?;
        let (wide, other) = (code.resized(value, 64)?, code.constant(64, 1));
        let [value, other] = [wide, other].map(|it| code.copy(&it, class));
        let (flags, difference, sum, select, arms, equal) = match code.editor.function.target.arch() {
            Arch::X86 => ("eflags", "SUB64rr", "ADD64rr", "CMOV64rr", [other.clone(), value.clone()], 4),
            _ => ("nzcv", "SUBSXrr", "ADDSXrr", "CSELXr", [value.clone(), other.clone()], 0),
        };
        code.compute(difference, class, [value.clone(), value.clone(), sets(flags)]);
        code.compute(sum, class, [value, other, sets(flags)]);
        let chosen = code.compute(select, class, arms.into_iter().chain([Operand::Imm(equal), uses(flags)]));
        let chosen = code.generic(Op::Copy, 64, [chosen]);
        code.resized(chosen, bits)
    })
}

/// An extension is dropped as there is a hint about its operand, whether or not the IR promises what that says.
pub(super) fn trust_hint(editor: &mut Editor) -> Option<()> {
    let hints = editor.function.insts().filter(|inst| inst.op() == Some(Op::AssertSext));
    let hinted: Vec<Vec<Operand>> = hints.map(|inst| inst.operands.clone()).collect();
    let spot = editor.pick(|inst| inst.op() == Some(Op::SExtInReg) && hinted.contains(&inst.operands))?;
    editor[spot] = Inst::new(Op::Copy, editor[spot].defs.clone(), [editor[spot].operands[0].clone()]);
    Some(())
}
