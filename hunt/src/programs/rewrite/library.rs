//! Lowerings of block operations and of what only marks memory, right and wrong.

use mirtv_ir::{Inst, MemOperand, Op, Operand, Pred, RegOperand, Type};

use super::editor::{Editor, Spot};
use crate::programs::structured::{Convention, atomics};

fn is_block_operation(inst: &Inst) -> bool {
    matches!(inst.op(), Some(Op::Memcpy | Op::Memmove | Op::Memset))
}

/// `G_MEMCPY` or one of its kin becomes a call of the library.
pub(super) fn call_library(editor: &mut Editor) -> Option<()> {
    let convention = editor.platform.convention?;
    // A return through a register would find it clobbered.
    editor.function.insts().all(|inst| !inst.is_return() || inst.explicit().is_empty()).then_some(())?;
    let mut spot = editor.pick(is_block_operation)?;
    let inst = editor.remove(spot);
    let (is_set, mut values) = (inst.op() == Some(Op::Memset), inst.operands[..3].to_vec());
    if is_set {
        values[1] = editor.emit(&mut spot, Op::ZExt, Type::scalar(editor.platform.word), &values[1..2]);
    }
    let second = if is_set { convention.integer_register(1) } else { convention.pointer_register(1) };
    let registers = [convention.pointer_register(0), second, convention.pointer_register(2)];
    let name = format!("&{}", inst.opcode.name().trim_start_matches("G_").to_lowercase());
    editor.insert_call(&mut spot, convention, &convention.call(&name, &registers, None), &registers, values);
    Some(())
}

impl Editor<'_> {
    /// `call` in its frame, after copies of `values` to `registers`.
    pub(super) fn insert_call(
        &mut self,
        spot: &mut Spot,
        convention: &Convention,
        call: &str,
        registers: &[&str],
        values: Vec<Operand>,
    ) {
        let [open, close] = convention.frame(0).map(|text| self.parse(&text));
        let call = self.parse(call);
        let copies =
            registers.iter().zip(values).map(|(&to, it)| Inst::new(Op::Copy, [RegOperand::physical(to)], [it]));
        [open].into_iter().chain(copies).chain([call, close]).for_each(|inst| self.insert(spot, inst));
    }
}

/// A short one becomes loads of all its bytes, and then stores.
pub(super) fn expand_block(editor: &mut Editor) -> Option<()> {
    expand(editor, false)
}

/// A mutation: each byte is stored before the next is loaded, which is wrong where the blocks overlap.
pub(super) fn expand_block_forwards(editor: &mut Editor) -> Option<()> {
    expand(editor, true)
}

fn expand(editor: &mut Editor, stores_at_once: bool) -> Option<()> {
    let mut spot = editor.pick(is_block_operation)?;
    let length = editor.constant_in(&editor[spot].operands[2]).filter(|length| (0..=8).contains(length))?;
    let (inst, byte) = (editor.remove(spot), Type::scalar(8));
    let space = |editor: &Editor, at: usize| editor.ty(inst.operands[at].vreg()?)?.address_space();
    let mut stores = Vec::new();
    for offset in 0..length {
        let mut value = inst.operands[1].clone();
        if inst.op() != Some(Op::Memset) {
            let from = editor.offset_pointer(&mut spot, &value, offset)?;
            let loaded = editor.function.new_reg(byte);
            let memory = vec![MemOperand::load(byte, 1, space(editor, 1)?)];
            editor.insert(&mut spot, Inst { memory, ..Inst::new(Op::Load, [loaded.into()], [from]) });
            value = loaded.into();
        }
        let to = editor.offset_pointer(&mut spot, &inst.operands[0], offset)?;
        let memory = vec![MemOperand::store(byte, 1, space(editor, 0)?)];
        stores.push(Inst { memory, ..Inst::new(Op::Store, [], [value, to]) });
        if stores_at_once {
            stores.drain(..).for_each(|store| editor.insert(&mut spot, store));
        }
    }
    stores.into_iter().for_each(|store| editor.insert(&mut spot, store));
    Some(())
}

/// Lifetime markers and ranges only allow more.
pub(super) fn drop_marks(editor: &mut Editor) -> Option<()> {
    let drops_ranges = editor.dice.one_in(2);
    for block in &mut editor.function.blocks {
        block.insts.retain(|inst| drops_ranges || !inst.opcode.name().starts_with("LIFETIME"));
        let accesses = block.insts.iter_mut().flat_map(|inst| &mut inst.memory).filter(|_| drops_ranges);
        accesses.for_each(|access| access.metadata.clear());
    }
    Some(())
}

