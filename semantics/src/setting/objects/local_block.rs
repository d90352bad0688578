//! The block in which `localstackalloc` lays slots out, so that one base register can reach several of them.

use mirtv_ir::{Function, Inst, Operand, RegOperand, StackObject, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

/// The slots of a function that have a `local-offset`, as one object.
#[derive(Clone, Copy)]
pub(super) struct LocalBlock {
    /// The `local-offset` of its first byte.
    start: i128,
    pub size: u64,
    pub align: u64,
}

impl LocalBlock {
    /// `None` unless there are two such slots.
    pub(super) fn of<'f>(slots: impl Iterator<Item = &'f StackObject>) -> Option<LocalBlock> {
        let placed: Vec<_> = slots.filter_map(|slot| Some((i128::from(local_offset(slot)?), slot))).collect();
        let align = placed.iter().map(|(_, slot)| slot.align.max(1)).max().filter(|_| placed.len() > 1)?;
        let lowest = placed.iter().map(|&(offset, _)| offset).min()?;
        let start = lowest - lowest.rem_euclid(align.into());
        let end = placed.iter().map(|(offset, slot)| offset + i128::from(slot.size)).max()?;
        Some(LocalBlock { start, size: u64::try_from(end - start).ok()?, align })
    }

    pub(super) fn offset_of(&self, slot: &StackObject) -> Option<u64> {
        u64::try_from(i128::from(local_offset(slot)?) - self.start).ok()
    }
}

/// An object of variable size is given one too, though it lies elsewhere.
pub(in crate::setting) fn local_offset(slot: &StackObject) -> Option<i64> {
    slot.other.iter().find(|(key, _)| key == "local-offset" && slot.size > 0)?.1.parse().ok()
}

/// Whether a machine instruction gives the address of such a slot, and an access takes it.
pub(super) fn may_have_base_register(function: &Function) -> bool {
    let is_placed = |operand: &Operand| {
        let mut slots = function.stack.iter().filter(|slot| local_offset(slot).is_some());
        slots.any(|slot| *operand == Operand::Stack { id: slot.id, fixed: false })
    };
    let (accesses, others): (Vec<&Inst>, Vec<&Inst>) =
        function.insts().filter(|inst| !inst.opcode.is_generic()).partition(|inst| !inst.memory.is_empty());
    let makers = others.into_iter().filter(|inst| inst.operands.iter().any(is_placed));
    let bases: FxHashSet<VReg> = makers.flat_map(|inst| &inst.defs).filter_map(RegOperand::vreg).collect();
    accesses.into_iter().flat_map(Inst::reads).filter_map(RegOperand::vreg).any(|vreg| bases.contains(&vreg))
}

/// Whether some access seems to go from the address of one such slot to another. A machine may scale an access's immediate by
/// its size, so this may say so of one that stays inside.
pub(in crate::setting) fn reaches_across(function: &Function) -> bool {
    let slots = function.stack.iter().filter(|slot| !slot.fixed && local_offset(slot).is_some());
    let sizes: FxHashMap<u32, u64> = slots.map(|slot| (slot.id, slot.size)).collect();
    if sizes.len() < 2 {
        return false;
    }
    let immediate = |inst: &Inst| i128::from(inst.operands.iter().find_map(Operand::imm).unwrap_or(0));
    let base = |inst: &Inst| {
        let size = inst.operands.iter().find_map(|operand| match operand {
            Operand::Stack { id, fixed: false } => sizes.get(id),
            _ => None,
        });
        let size = *size.filter(|_| inst.memory.is_empty())?;
        Some((inst.defs.first()?.vreg()?, (immediate(inst), i128::from(size))))
    };
    // For each register that points into a slot: how far, and the slot's size.
    let bases: FxHashMap<_, _> = function.insts().filter_map(base).collect();
    function.insts().filter(|inst| !inst.opcode.is_generic()).any(|inst| {
        let Some(bytes) = inst.memory.first().and_then(|operand| Some(operand.ty?.bits().div_ceil(8))) else {
            return false;
        };
        let mut read = inst.reads().filter_map(|reg| bases.get(&reg.vreg()?));
        read.any(|&(start, size)| {
            [1, bytes.into()].iter().any(|scale| !(0..size).contains(&(start + immediate(inst) * scale)))
        })
    })
}
