//! Mutations of returns, of control, and of the physical registers that a caller sees.

use mirtv_ir::{Block, BlockId, Inst, Op, Operand, RegFlags, RegOperand, Type};

use super::editor::{Editor, is_plain};

/// Another kind of return, or one with another address or immediate, or one that lacks a result.
pub(super) fn change_return(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(Inst::is_return)?;
    let mut results = editor[spot].operands[editor[spot].explicit().len()..].to_vec();
    if editor.dice.one_in(4) {
        return editor[spot].operands.pop().map(drop);
    }
    let text = editor.dice.pick_from(editor.platform.returns.iter().copied())?;
    editor[spot] = editor.parse(text);
    editor[spot].operands.append(&mut results);
    Some(())
}

pub(super) fn return_to_dead_end(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(Inst::is_return)?;
    editor.remove(spot);
    editor.function.blocks[spot.block].successors = Some(Vec::new());
    Some(())
}

/// An implicit use or definition, on some instruction or on a new sink.
pub(super) fn add_operand(editor: &mut Editor) -> Option<()> {
    let exit = editor.pick(Inst::is_return).filter(|_| editor.dice.one_in(2));
    let mut spot = exit.or_else(|| editor.pick_telling())?;
    let (spare, _) = editor.dice.pick(editor.platform.spares);
    let name = if editor.dice.one_in(3) { spare } else { editor.dice.pick(editor.platform.results) };
    let flags = editor.dice.pick(&[RegFlags::DEF, RegFlags::DEF, RegFlags::DEF | RegFlags::DEAD, RegFlags::empty()]);
    let operand = RegOperand::physical(name).with_flags(RegFlags::IMPLICIT | flags).into();
    match editor.platform.sink.filter(|_| editor.dice.one_in(2)) {
        Some(sink) => {
            let mut sink = editor.parse(sink);
            sink.operands.push(operand);
            editor.insert(&mut spot, sink);
        }
        None => editor[spot].operands.push(operand),
    }
    Some(())
}

/// Saves a register, overwrites it or one that overlaps it, and mostly restores the first.
pub(super) fn clobber(editor: &mut Editor) -> Option<()> {
    let mut spot = editor.pick(is_plain)?;
    let saved @ (name, bits) = editor.dice.pick(editor.platform.spares);
    let (clobbered, clobbered_bits) =
        if editor.dice.one_in(2) { editor.dice.pick(editor.platform.spares) } else { saved };
    let old = editor.emit(&mut spot, Op::Copy, Type::scalar(bits), &[RegOperand::physical(name).into()]);
    let junk = editor.constant(&mut spot, clobbered_bits, 42);
    editor.insert(&mut spot, Inst::new(Op::Copy, [RegOperand::physical(clobbered)], [junk]));
    if !editor.dice.one_in(5) {
        editor.insert(&mut spot, Inst::new(Op::Copy, [RegOperand::physical(name)], [old]));
    }
    Some(())
}

/// Splits a block, and branches on undef past an empty one that leads to the same place.
pub(super) fn branch_on_undef(editor: &mut Editor) -> Option<()> {
    let mut spot = editor.pick(is_plain)?;
    let (old, empty) = (editor.function.blocks[spot.block].id, editor.unused_block_id());
    let rest = BlockId(empty.0 + 1);
    editor.rename_arms(None, old, rest);
    editor.split_off(spot, rest);
    editor.function.blocks.insert(spot.block + 1, Block { id: empty, ..Block::default() });
    let mut condition = editor.emit(&mut spot, Op::ImplicitDef, Type::scalar(1), &[]);
    if editor.dice.one_in(4) {
        condition = editor.emit(&mut spot, Op::Freeze, Type::scalar(1), &[condition]);
    }
    editor.insert(&mut spot, Inst::new(Op::BrCond, [], [condition, Operand::Block(rest)]));
    Some(())
}
