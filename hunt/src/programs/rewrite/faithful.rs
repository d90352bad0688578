//! Rewrites of generic code that keep its meaning on any target, also with `strict`.

use mirtv_ir::{BlockId, Cfg, Inst, MemOperand, Op, Operand, Type};

use super::editor::{Editor, Spot, result};
use super::{Rewrite, blocks, library, soft_floats};
use crate::programs::jump_tables;
use crate::programs::structured::block_number;

pub(super) const REWRITES: &[Rewrite] =
    &[renumber_blocks, renumber_slots, raise_alignment, split_access, split_access, split_phi, commute, drop_flags];

/// Those that move blocks and code about, and lower what only real programs have.
pub(super) const OF_REAL_PROGRAMS: &[Rewrite] = &[
    blocks::split_block,
    blocks::split_edge,
    blocks::merge_blocks,
    blocks::move_block,
    blocks::invert_branch,
    blocks::hoist_arithmetic,
    blocks::localize,
    blocks::widen_phi,
    blocks::peel_case,
    library::call_library,
    library::call_library,
    soft_floats::call_routine,
    library::expand_block,
    library::drop_marks,
];

fn renumber_blocks(editor: &mut Editor) -> Option<()> {
    let cfg = Cfg::new(&editor.function);
    let mut numbers: Vec<u32> = editor.function.blocks.iter().map(|block| block.id.0).collect();
    for position in 1..numbers.len() {
        if editor.dice.one_in(2) {
            numbers[position] = block_number(editor.dice, &numbers);
        }
    }
    let renumber = |id: &mut BlockId| *id = cfg.position(*id).map_or(*id, |position| BlockId(numbers[position]));
    for block in &mut editor.function.blocks {
        renumber(&mut block.id);
        block.successors.iter_mut().flatten().for_each(|(id, _)| renumber(id));
    }
    for operand in editor.operands_mut() {
        if let Operand::Block(id) = operand {
            renumber(id);
        }
    }
    jump_tables::rename_blocks(&mut editor.function, |mut id| {
        renumber(&mut id);
        id
    });
    Some(())
}

fn renumber_slots(editor: &mut Editor) -> Option<()> {
    let last = editor.function.stack.iter().map(|slot| slot.id).max()? + editor.dice.bits_below(3);
    editor.function.stack.iter_mut().for_each(|slot| slot.id = last - slot.id);
    for operand in editor.operands_mut() {
        if let Operand::Stack { id, .. } = operand {
            *id = last - *id;
        }
    }
    Some(())
}

fn raise_alignment(editor: &mut Editor) -> Option<()> {
    let stack = &mut editor.function.stack;
    let slot = editor.dice.pick_from((0..stack.len()).filter(|&slot| !stack[slot].fixed))?;
    stack[slot].align *= 2;
    Some(())
}

fn commute(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| matches!(inst.op(), Some(Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor)))?;
    editor[spot].operands.swap(0, 1);
    Some(())
}

fn drop_flags(editor: &mut Editor) -> Option<()> {
    editor.function = editor.function.without_poison_flags();
    Some(())
}

/// The type of each half of a scalar that has whole bytes in each.
fn half_of(ty: Type) -> Option<Type> {
    (ty.is_scalar() && ty.bits().is_multiple_of(16)).then(|| Type::scalar(ty.bits() / 2))
}

/// The low half first.
fn unmerge(editor: &mut Editor, spot: &mut Spot, whole: Operand, half: Type) -> [Operand; 2] {
    let halves = [(); 2].map(|()| editor.function.new_reg(half));
    editor.insert(spot, Inst::new(Op::UnmergeValues, halves.map(Into::into), [whole]));
    halves.map(Into::into)
}

fn split_access(editor: &mut Editor) -> Option<()> {
    split_access_as(editor, editor.function.target.is_big_endian())
}

/// The one mutation here.
pub(super) fn split_in_wrong_order(editor: &mut Editor) -> Option<()> {
    split_access_as(editor, !editor.function.target.is_big_endian())
}

fn split_access_as(editor: &mut Editor, is_big_endian: bool) -> Option<()> {
    let mut spot = editor.pick(|inst| matches!(inst.op(), Some(Op::Load | Op::Store)))?;
    let (inst, is_load) = (editor[spot].clone(), editor[spot].op() == Some(Op::Load));
    let value = if is_load { result(&inst)? } else { inst.operands[0].vreg()? };
    let access = inst.memory.first().filter(|it| it.atomic.is_none() && it.metadata.is_empty())?;
    let pointer = inst.explicit().last()?;
    let half = half_of(editor.ty(value).filter(|&ty| access.ty == Some(ty))?)?;
    let bytes = i64::from(half.bits() / 8);
    let mut places = [(pointer.clone(), 0), (editor.offset_pointer(&mut spot, pointer, bytes)?, bytes)];
    if is_big_endian {
        places.reverse();
    }
    editor.remove(spot);
    let halves = if is_load {
        [(); 2].map(|()| editor.function.new_reg(half).into())
    } else {
        unmerge(editor, &mut spot, value.into(), half)
    };
    for (value, (pointer, offset)) in halves.iter().zip(places) {
        let memory = vec![MemOperand { ty: Some(half), offset: access.offset + offset, ..access.clone() }];
        let part = if is_load {
            Inst::new(Op::Load, value.reg().cloned(), [pointer])
        } else {
            Inst::new(Op::Store, [], [value.clone(), pointer])
        };
        editor.insert(&mut spot, Inst { memory, ..part });
    }
    if is_load {
        editor.insert(&mut spot, Inst::new(Op::MergeValues, inst.defs, halves));
    }
    Some(())
}

fn split_phi(editor: &mut Editor) -> Option<()> {
    let mut spot = editor.pick(|inst| inst.op() == Some(Op::Phi))?;
    let half = half_of(editor.ty(result(&editor[spot])?)?)?;
    let (cfg, phi) = (Cfg::new(&editor.function), editor.remove(spot));
    let mut arms = [Vec::new(), Vec::new()];
    for arm in phi.operands.chunks(2) {
        let [value, from @ Operand::Block(id)] = arm else { return None };
        let halves = unmerge(editor, &mut editor.end(cfg.position(*id)?), value.clone(), half);
        arms.iter_mut().zip(halves).for_each(|(arms, half)| arms.extend([half, from.clone()]));
    }
    let halves = arms.map(|arms| editor.emit(&mut spot, Op::Phi, half, &arms));
    editor.insert(&mut editor.start(spot.block), Inst::new(Op::MergeValues, phi.defs, halves));
    Some(())
}
