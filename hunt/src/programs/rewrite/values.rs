//! Mutations of what an instruction reads, of what it claims, and of where its result lives.

use mirtv_ir::{Arch, Cfg, Inst, Op, Operand, Pred, Type, VReg};

use super::RARE_NUMBER;
use super::editor::{Editor, Spot, is_load, is_plain, result};

/// A scalar operand of the instruction: its index and its type.
fn scalar_operand(editor: &mut Editor, spot: Spot) -> Option<(usize, Type)> {
    let operands = editor[spot].operands.iter().enumerate();
    let typed = operands.filter_map(|(index, operand)| Some((index, editor.ty(operand.vreg()?)?)));
    let scalars: Vec<_> = typed.filter(|(_, ty)| ty.is_scalar()).collect();
    editor.dice.pick_from(scalars)
}

pub(super) fn other_value(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick_telling()?;
    replace_operand(editor, spot)
}

pub(super) fn other_stored_value(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| inst.op() == Some(Op::Store))?;
    replace_operand(editor, spot)
}

/// A scalar operand becomes a constant, undef, or another value.
fn replace_operand(editor: &mut Editor, mut spot: Spot) -> Option<()> {
    let (index, ty) = scalar_operand(editor, spot)?;
    let old = editor[spot].operands[index].vreg()?;
    editor[spot].operands[index] = match editor.dice.below(5) {
        0 | 1 => {
            let value = editor.dice.pick(&[0, 1, -1, 10]);
            editor.constant(&mut spot, ty.bits(), value)
        }
        2 => editor.emit(&mut spot, Op::ImplicitDef, ty, &[]),
        _ => {
            let others = editor.available(spot, old);
            editor.dice.pick_from(others)?.into()
        }
    };
    Some(())
}

/// An operand in a loop is wrong, but only in a trip that unrolling does not reach: mostly the last but one.
pub(super) fn late_trip(editor: &mut Editor) -> Option<()> {
    let cfg = Cfg::new(&editor.function);
    let (latch, header) = editor.dice.pick_from(cfg.back_edges())?;
    let counter = result(editor.function.blocks[header].insts.first().filter(|inst| inst.is_phi())?)?;
    let mut in_loop = editor.spots(|inst| is_plain(inst) || inst.is_phi());
    in_loop.retain(|spot| (header..=latch).contains(&spot.block));
    let tests = in_loop.iter().map(|&spot| &editor[spot]).filter(|inst| inst.op() == Some(Op::ICmp));
    let trips = tests.filter_map(|test| editor.constant_in(&test.operands[2])).filter(|it| (7..64).contains(it)).max();
    let spot = editor.dice.pick_from(in_loop)?;
    spoil_when(editor, spot, counter, trips.map_or(5, |trips| trips - 2))
}

/// An operand is wrong, but only on an input that sampling does not try.
pub(super) fn rare_input(editor: &mut Editor) -> Option<()> {
    let is_input = |inst: &Inst| inst.op() == Some(Op::Copy) && inst.operands[0].vreg().is_none();
    let input = editor.pick(is_input).and_then(|spot| result(&editor[spot]))?;
    let spot = editor.pick(Inst::is_phi).filter(|_| !editor.dice.one_in(3)).or_else(|| editor.pick_telling())?;
    spoil_when(editor, spot, input, RARE_NUMBER.into())
}

/// Flips the low bit of an operand of the instruction at `reader`, where `trigger` holds `value`.
fn spoil_when(editor: &mut Editor, reader: Spot, trigger: VReg, value: i64) -> Option<()> {
    let (index, ty) = scalar_operand(editor, reader)?;
    let (right, is_phi) = (editor[reader].operands[index].clone(), editor[reader].is_phi());
    let mut spot = match editor[reader].operands.get(index + 1) {
        Some(Operand::Block(from)) if is_phi => editor.end(Cfg::new(&editor.function).position(*from)?),
        _ => reader,
    };
    let value = editor.constant(&mut spot, editor.ty(trigger)?.bits(), value);
    let is_set = editor.emit(&mut spot, Op::ICmp, Type::scalar(1), &[Operand::Pred(Pred::Eq), trigger.into(), value]);
    let one = editor.constant(&mut spot, ty.bits(), 1);
    let wrong = editor.emit(&mut spot, Op::Xor, ty, &[right.clone(), one]);
    let spoiled = editor.emit(&mut spot, Op::Select, ty, &[is_set, wrong, right]);
    editor[if is_phi { reader } else { spot }].operands[index] = spoiled;
    Some(())
}

/// An amount, an offset or a mask is extended, in any way.
pub(super) fn widen_operand(editor: &mut Editor) -> Option<()> {
    let takes_any_width = |op| matches!(op, Op::PtrMask | Op::PtrAdd | Op::Shl | Op::LShr | Op::AShr | Op::RotR);
    let mut spot = editor.pick(|inst| inst.op().is_some_and(takes_any_width))?;
    let narrow = editor[spot].operands[1].clone();
    let result_bits = editor.ty(result(&editor[spot])?)?.bits();
    let bits = editor.ty(narrow.vreg()?)?.bits();
    let wide = Type::scalar(if bits < result_bits { result_bits } else { 2 * bits });
    let op = editor.dice.pick(&[Op::ZExt, Op::ZExt, Op::SExt, Op::AnyExt]);
    editor[spot].operands[1] = editor.emit(&mut spot, op, wide, &[narrow]);
    Some(())
}

pub(super) fn change_mem_operand(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| !inst.memory.is_empty())?;
    let change = editor.dice.below(6);
    let access = &mut editor[spot].memory[0];
    match change {
        0 | 1 => access.volatile = !access.volatile,
        2 | 3 => access.base_align *= 2,
        4 => access.offset += access.align() as i64,
        _ => access.ty = Some(Type::scalar(access.ty?.bits() / 2)).filter(|half| half.bits() >= 8),
    }
    Some(())
}

pub(super) fn change_bank(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick_telling()?;
    change_bank_at(editor, spot)
}

pub(super) fn change_bank_of_load(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(is_load)?;
    change_bank_at(editor, spot)
}

fn change_bank_at(editor: &mut Editor, spot: Spot) -> Option<()> {
    (editor.function.target.arch() == Arch::Amdgpu).then_some(())?;
    let vreg = result(&editor[spot])?;
    let info = &mut editor.function.regs[vreg.index()];
    let class = match info.class.as_deref() {
        None | Some("vgpr" | "vcc") => "sgpr",
        Some("sgpr") => "vgpr",
        Some("vgpr_32") => "sreg_32",
        Some("vreg_64") => "sreg_64",
        Some(class) if class.starts_with("sreg_32") => "vgpr_32",
        Some(_) => "sreg_32",
    };
    info.class = Some(class.into());
    Some(())
}
