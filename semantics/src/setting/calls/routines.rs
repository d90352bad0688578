//! Which calls are of the runtime library, and which of those are refused.

use mirtv_ir::target::Description;
use mirtv_ir::{Function, Inst, Name, Op, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::generic::runtime::{Routine, external_name};
use crate::setting::text::{is_call, mask_of, physical_name};
use crate::{Result, unsupported};

/// A routine's name, and that of the mask which tells its convention.
pub(super) type RoutineKey = (Name, Option<&'static str>);

pub(super) fn find_all<'f>(machine: &Target, calls: impl Iterator<Item = &'f Inst>) -> FxHashMap<RoutineKey, Routine> {
    let keys: FxHashSet<_> = calls.filter_map(|inst| routine_key(machine.description(), inst)).collect();
    keys.into_iter().filter_map(|key| find_routine(machine, &key).map(|routine| (key, routine))).collect()
}

pub(super) fn routine_key(description: &Description, inst: &Inst) -> Option<RoutineKey> {
    let name = external_name(description, inst.operands.first().filter(|_| is_call(description, inst))?)?;
    Some((name.into(), mask_of(description, inst).map(|mask| mask.names[0])))
}

fn find_routine(machine: &Target, (name, mask): &RoutineKey) -> Option<Routine> {
    Routine::find(machine, name, mask.and_then(|mask| machine.description().mask(mask)))
}

/// Refuses what the text shows of calls.
pub(in crate::setting) fn check(machine: &Target, source: &Function, target: &Function) -> Result<()> {
    let description = machine.description();
    let names = |function: &Function, wanted: &str| {
        function.insts().flat_map(Inst::reads).filter_map(physical_name).any(|name| name == wanted)
    };
    if source.insts().any(|inst| is_call(description, inst))
        && let Some(name) = description.placeholders.iter().find(|name| names(source, name) && !names(target, name))
    {
        return unsupported(format!("a call in a function for which a register has been put in place of ${name}"));
    }
    let blocks = |function: &Function| function.insts().filter(|inst| may_call_for_block(description, inst)).count();
    if source.insts().any(|inst| inst.op() == Some(Op::MemcpyInline)) && blocks(target) > blocks(source) {
        return unsupported("a G_MEMCPY_INLINE that may have become a call");
    }
    refuse_new_runtime_calls(machine, source, target)
}

fn may_call_for_block(description: &Description, inst: &Inst) -> bool {
    matches!(inst.op(), Some(Op::Memcpy | Op::Memmove))
        || routine_key(description, inst).is_some_and(|(name, _)| matches!(name.as_str(), "memcpy" | "memmove"))
}

/// What another function of the runtime library does is not known, so it cannot be called wrong in place of an opcode.
fn refuse_new_runtime_calls(machine: &Target, source: &Function, target: &Function) -> Result<()> {
    let key = |inst| routine_key(machine.description(), inst);
    let mut seen: FxHashSet<_> = source.insts().filter_map(key).collect();
    match target.insts().filter_map(key).find(|key| seen.insert(key.clone()) && find_routine(machine, key).is_none()) {
        Some((name, _)) => unsupported(format!("the runtime function {name} is not modelled")),
        None => Ok(()),
    }
}
