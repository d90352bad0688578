//! Rewrites of control flow that keep its meaning, and mutations of it.

use mirtv_ir::{Block, BlockId, Cfg, Inst, Op, Operand, Pred, Reg, Type};

use super::editor::{Editor, Spot, is_plain, result};
use crate::programs::builder::jump;
use crate::programs::{calls, jump_tables};

impl Editor<'_> {
    pub(super) fn unused_block_id(&self) -> BlockId {
        BlockId(self.function.blocks.iter().map(|block| block.id.0 + 1).max().unwrap_or(0))
    }

    /// The phis of the block at `position`, or of all, take from `new` what they took from `old`.
    pub(super) fn rename_arms(&mut self, position: Option<usize>, old: BlockId, new: BlockId) {
        for spot in self.spots(Inst::is_phi).into_iter().filter(|spot| position.is_none_or(|it| it == spot.block)) {
            let arms = self[spot].operands.iter_mut().filter(|arm| **arm == Operand::Block(old));
            arms.for_each(|arm| *arm = Operand::Block(new));
        }
    }

    /// Moves the instructions from `spot` on to a new block `id`, which comes next and takes over the successors.
    pub(super) fn split_off(&mut self, spot: Spot, id: BlockId) {
        let head = &mut self.function.blocks[spot.block];
        let insts = head.insts.split_off(spot.index);
        let tail = Block { id, insts, successors: head.successors.take(), ..Block::default() };
        self.function.blocks.insert(spot.block + 1, tail);
    }

    /// Whether a block may not be split at `spot`, as registers are live there for a call, a return or from the entry.
    fn is_in_call(&self, spot: Spot) -> bool {
        let (before, after) = self.function.blocks[spot.block].insts.split_at(spot.index);
        let is_open = before.iter().rfind(|it| calls::is_bracket(&self.function, it));
        let is_physical = |reg: &mirtv_ir::RegOperand| reg.vreg().is_none();
        is_open.is_some_and(|it| calls::opens_frame(&self.function, it))
            || before.last().is_some_and(|inst| inst.defs.iter().any(is_physical))
            || after.first().is_some_and(|inst| inst.reads().any(is_physical))
    }

    /// Afterwards no block falls into the next, so they may be laid out in any order.
    fn spell_out_edges(&mut self) {
        let cfg = Cfg::new(&self.function);
        for position in 0..self.function.blocks.len() {
            let next = Cfg::fallthrough(&self.function, position).map(|next| self.function.blocks[next].id);
            let block = &mut self.function.blocks[position];
            block.insts.extend(next.map(jump));
            block.successors = cfg.successors(position).is_empty().then(Vec::new);
        }
    }
}

pub(super) fn split_block(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(is_plain).filter(|&spot| !editor.is_in_call(spot))?;
    let (old, id) = (editor.function.blocks[spot.block].id, editor.unused_block_id());
    editor.rename_arms(None, old, id);
    editor.split_off(spot, id);
    Some(())
}

/// Puts an empty block on an edge, which gives a loop a preheader or a latch of its own.
pub(super) fn split_edge(editor: &mut Editor) -> Option<()> {
    editor.spell_out_edges();
    let branch = editor.pick(|inst| matches!(inst.op(), Some(Op::Br | Op::BrCond)))?;
    let (from, id) = (editor.function.blocks[branch.block].id, editor.unused_block_id());
    let &Operand::Block(to) = editor[branch].operands.last()? else { return None };
    let branches = editor.function.blocks[branch.block].insts.iter_mut().filter(|inst| !inst.is_phi());
    let edges = branches.flat_map(|inst| &mut inst.operands).filter(|operand| **operand == Operand::Block(to));
    edges.for_each(|operand| *operand = Operand::Block(id));
    editor.rename_arms(Cfg::new(&editor.function).position(to), from, id);
    editor.function.blocks.push(Block { id, insts: vec![jump(to)], ..Block::default() });
    Some(())
}

