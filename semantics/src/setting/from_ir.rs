//! What a compiler may do to a function of LLVM IR that its translation here does not foresee.

use mirtv_ir::target::{Control, Description, Exit};
use mirtv_ir::{Function, Globals, Inst, Name, Operand, global_name};
use rustc_hash::FxHashSet;

use crate::{Result, unsupported};

/// SelectionDAG may put code of its own in place of a call of these.
const KNOWN_TO_SELECTOR: &[&str] =
    &["bcmp", "memchr", "memcmp", "mempcpy", "stpcpy", "strcmp", "strcpy", "strlen", "strnlen"];

pub(super) fn check(description: &Description, globals: &Globals, source: &Function, target: &Function) -> Result<()> {
    let control = |opcode: &str| description.control(opcode);
    let has_stack_arguments = source.insts().any(|inst| {
        matches!(control(inst.opcode.name()), Some(Control::OpenCallFrame))
            && inst.operands.first() != Some(&Operand::Imm(0))
    });
    if has_stack_arguments && target.insts().any(|inst| matches!(control(inst.opcode.name()), Some(Control::TailCall)))
    {
        return unsupported("a tail call that may have arguments on the stack");
    }
    let pops = |inst: &Inst| {
        let numbers = Vec::from_iter(inst.explicit().iter().filter_map(Operand::imm));
        match (control(inst.opcode.name()), &numbers[..]) {
            (Some(Control::CloseCallFrame), [_, bytes]) | (Some(Control::TailCall), [.., bytes]) => *bytes != 0,
            (Some(Control::Return(Exit::Caller, _)), [bytes]) => *bytes != 0,
            _ => false,
        }
    };
    if target.insts().any(pops) {
        return unsupported("a callee that pops its arguments, as under -tailcallopt");
    }
    let [ours, theirs] = [source, target].map(named_globals);
    if let Some(name) = KNOWN_TO_SELECTOR.iter().find(|&&name| ours.contains(name) && !theirs.contains(name)) {
        return unsupported(format!("a call of {name} that the selector may have expanded"));
    }
    match theirs.iter().filter(|name| globals.get(name).is_none()).min() {
        Some(name) => unsupported(format!("the global @{name}, which the source's IR lacks")),
        None => Ok(()),
    }
}

fn named_globals(function: &Function) -> FxHashSet<Name> {
    let name = |operand: &Operand| match operand.flagged_symbol().map_or_else(|| operand.clone(), |(_, symbol)| symbol)
    {
        Operand::Global { name, .. } => Some(global_name(&name)),
        _ => None,
    };
    function.insts().flat_map(|inst| &inst.operands).filter(|it| it.reg().is_none()).filter_map(name).collect()
}
