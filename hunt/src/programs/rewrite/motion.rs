//! Mutations that delete, repeat or move an instruction.

use mirtv_ir::{Cfg, Inst, MemOperand, Op, Reg, Type};

use super::editor::{Editor, Spot, is_load, is_plain, result};

/// What read its result reads an operand of it instead, or an earlier value.
pub(super) fn delete(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick_telling()?;
    let inst = editor.remove(spot);
    if let Some(old) = result(&inst) {
        let earlier = editor.available(spot, old);
        let new = match editor.dice.below(3) {
            0 => editor.dice.pick_from(inst.reads().filter_map(|reg| reg.vreg()).filter(|it| earlier.contains(it))),
            1 => earlier.last().copied(),
            _ => None,
        };
        let new = new.or_else(|| editor.dice.pick_from(earlier))?;
        editor.replace_all_uses(old, new);
    }
    if editor.dice.one_in(2) {
        editor.drop_dead_code();
    }
    Some(())
}

pub(super) fn duplicate(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick_telling()?;
    duplicate_at(editor, spot)
}

pub(super) fn freeze_again(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| inst.op() == Some(Op::Freeze))?;
    // The two must have an undef each, as one undef of a target is one value.
    if editor.operands_of(Op::ImplicitDef, &editor[spot].operands[0]).is_some() {
        let (ty, mut spot) = (editor.ty(result(&editor[spot])?)?, spot);
        let undef = editor.emit(&mut spot, Op::ImplicitDef, ty, &[]);
        duplicate_at(editor, spot)?;
        editor[spot].operands[0] = undef;
        return Some(());
    }
    duplicate_at(editor, spot)
}

/// Puts a copy before the instruction. One reader of the result takes the copy's.
fn duplicate_at(editor: &mut Editor, mut spot: Spot) -> Option<()> {
    let mut copy = editor[spot].clone();
    if let Some(old) = result(&copy) {
        let (new, lot) = (editor.new_reg_like(old), editor.dice.below(60));
        copy.defs[0].reg = Reg::Virtual(new);
        let mut uses = editor.uses(old);
        let chosen = lot.checked_rem(uses.len())?;
        *uses[chosen] = Reg::Virtual(new);
    }
    editor.insert(&mut spot, copy);
    Some(())
}

pub(super) fn reorder(editor: &mut Editor) -> Option<()> {
    let from = editor.pick_telling()?;
    let inst = editor.remove(from);
    let index = editor.dice.pick_from(editor.start(from.block).index..=editor.end(from.block).index)?;
    editor.insert(&mut Spot { index, ..from }, inst);
    Some(())
}

/// To the end of a block that dominates its own: out of a loop, or from under a condition.
pub(super) fn hoist(editor: &mut Editor) -> Option<()> {
    let may_trap = |inst: &Inst| !inst.memory.is_empty() || matches!(inst.op(), Some(Op::UDiv | Op::SDiv));
    let cfg = Cfg::new(&editor.function);
    let is_wanted = editor.dice.pick(&[may_trap, may_trap, is_plain]);
    let later = editor.spots(is_wanted).into_iter().filter(|spot| spot.block > 0);
    let from = editor.dice.pick_from(later)?;
    let above = (0..from.block).filter(|&block| cfg.dominates(block, from.block));
    let (block, inst) = (editor.dice.pick_from(above)?, editor.remove(from));
    editor.insert(&mut editor.end(block), inst);
    Some(())
}

/// Takes a load in a loop for one that reads the same in every trip.
pub(super) fn hoist_load(editor: &mut Editor) -> Option<()> {
    let (latch, header) = editor.dice.pick_from(Cfg::new(&editor.function).back_edges())?;
    let loads = editor.spots(is_load).into_iter().filter(|spot| (header..=latch).contains(&spot.block));
    let from = editor.dice.pick_from(loads)?;
    let load = editor.remove(from);
    editor.insert(&mut editor.end(header.checked_sub(1)?), load);
    Some(())
}

/// To the start of a later block: into a loop, out of its end, or under a condition.
pub(super) fn sink(editor: &mut Editor) -> Option<()> {
    let from = editor.pick_telling()?;
    let block = editor.dice.pick_from(from.block + 1..editor.function.blocks.len())?;
    let inst = editor.remove(from);
    editor.insert(&mut editor.start(block), inst);
    Some(())
}

/// What read a load's result reads what an earlier access through the same pointer loaded or stored.
pub(super) fn forward(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| inst.op().is_some() && is_load(inst))?;
    let old = result(&editor[spot])?;
    let pointer = editor[spot].explicit().last()?.clone();
    let available = editor.available(spot, old);
    let accesses = editor.spots(|inst| !inst.memory.is_empty() && inst.explicit().last() == Some(&pointer));
    let values = accesses.into_iter().filter_map(|at| result(&editor[at]).or(editor[at].operands[0].vreg()));
    let new = values.rev().find(|value| available.contains(value))?;
    editor.replace_all_uses(old, new);
    Some(())
}

/// Loads a byte near an access, and perhaps stores it back. That changes no value, only the footprint.
pub(super) fn stray_access(editor: &mut Editor) -> Option<()> {
    let mut spot = editor.pick(|inst| is_plain(inst) && inst.op().is_some() && inst.memory.len() == 1)?;
    let pointer = editor[spot].explicit().last()?.clone();
    let byte = Type::scalar(8);
    let space = editor.ty(pointer.vreg()?)?.address_space()?;
    let distance = editor.dice.pick(&[0, 1, 2, 4, 8, 16, -1]);
    let pointer = editor.offset_pointer(&mut spot, &pointer, distance)?;
    let value = editor.function.new_reg(byte);
    let load = Inst::new(Op::Load, [value.into()], [pointer.clone()]);
    editor.insert(&mut spot, Inst { memory: vec![MemOperand::load(byte, 1, space)], ..load });
    if editor.dice.one_in(2) {
        let store = Inst::new(Op::Store, [], [value.into(), pointer]);
        editor.insert(&mut spot, Inst { memory: vec![MemOperand::store(byte, 1, space)], ..store });
    }
    Some(())
}