pub(super) fn merge_blocks(editor: &mut Editor) -> Option<()> {
    editor.spell_out_edges();
    let cfg = Cfg::new(&editor.function);
    let only_edge = |&first: &usize| match *cfg.successors(first) {
        [next] if cfg.predecessors(next) == [first] && next > first => Some((first, next)),
        _ => None,
    };
    let (first, next) = editor.dice.pick_from(cfg.order().iter().filter_map(only_edge))?;
    let ends_in_jump = editor.function.blocks[first].insts[editor.end(first).index].op() == Some(Op::Br);
    (ends_in_jump && editor.start(next).index == 0).then_some(())?;
    let gone = editor.function.blocks.remove(next);
    editor.rename_arms(None, gone.id, editor.function.blocks[first].id);
    let block = &mut editor.function.blocks[first];
    block.insts.pop();
    block.insts.extend(gone.insts);
    block.successors = gone.successors;
    Some(())
}

pub(super) fn move_block(editor: &mut Editor) -> Option<()> {
    editor.spell_out_edges();
    let count = editor.function.blocks.len();
    let (from, to) = (editor.dice.pick_from(1..count)?, editor.dice.pick_from(1..count)?);
    let block = editor.function.blocks.remove(from);
    editor.function.blocks.insert(to, block);
    Some(())
}

pub(super) fn invert_branch(editor: &mut Editor) -> Option<()> {
    let mut spot = swap_targets_at(editor)?;
    let condition = editor[spot].operands[0].clone();
    let one = editor.constant(&mut spot, 1, 1);
    let inverse = editor.emit(&mut spot, Op::Xor, Type::scalar(1), &[condition, one]);
    editor[spot].operands[0] = inverse;
    Some(())
}

/// Moves arithmetic that cannot trap to the end of the entry, if its operands come from there.
pub(super) fn hoist_arithmetic(editor: &mut Editor) -> Option<()> {
    let entry = &editor.function.blocks[0];
    let is_early = |reg: &Reg| entry.insts.iter().flat_map(|inst| &inst.defs).any(|def| def.reg == *reg);
    let is_safe = |op| matches!(op, Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor | Op::PtrAdd | Op::ICmp | Op::ZExt);
    let spots = editor.spots(|inst| inst.op().is_some_and(is_safe) && inst.reads().all(|read| is_early(&read.reg)));
    let from = editor.dice.pick_from(spots.into_iter().filter(|spot| spot.block > 0))?;
    let inst = editor.remove(from);
    editor.insert(&mut editor.end(0), inst);
    Some(())
}

/// Makes a constant or an address anew before one of its uses, as the localizer does.
pub(super) fn localize(editor: &mut Editor) -> Option<()> {
    let origin = editor.pick(|inst| matches!(inst.op(), Some(Op::Constant | Op::FrameIndex | Op::GlobalValue)))?;
    let (mut copy, old) = (editor[origin].clone(), result(&editor[origin])?);
    let mut spot = editor.pick(|inst| !inst.is_phi() && inst.reads().any(|read| read.vreg() == Some(old)))?;
    let new = editor.new_reg_like(old);
    copy.defs[0].reg = Reg::Virtual(new);
    editor[spot].operands.iter_mut().filter(|it| it.vreg() == Some(old)).for_each(|it| *it = new.into());
    editor.insert(&mut spot, copy);
    Some(())
}

pub(super) fn widen_phi(editor: &mut Editor) -> Option<()> {
    let extend = editor.dice.pick(&[Op::AnyExt, Op::AnyExt, Op::ZExt, Op::SExt]);
    resize_phi(editor, |bits| (bits < 64).then_some(2 * bits), extend, Op::Trunc)
}

/// A mutation, which shows only once the value has grown.
pub(super) fn narrow_phi(editor: &mut Editor) -> Option<()> {
    let (extend, lost) = (editor.dice.pick(&[Op::ZExt, Op::SExt]), editor.dice.pick(&[1, 8, 16]));
    resize_phi(editor, |bits| bits.checked_sub(lost).filter(|bits| *bits > 0), Op::Trunc, extend)
}

fn resize_phi(editor: &mut Editor, width: impl Fn(u32) -> Option<u32>, there: Op, back: Op) -> Option<()> {
    let mut spot = editor.pick(|inst| inst.op() == Some(Op::Phi))?;
    let ty = Type::scalar(width(editor.ty(result(&editor[spot])?).filter(|ty| ty.is_scalar())?.bits())?);
    let (cfg, phi) = (Cfg::new(&editor.function), editor.remove(spot));
    let mut arms = Vec::new();
    for arm in phi.operands.chunks(2) {
        let [value, from @ Operand::Block(id)] = arm else { return None };
        let value = editor.emit(&mut editor.end(cfg.position(*id)?), there, ty, std::slice::from_ref(value));
        arms.extend([value, from.clone()]);
    }
    let resized = editor.emit(&mut spot, Op::Phi, ty, &arms);
    editor.insert(&mut editor.start(spot.block), Inst::new(back, phi.defs, [resized]));
    Some(())
}

