//! Mutations of one opcode, predicate, constant or access, which suit any function at any stage.

use mirtv_ir::{Flags, Inst, Op, Operand, Pred, Type};

use super::editor::{Editor, Spot, is_plain};
use crate::programs::builder::constant_operand;

/// The opcodes of one row take the same operands.
const KIN: &[&str] = &[
    "G_ADD G_SUB G_MUL G_AND G_OR G_XOR",
    "G_SHL G_LSHR G_ASHR G_ROTR",
    "G_SDIV G_UDIV G_SREM G_UREM",
    "G_SMIN G_SMAX G_UMIN G_UMAX G_UMULH G_SMULH",
    "G_ZEXT G_SEXT G_ANYEXT",
    "G_ZEXTLOAD G_SEXTLOAD G_LOAD",
    "G_FADD G_FSUB G_FMUL G_FDIV",
    "G_FNEG G_FABS",
    "G_SITOFP G_UITOFP",
    "G_FPTOSI G_FPTOUI",
    "G_ATOMICRMW_ADD G_ATOMICRMW_SUB G_ATOMICRMW_XCHG G_ATOMICRMW_OR G_ATOMICRMW_UMAX G_ATOMICRMW_MIN",
    "G_TRAP G_DEBUGTRAP",
    "LIFETIME_START LIFETIME_END",
];

fn kin(inst: &Inst) -> Option<impl Iterator<Item = &'static str> + use<>> {
    KIN.iter().map(|row| row.split(' ')).find(|row| row.clone().any(|name| name == inst.opcode.name()))
}

pub(super) fn other_opcode(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| kin(inst).is_some())?;
    let others = kin(&editor[spot])?;
    let name = editor.dice.pick_from(others)?;
    editor[spot].opcode = name.into();
    Some(())
}

pub(super) fn other_predicate(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| inst.op() == Some(Op::ICmp))?;
    editor[spot].operands[0] = Operand::Pred(editor.dice.pick(&Pred::ALL));
    Some(())
}

/// A promise that need not hold, so that the value is the same but may be poison.
pub(super) fn add_flag(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| matches!(inst.op(), Some(Op::Add | Op::Sub | Op::Mul | Op::Shl)))?;
    let flag = editor.dice.pick(&[Flags::NUW, Flags::NSW]);
    editor[spot].flags |= flag;
    Some(())
}

/// Off by one, or wrong in one bit.
pub(super) fn other_constant(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| inst.op() == Some(Op::Constant))?;
    let Operand::Const { bits, value } = editor[spot].operands[0].clone() else { return None };
    let value = match editor.dice.below(3) {
        0 => value + 1,
        1 => value - 1,
        _ => value ^ num_bigint::BigInt::from(1) << editor.dice.bits_below(bits),
    };
    editor[spot].operands[0] = constant_operand(bits, &value);
    Some(())
}

/// The last two, where their order matters.
pub(super) fn swap_operands(editor: &mut Editor) -> Option<()> {
    let commutes = |op| matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor);
    let spots = editor.spots(|inst| match inst.explicit() {
        [.., a, b] if is_plain(inst) && inst.op().is_some_and(|op| !commutes(op)) => {
            a.vreg().zip(b.vreg()).is_some_and(|(a, b)| editor.ty(a) == editor.ty(b))
        }
        _ => false,
    });
    let spot = editor.dice.pick_from(spots)?;
    let count = editor[spot].explicit().len();
    editor[spot].operands.swap(count - 2, count - 1);
    Some(())
}

fn is_store(inst: &Inst) -> bool {
    inst.op() == Some(Op::Store)
}

fn is_access(inst: &Inst) -> bool {
    matches!(inst.op(), Some(Op::Load | Op::ZExtLoad | Op::SExtLoad | Op::Store))
}

pub(super) fn drop_store(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(is_store)?;
    editor.remove(spot);
    Some(())
}

/// It comes after the next access of its block.
pub(super) fn delay_store(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(is_store)?;
    let later = &editor.function.blocks[spot.block].insts[spot.index + 1..];
    let distance = later.iter().position(is_access)?;
    let store = editor.remove(spot);
    editor.insert(&mut Spot { index: spot.index + distance + 1, ..spot }, store);
    Some(())
}

pub(super) fn halve_access(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(is_access)?;
    let access = editor[spot].memory.first_mut()?;
    access.ty = Some(Type::scalar(access.ty.filter(|ty| ty.is_scalar() && ty.bits() >= 16)?.bits() / 2));
    Some(())
}

/// By its own alignment, so that it is not plainly undefined.
pub(super) fn shift_access(editor: &mut Editor) -> Option<()> {
    let mut spot = editor.pick(is_access)?;
    let pointer = editor[spot].explicit().last()?.clone();
    let align = editor[spot].memory.first()?.align();
    let distance = editor.dice.pick(&[1, -1]) * align as i64;
    let moved = editor.offset_pointer(&mut spot, &pointer, distance)?;
    let at = editor[spot].explicit().len() - 1;
    editor[spot].operands[at] = moved;
    Some(())
}
