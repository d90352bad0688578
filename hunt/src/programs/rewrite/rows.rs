//! Instructions that are drawn from a CPU's table, so that each row on registers has a place in the programs. Those on memory
//! and branches come of the selectors, and of swapping a row for one with the same operands.

use mirtv_ir::target::Registers;
use mirtv_ir::{Function, Inst, Op, Operand, RegFlags, RegOperand};
use mirtv_semantics::rows::{self, Instruction, Kind};

use super::code::{Code, FLAGS, is_flags, reroute, sets, uses};
use super::editor::{Editor, Spot};
use crate::programs::dice::Dice;
use crate::programs::structured::Platform;

/// `function` with a few instructions whose results are mixed into its values.
pub(crate) fn with_instructions(function: &Function, platform: &'static Platform, dice: &mut dyn Dice) -> Function {
    let mut editor = Editor { function: function.clone(), platform, dice };
    for _ in 0..=editor.dice.below(2) {
        mix_in(&mut editor);
    }
    editor.function
}

pub(crate) fn has_instructions(function: &Function) -> bool {
    function.insts().any(|inst| row_of(function, inst).is_some())
}

fn row_of(function: &Function, inst: &Inst) -> Option<&'static Instruction> {
    inst.is_machine_code().then(|| rows::of(&function.target).find(|row| row.name == inst.opcode.name()))?
}

/// Feeds a value to some row, and has the value's users read it with bits of that row's result flipped in.
fn mix_in(editor: &mut Editor) -> Option<()> {
    let row = draw(editor, |row| !row.results.is_empty())?;
    reroute(editor, |code, value| {
        let (bits, width) = (code.bits(&value)?, row.results[0].bits);
        if let Some(flags) = row.uses.first() {
            let setter = draw(code.editor, |row| row.uses.is_empty() && row.sets.contains(flags))?;
            instruction(code, setter, value.clone())?;
        }
        let made = instruction(code, row, value.clone())?.remove(0);
        let whole = code.generic(Op::Copy, width, [made]);
        // Each bit of a result that is wider than the value has its turn.
        let low = code.editor.dice.bits_below(width.saturating_sub(bits) + 1);
        let low = code.constant(width, low.into());
        let part = code.generic(Op::LShr, width, [whole, low]);
        let part = code.resized(part, bits)?;
        Some(code.generic(Op::Xor, bits, [value, part]))
    })
}

/// A row on registers and immediates, which names no physical register but the flags.
fn draw(editor: &mut Editor, is_wanted: impl Fn(&Instruction) -> bool) -> Option<&'static Instruction> {
    let can_be_drawn = |row: &&Instruction| {
        row.not_run.is_none()
            && row.uses.iter().chain(&row.sets).all(|name| FLAGS.contains(name))
            && row.operands.iter().all(|kind| plainest(kind).is_some())
    };
    let reads_flags = editor.dice.one_in(4);
    let all: Vec<_> = rows::of(&editor.function.target).filter(can_be_drawn).filter(|row| is_wanted(row)).collect();
    let preferred = all.iter().copied().filter(|row| reads_flags && !row.uses.is_empty());
    editor.dice.pick_from(preferred).or_else(|| editor.dice.pick_from(all))
}

/// The register or immediate that an operand may be. `None` for an address or a block.
fn plainest(kind: &Kind) -> Option<&Kind> {
    match kind {
        Kind::Register(_) | Kind::Immediate(_) => Some(kind),
        Kind::Either(kinds) if !kinds.iter().any(|kind| matches!(kind, Kind::Base(_))) => {
            kinds.iter().find_map(plainest)
        }
        _ => None,
    }
}

