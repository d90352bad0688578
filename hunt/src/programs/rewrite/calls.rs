//! Mutations of calls, and of what lies around them.

use mirtv_ir::{Inst, Op, Operand, Reg, RegFlags, RegOperand};

use super::editor::{Editor, Spot, is_load, is_plain, result};
use crate::programs::calls::{closes_frame, is_barrier, is_bracket, is_call, is_tail_call, opens_frame};

impl Editor<'_> {
    fn pick_call(&mut self) -> Option<Spot> {
        let calls = self.spots(|inst| is_call(&self.function, inst));
        self.dice.pick_from(calls)
    }

    /// Where the frame of the call at `spot` opens, and the spot after the copies of its results. For any other
    /// instruction, its own spot and the next.
    fn around(&self, spot: Spot) -> [Spot; 2] {
        let insts = &self.function.blocks[spot.block].insts;
        let at = |index| Spot { index, ..spot };
        if !insts.get(spot.index + 1).is_some_and(|next| closes_frame(&self.function, next)) {
            return [spot, at(spot.index + 1)];
        }
        let is_result = |inst: &&Inst| inst.op() == Some(Op::Copy) && inst.operands[0].vreg().is_none();
        let results = insts[spot.index + 2..].iter().take_while(is_result).count();
        [
            at(insts[..spot.index].iter().rposition(|inst| opens_frame(&self.function, inst)).unwrap_or(spot.index)),
            at(spot.index + 2 + results),
        ]
    }

    /// The copies into registers before the call at `spot`.
    fn argument_copies(&self, spot: Spot) -> Vec<Spot> {
        let insts = &self.function.blocks[spot.block].insts[..spot.index];
        let first = insts.iter().rposition(|inst| is_bracket(&self.function, inst)).unwrap_or(0);
        let is_argument = |inst: &Inst| inst.op() == Some(Op::Copy) && inst.defs[0].vreg().is_none();
        (first..spot.index).filter(|&index| is_argument(&insts[index])).map(|index| Spot { index, ..spot }).collect()
    }
}

/// An access or a lifetime marker moves to the other side of the nearest barrier, or an access is repeated there.
pub(super) fn cross_barrier(editor: &mut Editor) -> Option<()> {
    let barriers = editor.spots(|inst| is_barrier(&editor.function, inst) && is_plain(inst));
    let barrier = editor.dice.pick_from(barriers)?;
    let [start, end] = editor.around(barrier);
    let insts = &editor.function.blocks[barrier.block].insts;
    let moves = |inst: &Inst| !inst.memory.is_empty() || inst.opcode.name().starts_with("LIFETIME");
    let (from, mut to) = if editor.dice.one_in(2) {
        (insts[..start.index].iter().rposition(moves)?, end)
    } else {
        (end.index + insts[end.index..].iter().position(moves)?, start)
    };
    let mut from = Spot { index: from, ..barrier };
    let mut inst = editor[from].clone();
    let is_repeated = editor.dice.one_in(4);
    if let Some(old) = result(&inst).filter(|_| is_repeated) {
        inst.defs[0].reg = Reg::Virtual(editor.new_reg_like(old));
    }
    from.index += usize::from(to.index <= from.index);
    editor.insert(&mut to, inst);
    if !is_repeated {
        editor.remove(from);
    }
    Some(())
}

/// It goes from the call's operands, or its copy does.
pub(super) fn drop_argument(editor: &mut Editor) -> Option<()> {
    let call = editor.pick_call()?;
    let copies = editor.argument_copies(call);
    let copy = editor.dice.pick_from(copies)?;
    if editor.dice.one_in(3) {
        editor.remove(copy);
    } else {
        let register = editor[copy].defs[0].reg.clone();
        let is_its_use = |it: &RegOperand| it.reg == register && !it.flags.contains(RegFlags::DEF);
        editor[call].operands.retain(|operand| !operand.reg().is_some_and(is_its_use));
    }
    Some(())
}

pub(super) fn swap_arguments(editor: &mut Editor) -> Option<()> {
    let call = editor.pick_call()?;
    let copies = editor.argument_copies(call);
    let [a, b] = [editor.dice.pick_from(copies.iter().copied())?, editor.dice.pick(&copies)];
    let [first, second] = [a, b].map(|copy| editor[copy].operands[0].clone());
    (editor.ty(first.vreg()?)?.bits() == editor.ty(second.vreg()?)?.bits()).then_some(())?;
    (editor[a].operands[0], editor[b].operands[0]) = (second, first);
    Some(())
}

pub(super) fn other_argument(editor: &mut Editor) -> Option<()> {
    let call = editor.pick_call()?;
    let copies = editor.argument_copies(call);
    let copy = editor.dice.pick_from(copies)?;
    let others = editor.available(copy, editor[copy].operands[0].vreg()?);
    editor[copy].operands[0] = editor.dice.pick_from(others)?.into();
    Some(())
}