/// The first entry of a jump table is tested for before the table is used.
pub(super) fn peel_case(editor: &mut Editor) -> Option<()> {
    let mut spot = editor.pick(|inst| inst.opcode.name() == "G_BRJT")?;
    let [_, table, index] = <[Operand; 3]>::try_from(editor[spot].operands.clone()).ok()?;
    let to = *editor.function.jump_tables().ok()?.get(table.jump_table()?)?.blocks.first()?;
    let (old, id) = (editor.function.blocks[spot.block].id, editor.unused_block_id());
    let position = Cfg::new(&editor.function).position(to).filter(|&it| editor.start(it).index == 0)?;
    editor.rename_arms(None, old, id);
    let zero = editor.constant(&mut spot, editor.ty(index.vreg()?)?.bits(), 0);
    let is_first = editor.emit(&mut spot, Op::ICmp, Type::scalar(1), &[Operand::Pred(Pred::Eq), index, zero]);
    let first = Operand::Block(editor.function.blocks[position].id);
    editor.insert(&mut spot, Inst::new(Op::BrCond, [], [is_first, first]));
    editor.split_off(spot, id);
    Some(())
}

/// A mutation, as are all that follow.
pub(super) fn swap_targets(editor: &mut Editor) -> Option<()> {
    swap_targets_at(editor).map(drop)
}

/// Gives the conditional branch.
fn swap_targets_at(editor: &mut Editor) -> Option<Spot> {
    editor.spell_out_edges();
    let spot = editor.pick(|inst| inst.op() == Some(Op::BrCond))?;
    let [taken, other] = &mut editor.function.blocks[spot.block].insts[spot.index..] else { return None };
    std::mem::swap(taken.operands.last_mut()?, other.operands.last_mut()?);
    Some(spot)
}

/// A branch goes where its successor, or another successor of its block, leads.
pub(super) fn other_target(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| matches!(inst.op(), Some(Op::Br | Op::BrCond)))?;
    let cfg = Cfg::new(&editor.function);
    let near = cfg.successors(spot.block).iter().flat_map(|next| cfg.successors(*next).iter().chain([next]));
    let without_phis: Vec<usize> = near.copied().filter(|&block| editor.start(block).index == 0).collect();
    let to = editor.function.blocks[editor.dice.pick_from(without_phis)?].id;
    *editor[spot].operands.last_mut()? = Operand::Block(to);
    Some(())
}

/// One arm of a phi takes the value of another arm, or any other value.
pub(super) fn other_arm(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| inst.is_phi() && inst.operands.len() > 2)?;
    let arms = editor[spot].operands.len() / 2;
    let [ours, theirs] = [(); 2].map(|()| 2 * editor.dice.below(arms));
    editor[spot].operands[ours] = match editor[spot].operands[ours..ours + 2] {
        [ref old, Operand::Block(from)] if ours == theirs => {
            let others = editor.available(editor.end(Cfg::new(&editor.function).position(from)?), old.vreg()?);
            editor.dice.pick_from(others)?.into()
        }
        _ => editor[spot].operands[theirs].clone(),
    };
    Some(())
}

/// Two entries of the jump tables change places.
pub(super) fn swap_cases(editor: &mut Editor) -> Option<()> {
    let tables = editor.function.jump_tables().ok()?.tables;
    let table = editor.dice.pick_from(0..tables.len())?;
    let first = tables[..table].iter().map(|it| it.blocks.len()).sum::<usize>();
    let blocks = &tables[table].blocks;
    let [a, b] = [editor.dice.pick_from(0..blocks.len())?, editor.dice.below(blocks.len())];
    let mut positions = 0..;
    jump_tables::rename_blocks(&mut editor.function, |id| match positions.next() {
        Some(at) if at == first + a => blocks[b],
        Some(at) if at == first + b => blocks[a],
        _ => id,
    });
    Some(())
}
