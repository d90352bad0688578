//! Pairs that are refused for what their text says of the launch, of scratch memory's descriptor and of caches.

use std::collections::BTreeSet;

use mirtv_ir::{Function, Inst, Op, Reg, RegOperand};

use super::Amdgpu;
use super::instruction::Name;
use super::launch::Launch;
use super::table::{Entry, TABLE};
use crate::{Result, unsupported};

/// The bits of `cpol` that say with whom an access is coherent, or for how long its bytes are kept.
const COHERENCE: i64 = 0x1f;
/// That bit of an atomic update which only says that it has a result.
const RETURNS: i64 = 1;
const BUFFER_RESOURCE: u32 = 8;

pub(super) fn check(amdgpu: &Amdgpu, source: &Function, target: &Function) -> Result<()> {
    amdgpu.launch.check_target()?;
    if spoils_descriptor(&amdgpu.launch, target) {
        return unsupported("a write to the descriptor of scratch memory");
    }
    // Caches are not modelled, so what is asked of them must stay as it is.
    let [ours, theirs] = [source, target].map(|function| policies(amdgpu, function));
    if ours.iter().any(|&(.., bits)| bits != 0) && ours != theirs {
        return unsupported("accesses whose cache policies have changed");
    }
    Ok(())
}

/// Each kind of access: whether it loads, whether it stores, and its policy. Only a buffer's count if they have none.
fn policies(amdgpu: &Amdgpu, function: &Function) -> BTreeSet<(bool, bool, i64)> {
    let kind = |inst: &Inst| {
        let operand = inst.memory.first()?;
        let bits = policy(amdgpu, inst)? & COHERENCE & if operand.load && operand.store { !RETURNS } else { -1 };
        (bits != 0 || operand.address_space == BUFFER_RESOURCE).then_some((operand.load, operand.store, bits))
    };
    function.insts().filter_map(kind).collect()
}

fn policy(amdgpu: &Amdgpu, inst: &Inst) -> Option<i64> {
    let operands = inst.explicit();
    let index = match TABLE.entry(TABLE.decode(amdgpu.gpu, inst).ok()?) {
        Entry::Machine(row) => row.position(Name::Policy)?,
        // The legalizer's opcodes end with whether the index counts.
        _ => operands.len().checked_sub(if inst.intrinsic().is_some() { 1 } else { 2 })?,
    };
    operands.get(index)?.imm()
}

/// Before a call, LLVM copies the descriptor to where the callee wants it, which may be where it is.
fn spoils_descriptor(launch: &Launch, function: &Function) -> bool {
    let Some(descriptor) = launch.scratch_descriptor() else { return false };
    let physical = |reg: &RegOperand| if let Reg::Physical(name) = &reg.reg { Some(name.clone()) } else { None };
    let is_used = |inst: &Inst| !inst.memory.is_empty() && inst.reads().filter_map(physical).any(|it| it == descriptor);
    let overlaps = |name: mirtv_ir::Name| name.split('_').any(|word| descriptor.split('_').any(|part| part == word));
    let copied = |inst: &Inst| inst.operands.first()?.reg().filter(|_| inst.op() == Some(Op::Copy)).cloned();
    let restores = |inst: &Inst| {
        let from =
            copied(inst).and_then(|from| function.insts().find(|it| it.defs.iter().any(|def| def.reg == from.reg)));
        let is_whole = inst.defs.iter().filter_map(physical).all(|it| it == descriptor);
        is_whole
            && from.and_then(copied).as_ref().and_then(physical).is_some_and(|it| launch.is_scratch_descriptor(&it))
    };
    function.insts().any(is_used)
        && function.insts().any(|inst| inst.writes().filter_map(physical).any(overlaps) && !restores(inst))
}
