//! Drops what an edit has left unused.

use mirtv_ir::{BlockId, Function, Inst, Operand, Reg, RegOperand};
use rustc_hash::FxHashSet;

use crate::programs::builder::renumber;
use crate::programs::float::modes;
use crate::programs::{jump_tables, shape};

/// Drops dead instructions, and unused live-ins and objects.
pub(super) fn tidy(function: &mut Function) {
    drop_dead_code(function);
    drop_unused_objects(function);
    tidy_jump_tables(function);
    let inputs =
        function.insts().filter(|inst| !shape::is_sink(inst)).flat_map(Inst::reads).map(|read| read.reg.clone());
    let inputs: FxHashSet<Reg> = inputs.filter(|reg| matches!(reg, Reg::Physical(_))).collect();
    // A tuple is named by its parts, as `vgpr0_vgpr1` is.
    let is_read = |part: &str| {
        inputs.iter().any(|reg| matches!(reg, Reg::Physical(name) if name.split('_').any(|it| it == part)))
    };
    for block in &mut function.blocks {
        block.liveins.retain(|name| name.split('_').any(is_read));
    }
    // These keys name registers by number.
    function.other_keys.retain(|(key, text)| key == jump_tables::KEY || !text.contains('%'));
    modes::state_hardware_mode(function);
    renumber(function);
}

/// Whether `inst` can go once nothing reads its results.
pub(super) fn is_pure(inst: &Inst) -> bool {
    let is_virtual = |def: &RegOperand| def.vreg().is_some();
    let has_effect = inst.memory.iter().any(|access| access.store || access.volatile);
    !inst.defs.is_empty() && inst.writes().all(is_virtual) && !has_effect
}

/// Drops each pure instruction that no effect rests on, round a loop too.
pub(super) fn drop_dead_code(function: &mut Function) {
    let mut definitions = vec![Vec::new(); function.regs.len()];
    for inst in function.insts() {
        shape::defs(inst).for_each(|def| definitions[def.index()].push(inst));
    }
    let mut is_read = vec![false; function.regs.len()];
    let mut pending: Vec<&Inst> = function.insts().filter(|inst| !is_pure(inst)).collect();
    while let Some(inst) = pending.pop() {
        for used in shape::uses(inst) {
            is_read[used.index()] = true;
            pending.append(&mut definitions[used.index()]);
        }
    }
    for block in &mut function.blocks {
        block.insts.retain(|inst| !is_pure(inst) || shape::defs(inst).any(|def| is_read[def.index()]));
    }
}

/// Drops the stack objects and pool entries that nothing names.
fn drop_unused_objects(function: &mut Function) {
    let operands: FxHashSet<Operand> = function.insts().flat_map(|inst| &inst.operands).cloned().collect();
    let bases = function.insts().flat_map(|inst| &inst.memory).filter_map(|access| access.base.clone());
    let bases: FxHashSet<_> = bases.collect();
    function.stack.retain(|object| {
        let name = format!("%{}stack.{}", if object.fixed { "fixed-" } else { "" }, object.id);
        let is_named =
            |base: &str| base.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        operands.contains(&Operand::Stack { id: object.id, fixed: object.fixed }) || bases.iter().any(|it| is_named(it))
    });
    function.pool.retain(|entry| operands.contains(&Operand::Pool(entry.id)));
}

/// Drops the jump tables if none is used. A table that has lost its branch may name blocks that are gone; it gets the
/// entry for those.
fn tidy_jump_tables(function: &mut Function) {
    if !function.insts().flat_map(|inst| &inst.operands).any(|operand| operand.jump_table().is_some()) {
        return function.other_keys.retain(|(key, _)| key != jump_tables::KEY);
    }
    let blocks: Vec<BlockId> = function.blocks.iter().map(|block| block.id).collect();
    jump_tables::rename_blocks(function, |id| if blocks.contains(&id) { id } else { blocks[0] });
}