/// A mutation, as are all that follow: a block starts or ends a byte off, goes the other way, or may not overlap.
pub(super) fn spoil_block(editor: &mut Editor) -> Option<()> {
    let mut spot = editor.pick(is_block_operation)?;
    let (old, is_set) = (editor[spot].operands.clone(), editor[spot].op() == Some(Op::Memset));
    let ty = editor.ty(old[2].vreg()?)?;
    match editor.dice.below(4) {
        0 if !is_set => editor[spot].operands.swap(0, 1),
        1 if !is_set => editor[spot].opcode = editor.dice.pick(&[Op::Memcpy, Op::Memmove]).into(),
        way => {
            // A block of one byte stays as it is, so that no last byte is lost with a first.
            let one = editor.constant(&mut spot, ty.bits(), 1);
            let is_long =
                editor.emit(&mut spot, Op::ICmp, Type::scalar(1), &[Operand::Pred(Pred::Ugt), old[2].clone(), one]);
            let step = editor.emit(&mut spot, Op::ZExt, ty, &[is_long]);
            let op = editor.dice.pick(&[Op::Sub, Op::Sub, Op::Sub, Op::Add]);
            let length = editor.emit(&mut spot, op, ty, &[old[2].clone(), step.clone()]);
            editor[spot].operands[2] = length;
            let moved_pointers = match (way, is_set) {
                (3, _) => 0,
                (_, true) => 1,
                (_, false) => 2,
            };
            for (at, pointer) in old.iter().enumerate().take(moved_pointers) {
                let moved =
                    editor.emit(&mut spot, Op::PtrAdd, editor.ty(pointer.vreg()?)?, &[pointer.clone(), step.clone()]);
                editor[spot].operands[at] = moved;
            }
        }
    }
    Some(())
}

/// An access or a fence gets another ordering or scope, or none.
pub(super) fn change_ordering(editor: &mut Editor) -> Option<()> {
    let is_fence = |inst: &Inst| inst.opcode.name() == "G_FENCE";
    let spot = editor.pick(|inst| is_fence(inst) || inst.memory.iter().any(|access| access.atomic.is_some()))?;
    if is_fence(&editor[spot]) {
        // A fence has an ordering and a scope.
        let at = editor.dice.below(2);
        let numbers: &[i64] = if at == 0 { &atomics::FENCE_ORDERINGS } else { &[0, 1] };
        editor[spot].operands[at] = Operand::Imm(editor.dice.pick(numbers));
        return Some(());
    }
    let (orderings, may_be_plain) = match editor[spot].opcode.name() {
        "G_STORE" => (atomics::STORE_ORDERINGS, true),
        name if name.ends_with("LOAD") => (atomics::LOAD_ORDERINGS, true),
        name if name.contains("CMPXCHG") => (atomics::EXCHANGE_ORDERINGS, false),
        _ => (atomics::UPDATE_ORDERINGS, false),
    };
    let scope = editor.dice.pick(&["", "", "", "syncscope(\"singlethread\") "]);
    let ordering = format!("{scope}{}", editor.dice.pick(orderings));
    editor[spot].memory[0].atomic = Some(ordering.into()).filter(|_| !(may_be_plain && editor.dice.one_in(4)));
    Some(())
}

/// A load of a byte claims a range, or a narrower one; or its result is masked as if it did.
pub(super) fn claim_range(editor: &mut Editor) -> Option<()> {
    let byte = Type::scalar(8);
    let loads = editor.spots(|inst| inst.op() == Some(Op::Load));
    let is_of_byte = |&spot: &Spot| editor[spot].memory.first().is_some_and(|access| access.ty == Some(byte));
    let loads: Vec<_> = loads.into_iter().filter(is_of_byte).collect();
    let mut spot = editor.dice.pick_from(loads)?;
    if editor.dice.one_in(2) {
        editor[spot].memory[0].metadata = vec![format!("!range !{}", editor.dice.below(2)).into()];
        return Some(());
    }
    let loaded = editor.function.new_reg(byte);
    let mask = editor.dice.pick(&[1, 3, 7, 15, 127]);
    let defs = std::mem::replace(&mut editor[spot].defs, vec![loaded.into()]);
    spot.index += 1;
    let mask = editor.constant(&mut spot, 8, mask);
    editor.insert(&mut spot, Inst::new(Op::And, defs, [loaded.into(), mask]));
    Some(())
}

/// A slot or a dynamic allocation is smaller or less aligned, or one slot stands for another.
pub(super) fn spoil_object(editor: &mut Editor) -> Option<()> {
    if let Some(spot) = editor.pick(|inst| inst.opcode.name() == "G_DYN_STACKALLOC").filter(|_| editor.dice.one_in(2)) {
        editor[spot].operands[1] = Operand::Imm(editor.dice.pick(&[1, 32, 64]));
        return Some(());
    }
    let slot = editor.dice.pick_from(0..editor.function.stack.len())?;
    match editor.dice.below(4) {
        0 => editor.function.stack[slot].size = editor.function.stack[slot].size.div_ceil(2),
        1 => editor.function.stack[slot].align = editor.function.stack[slot].align.div_ceil(2),
        _ => {
            let spot = editor.pick(|inst| matches!(inst.operands.first(), Some(Operand::Stack { .. })))?;
            let other = &editor.function.stack[slot];
            editor[spot].operands[0] = Operand::Stack { id: other.id, fixed: other.fixed };
        }
    }
    Some(())
}
