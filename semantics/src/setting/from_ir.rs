//! What a compiler may do to a function of LLVM IR that its translation here does not foresee.

use mirtv_ir::target::{Control, Description, Exit};
use mirtv_ir::{Function, Globals, Inst, MemOperand, Name, Operand, RegOperand};
use rustc_hash::FxHashSet;

use super::objects::is_immutable;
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
    let is_volatile = |function: &Function| function.insts().flat_map(|inst| &inst.memory).any(|it| it.volatile);
    if source.insts().filter_map(Inst::intrinsic).any(|name| name.contains(".buffer.")) && is_volatile(target) {
        return unsupported("an access to a buffer that may be volatile");
    }
    if keeps_variable_in_argument(source, target) {
        return unsupported("a variable that lives in the place of an argument on the stack");
    }
    let [ours, theirs] = [source, target].map(|function| Vec::from_iter(function.named_globals()));
    if let Some(name) = theirs.iter().filter(|name| name.starts_with("llvm.")).min() {
        return unsupported(format!("@{name}, which this release does not know as an intrinsic"));
    }
    let count = |names: &[Name], name: &str| names.iter().filter(|it| *it == name).count();
    if let Some(name) = KNOWN_TO_SELECTOR.iter().find(|name| count(&theirs, name) < count(&ours, name)) {
        return unsupported(format!("a call of {name} that the selector may have expanded"));
    }
    match theirs.iter().filter(|name| globals.get(name).is_none()).min() {
        Some(name) => unsupported(format!("the global @{name}, which the source's IR lacks")),
        None => Ok(()),
    }
}

/// SelectionDAG spares the copy of an argument into an `alloca`, and makes the argument's own slot mutable.
fn keeps_variable_in_argument(source: &Function, target: &Function) -> bool {
    source.stack.iter().any(|it| !it.fixed) && target.stack.iter().any(|it| it.fixed && !is_immutable(it))
}

/// Why a failure may be no fault of the target. A proof stands all the same.
pub(super) fn doubt(source: &Function, target: &Function) -> Option<&'static str> {
    // GlobalISel marks what it has made, and does neither of these things.
    if !source.properties.is_from_ir || target.properties.selected {
        return None;
    }
    if may_store_back(source) {
        return Some("a store that may put back what a volatile load read");
    }
    let [(plain, atomic), (plain_after, atomic_after)] = [source, target].map(count_stores);
    (atomic_after < atomic && plain_after > plain)
        .then_some("an atomic store whose ordering FastISel may have left unsaid")
}

/// Whether a plain store has the pointer or the value of a volatile load. SelectionDAG drops one that has both, though a
/// volatile load need not give what memory holds.
fn may_store_back(function: &Function) -> bool {
    let registers = |is_meant: fn(&MemOperand) -> bool| {
        let accesses = function.insts().filter(move |inst| inst.memory.iter().any(is_meant));
        accesses.flat_map(|inst| inst.writes().chain(inst.reads())).filter_map(RegOperand::vreg)
    };
    let of_loads = FxHashSet::from_iter(registers(|it| it.load && it.volatile));
    registers(|it| it.store && !it.volatile).any(|register| of_loads.contains(&register))
}

/// The plain ones, and the atomic ones.
fn count_stores(function: &Function) -> (usize, usize) {
    let stores = || function.insts().flat_map(|inst| &inst.memory).filter(|it| it.store && !it.load);
    (stores().filter(|it| it.atomic.is_none()).count(), stores().filter(|it| it.atomic.is_some()).count())
}
