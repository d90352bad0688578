//! What the text of a pair says of its stack pointer.

use mirtv_ir::target::{Control, Description};
use mirtv_ir::{Function, Inst, Op};

use super::text::{is_call, is_stack_pointer, sets_stack_pointer};
use crate::{Result, unsupported};

/// Whether either function may get at bytes below the stack pointer.
pub(super) fn may_be_passed(description: &Description, source: &Function, target: &Function) -> bool {
    let [ours, theirs] = [source, target].map(|function| copies_outside_frames(description, function));
    !description.stack_grows_up && (is_moved(description, source) || theirs > ours)
}

/// A routine uses the stack, and is no event at which the stack pointer would be compared.
pub(super) fn check(description: &Description, source: &Function, target: &Function) -> Result<()> {
    let has_call = target.insts().any(|inst| is_call(description, inst));
    if has_call && is_moved(description, target) && !is_moved(description, source) {
        return unsupported("a target with calls that sets the stack pointer, which the source does not");
    }
    Ok(())
}

/// By anything but the frame of a call.
fn is_moved(description: &Description, function: &Function) -> bool {
    let moves =
        |inst: &Inst| sets_stack_pointer(inst) || inst.defs.iter().any(|def| is_stack_pointer(description, def));
    function.insts().any(moves)
}

fn copies_outside_frames(description: &Description, function: &Function) -> usize {
    let (mut is_open, mut count) = (false, 0);
    for inst in function.insts() {
        match description.control(inst.opcode.name()) {
            Some(Control::OpenCallFrame) => is_open = true,
            Some(Control::CloseCallFrame) => is_open = false,
            _ if is_open || inst.op() != Some(Op::Copy) => {}
            _ => count += inst.reads().filter(|reg| is_stack_pointer(description, reg)).count(),
        }
    }
    count
}
