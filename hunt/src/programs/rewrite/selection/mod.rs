//! Small instruction selectors for CPUs, which give the checker's fuzzer right pairs with machine code.
//!
//! Each selects some instructions and leaves the rest generic. Copies lead into its register classes and out of them.

mod aarch64;
mod riscv;
mod x86;

use mirtv_ir::{Arch, Function, Inst};

use super::code::{Code, is_flags};
use super::editor::{Editor, Spot};
use crate::programs::dice::Dice;
use crate::programs::structured::Platform;

/// `None` for a target that is no such CPU.
pub(crate) fn select(function: &Function, platform: &'static Platform, dice: &mut dyn Dice) -> Option<Function> {
    let pattern = match function.target.arch() {
        Arch::RiscV => return Some(riscv::select(function, platform, dice)),
        Arch::AArch64 => aarch64::select,
        Arch::X86 => x86::select,
        _ => return None,
    };
    let mut editor = Editor { function: function.clone(), platform, dice };
    // Backwards, so that patterns still see the generic instructions that define their operands.
    for spot in editor.spots(|inst| inst.op().is_some()).into_iter().rev() {
        if are_flags_live(&editor, spot) {
            continue;
        }
        let inst = editor[spot].clone();
        let mut code = Code { editor: &mut editor, insts: Vec::new() };
        if pattern(&mut code, &inst).is_some() {
            code.editor.remove(spot);
            code.put(spot);
        }
    }
    editor.drop_dead_code();
    Some(editor.function)
}

/// Whether a later instruction of the block reads flags that were set before `spot`. What is selected there may set them.
fn are_flags_live(editor: &Editor, spot: Spot) -> bool {
    let mut later = editor.function.blocks[spot.block].insts[spot.index..].iter();
    later.find(|inst| inst.reads().chain(inst.writes()).any(is_flags)).is_some_and(|inst| inst.reads().any(is_flags))
}

/// The bits that a plain load or store of a scalar moves.
fn accessed_bits(access: &Inst) -> Option<u32> {
    let ty = access.memory.first().filter(|operand| operand.atomic.is_none())?.ty.filter(|ty| !ty.is_vector())?;
    Some(ty.bits()).filter(|bits| [8, 16, 32, 64].contains(bits))
}