/// That of another call, or another function of the fuzzer's module, or another pointer.
pub(super) fn other_callee(editor: &mut Editor) -> Option<()> {
    let (call, other) = (editor.pick_call()?, editor.pick_call()?);
    let old = editor[call].operands.first()?.clone();
    editor[call].operands[0] = match (old.vreg(), editor.function.display_operand(&old)) {
        (Some(pointer), _) => {
            let others = editor.available(call, pointer);
            editor.dice.pick_from(others)?.into()
        }
        (None, text) if text.ends_with("@f") || text.ends_with("@g") => {
            let other = if text.ends_with("@f") { text.replace("@f", "@g") } else { text.replace("@g", "@f") };
            editor.parse(&format!("BL {other}")).operands.remove(0)
        }
        _ => editor[other].operands.first().filter(|callee| callee.reg().is_none())?.clone(),
    };
    Some(())
}

pub(super) fn other_mask(editor: &mut Editor) -> Option<()> {
    let (call, masks) = (editor.pick_call()?, editor.platform.convention?.masks);
    let new = Operand::Other(editor.dice.pick(masks).into());
    let is_mask = |operand: &&mut Operand| matches!(operand, Operand::Other(name) if masks.contains(&name.as_str()));
    *editor[call].operands.iter_mut().find(is_mask)? = new;
    Some(())
}

/// The call is gone or made twice, or its frame is not closed.
pub(super) fn miscount_call(editor: &mut Editor) -> Option<()> {
    let call = editor.pick_call().filter(|&call| !is_tail_call(&editor.function, &editor[call]))?;
    let [start, mut end] = editor.around(call);
    match editor.dice.below(3) {
        0 => _ = editor.remove(call),
        1 => {
            let again = editor.function.blocks[call.block].insts[start.index..end.index].to_vec();
            again.into_iter().filter(|inst| result(inst).is_none()).for_each(|inst| editor.insert(&mut end, inst));
        }
        _ => {
            let bracket = if editor.dice.one_in(2) { start } else { Spot { index: call.index + 1, ..call } };
            let bytes = editor.function.blocks[call.block].insts.get_mut(bracket.index)?.operands.first_mut()?;
            *bytes = Operand::Imm(bytes.imm()? + 16);
        }
    }
    Some(())
}

/// An argument is read back from its register after the call, which has clobbered that.
pub(super) fn trust_register(editor: &mut Editor) -> Option<()> {
    let call = editor.pick_call().filter(|&call| !is_tail_call(&editor.function, &editor[call]))?;
    let [mut start, mut end] = editor.around(call);
    let convention = editor.platform.convention?;
    let later = editor.function.blocks[call.block].insts[end.index..].iter().flat_map(Inst::reads);
    let later: Vec<_> = later.filter_map(RegOperand::vreg).collect();
    let old = editor.dice.pick_from(later)?;
    let ty = editor.ty(old).filter(|ty| ty.bits() == editor.platform.word)?;
    let register = RegOperand::physical(convention.integer_register(convention.register_count() - 1));
    let new = editor.emit(&mut end, Op::Copy, ty, &[register.clone().into()]);
    let operands = editor.function.blocks[call.block].insts[end.index..].iter_mut().flat_map(|it| &mut it.operands);
    operands.filter(|operand| operand.vreg() == Some(old)).for_each(|operand| *operand = new.clone());
    start.index += 1;
    editor.insert(&mut start, Inst::new(Op::Copy, [register], [old.into()]));
    Some(())
}

/// The last call before a return becomes a tail call, whatever follows it and whatever it may reach.
pub(super) fn make_tail_call(editor: &mut Editor) -> Option<()> {
    let exit = editor.pick(Inst::is_return)?;
    let convention = editor.platform.convention?;
    let insts = &editor.function.blocks[exit.block].insts;
    let call = Spot { index: insts.iter().rposition(|inst| is_call(&editor.function, inst))?, ..exit };
    let [start, _] = editor.around(call);
    let old = editor[call].clone();
    let callee = old.operands.first()?;
    let mut tail = editor.parse(&convention.tail_call(if callee.reg().is_some() { "$noreg" } else { "@f" }, &[]));
    tail.operands[0] = callee.clone();
    let arguments = editor.argument_copies(call).into_iter().map(|copy| editor[copy].defs[0].clone());
    tail.operands.extend(arguments.map(|register| Operand::from(register.with_flags(RegFlags::IMPLICIT))));
    editor.function.blocks[exit.block].insts.splice(call.index.., [tail]);
    editor.remove(start);
    Some(())
}

/// A load after a call reads what the same address held before it.
pub(super) fn reuse_load(editor: &mut Editor) -> Option<()> {
    let barriers = editor.spots(|inst| is_barrier(&editor.function, inst));
    let barrier = editor.dice.pick_from(barriers)?;
    let [mut start, _] = editor.around(barrier);
    let later = editor.spots(|inst| is_load(inst) && inst.op().is_some());
    let from = later.into_iter().find(|spot| (spot.block, spot.index) > (barrier.block, barrier.index))?;
    let mut early = editor[from].clone();
    let (old, new) = result(&early).map(|old| (old, editor.new_reg_like(old)))?;
    early.defs[0].reg = Reg::Virtual(new);
    editor.replace_all_uses(old, new);
    editor.insert(&mut start, early);
    Some(())
}