/// Adds the instruction, with operands that are made of `seed`, and gives its results.
fn instruction(code: &mut Code, row: &Instruction, seed: Operand) -> Option<Vec<Operand>> {
    let mut operands = Vec::new();
    for kind in &row.operands {
        operands.push(match plainest(kind)? {
            Kind::Register(class) => {
                let wide = code.resized(seed.clone(), class.bits)?;
                let mask = code.editor.dice.pick(&[0, 1, -1, 0x3f80_0000, 0x5a5a_5a5a_5a5a]);
                let by = code.editor.dice.bits_below(class.bits);
                let mask = code.constant(class.bits, mask);
                let by = code.constant(class.bits, by.into());
                let turned = code.generic(Op::RotR, class.bits, [wide, by]);
                let mixed = code.generic(Op::Xor, class.bits, [turned, mask]);
                code.copy(&mixed, class.name)
            }
            kind => immediate(kind, code.editor.dice)?,
        });
    }
    operands.extend(row.sets.iter().map(|name| sets(name)).chain(row.uses.iter().map(|name| uses(name))));
    let results: Vec<RegOperand> = row.results.iter().map(|class| code.register(class.name)).collect();
    code.insts.push(Inst::new(row.name.as_str(), results.clone(), operands));
    Some(results.into_iter().map(Operand::from).collect())
}

/// A number near 0, or near an end of a range that the operand has.
fn immediate(kind: &Kind, dice: &mut dyn Dice) -> Option<Operand> {
    let ranges = match kind {
        Kind::Immediate(ranges) => ranges,
        Kind::Either(kinds) => return kinds.iter().find_map(|kind| immediate(kind, dice)),
        _ => return None,
    };
    let range = &ranges[dice.below(ranges.len())];
    let near = [*range.start(), *range.end(), 0][dice.below(3)].saturating_add(dice.detail(65) as i64 - 32);
    Some(Operand::Imm(near.clamp(*range.start(), *range.end())))
}

fn pick_with_row(editor: &mut Editor) -> Option<(Spot, &'static Instruction)> {
    let spot = editor.pick(|inst| inst.is_machine_code() && !inst.is_return())?;
    Some((spot, row_of(&editor.function, &editor[spot])?))
}

/// One that takes the same operands.
pub(super) fn other_row(editor: &mut Editor) -> Option<()> {
    let (spot, old) = pick_with_row(editor)?;
    let is_alike = |row: &&Instruction| {
        (&row.results, &row.operands, &row.uses, &row.sets) == (&old.results, &old.operands, &old.uses, &old.sets)
    };
    let row = editor.dice.pick_from(rows::of(&editor.function.target).filter(is_alike))?;
    editor[spot].opcode = row.name.as_str().into();
    Some(())
}

pub(super) fn other_immediate(editor: &mut Editor) -> Option<()> {
    let (spot, row) = pick_with_row(editor)?;
    let places = editor[spot].explicit().iter().enumerate().filter(|(_, operand)| operand.imm().is_some());
    let places: Vec<usize> = places.map(|(index, _)| index).collect();
    let index = editor.dice.pick_from(places)?;
    editor[spot].operands[index] = immediate(row.operands.get(index)?, editor.dice)?;
    Some(())
}

/// A copy of its last operand of the result's width stands for it, as if it were a needless move.
pub(super) fn drop_instruction(editor: &mut Editor) -> Option<()> {
    let (spot, row) = pick_with_row(editor)?;
    let registers = Registers::of(&editor.function.target);
    let bits = |operand: &Operand| registers.class(editor.function.reg(operand.vreg()?).class.as_deref()?, 1)?.1;
    let [class] = row.results[..] else { return None };
    let kept = editor[spot].explicit().iter().rfind(|operand| bits(operand) == Some(class.bits))?.clone();
    editor[spot] = Inst::new(Op::Copy, editor[spot].defs.clone(), [kept]);
    Some(())
}

/// Something sets the flags just before they are read.
pub(super) fn set_flags_again(editor: &mut Editor) -> Option<()> {
    let spot = editor.pick(|inst| inst.reads().any(|reg| is_flags(reg) && reg.flags.contains(RegFlags::IMPLICIT)))?;
    let row = draw(editor, |row| !row.sets.is_empty())?;
    let mut code = Code { editor, insts: Vec::new() };
    let seed = code.constant(32, 5);
    instruction(&mut code, row, seed)?;
    code.put(spot);
    Some(())
}
