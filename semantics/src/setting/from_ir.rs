//! What a compiler may do to a function of LLVM IR that its translation here does not foresee.

use mirtv_ir::target::{Control, Description, Exit};
use mirtv_ir::{Function, Globals, Inst, Operand, RegOperand, StackObject};
use rustc_hash::FxHashSet;

use super::named_globals;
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
    if stores_a_volatile_value(source) && count_stores(target) < count_stores(source) {
        return unsupported("a store that may put back what a volatile load read");
    }
    let is_volatile = |function: &Function| function.insts().flat_map(|inst| &inst.memory).any(|it| it.volatile);
    if source.insts().filter_map(Inst::intrinsic).any(|name| name.contains(".buffer.")) && is_volatile(target) {
        return unsupported("an access to a buffer that may be volatile");
    }
    if keeps_variable_in_argument(source, target) {
        return unsupported("a variable that lives in the place of an argument on the stack");
    }
    let [ours, theirs] = [source, target].map(named_globals);
    if let Some(name) = theirs.iter().filter(|name| name.starts_with("llvm.")).min() {
        return unsupported(format!("@{name}, which this release does not know as an intrinsic"));
    }
    if let Some(name) = KNOWN_TO_SELECTOR.iter().find(|&&name| ours.contains(name) && !theirs.contains(name)) {
        return unsupported(format!("a call of {name} that the selector may have expanded"));
    }
    match theirs.iter().filter(|name| globals.get(name).is_none()).min() {
        Some(name) => unsupported(format!("the global @{name}, which the source's IR lacks")),
        None => Ok(()),
    }
}

/// SelectionDAG spares the copy of an argument into an `alloca`, and makes the argument's own slot mutable.
fn keeps_variable_in_argument(source: &Function, target: &Function) -> bool {
    let is_mutable = |it: &StackObject| !it.other.iter().any(|(key, value)| key == "isImmutable" && value == "true");
    source.stack.iter().any(|it| !it.fixed) && target.stack.iter().any(|it| it.fixed && is_mutable(it))
}

/// SelectionDAG drops such a store if it has the load's address, though a volatile load need not give what memory holds.
fn stores_a_volatile_value(function: &Function) -> bool {
    let loads = function.insts().filter(|inst| inst.memory.iter().any(|it| it.load && it.volatile));
    let loaded = FxHashSet::from_iter(loads.flat_map(Inst::writes).filter_map(RegOperand::vreg));
    let is_plain_store = |inst: &&Inst| inst.memory.iter().any(|it| it.store && !it.volatile);
    let mut stored = function.insts().filter(is_plain_store).filter_map(|inst| inst.reads().next()?.vreg());
    stored.any(|value| loaded.contains(&value))
}

fn count_stores(function: &Function) -> usize {
    function.insts().flat_map(|inst| &inst.memory).filter(|it| it.store && !it.volatile).count()
}
