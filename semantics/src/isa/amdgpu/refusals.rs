//! Pairs that are refused for what their text says of the launch, of scratch memory's descriptor and of caches.

use std::collections::BTreeSet;

use mirtv_ir::{Function, Inst, Op, RegOperand};

use super::encoding::access::policy::{COHERENCE, RETURNS};
use super::encoding::operands::OpName;
use super::launch::Launch;
use super::pointers::BUFFER_RESOURCE;
use super::processor::Amdgpu;
use super::table::{Entry, TABLE};
use crate::{Result, unsupported};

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
        let is_update = operand.load && operand.store;
        let counted = if is_update { COHERENCE & !RETURNS } else { COHERENCE };
        let bits = policy(amdgpu, inst)? & counted;
        (bits != 0 || operand.address_space == BUFFER_RESOURCE).then_some((operand.load, operand.store, bits))
    };
    function.insts().filter_map(kind).collect()
}

fn policy(amdgpu: &Amdgpu, inst: &Inst) -> Option<i64> {
    let operands = inst.explicit();
    let index = match TABLE.entry(TABLE.decode(amdgpu.gpu, inst).ok()?) {
        Entry::Machine(row) => row.position(OpName::Policy)?,
        // The legalizer's opcodes end with whether the index counts.
        _ => operands.len().checked_sub(if inst.intrinsic().is_some() { 1 } else { 2 })?,
    };
    operands.get(index)?.imm()
}

/// Whether the function accesses memory through the descriptor, and writes something else to a part of it.
fn spoils_descriptor(launch: &Launch, function: &Function) -> bool {
    let Some(descriptor) = launch.scratch_descriptor() else { return false };
    let is_used = |inst: &Inst| {
        !inst.memory.is_empty() && inst.reads().filter_map(RegOperand::physical_name).any(|name| name == descriptor)
    };
    let overlaps = |name: &str| name.split('_').any(|word| descriptor.split('_').any(|part| part == word));
    let spoils = |inst: &Inst| {
        inst.writes().filter_map(RegOperand::physical_name).any(overlaps)
            && !restores(launch, function, inst, descriptor)
    };
    function.insts().any(is_used) && function.insts().any(spoils)
}

/// Before a call, LLVM copies the descriptor to where the callee wants it, which may be where it is.
fn restores(launch: &Launch, function: &Function, inst: &Inst, descriptor: &str) -> bool {
    let Some(from) = copied(inst) else { return false };
    let definition = function.insts().find(|other| other.defs.iter().any(|def| def.reg == from.reg));
    let original = definition.and_then(copied).and_then(RegOperand::physical_name);
    let is_whole = inst.defs.iter().filter_map(RegOperand::physical_name).all(|name| name == descriptor);
    is_whole && original.is_some_and(|name| launch.is_scratch_descriptor(name))
}

/// What a `COPY` reads.
fn copied(inst: &Inst) -> Option<&RegOperand> {
    inst.operands.first()?.reg().filter(|_| inst.op() == Some(Op::Copy))
}
