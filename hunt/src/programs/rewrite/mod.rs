//! Rewrites of whole functions, for the checker's own fuzzer.
//!
//! | Module | Its rewrites |
//! |---|---|
//! | `faithful`, and `selection` with a file for each CPU | keep the meaning, as a pass does |
//! | `motion`, `values`, `exits`, `hasty`, `detours`, `calls`, `slips` | seldom keep it, as the faults of a pass do |
//! | `floats`, `blocks`, `library`, `soft_floats`, `rows` | are of both kinds |
//!
//! All work through an [`Editor`], and those that add machine code also through `code`.

mod blocks;
mod calls;
mod code;
mod detours;
mod editor;
mod exits;
mod faithful;
mod floats;
mod hasty;
mod library;
mod motion;
mod rows;
mod selection;
mod slips;
mod soft_floats;
mod values;

use std::iter::repeat_n;

use mirtv_ir::{Flags, Function, verify};
pub(crate) use rows::{has_instructions, with_instructions};
pub(crate) use selection::select;

use crate::Ops;
use crate::programs::dice::Dice;
pub(crate) use crate::programs::float::is_in as has_floats;
use crate::programs::mutate::mutate;
use crate::programs::structured::Platform;
use editor::Editor;

/// Some mutants are wrong only where an input is this. The oracle tries it often.
pub(crate) const RARE_NUMBER: u32 = 0x2b5e_91c7;
/// Sampling tries the constants that it sees, so some mutants test for that number after a product by this.
pub(crate) const DISGUISE: u32 = 5;

/// How many mutations are drawn for a mutant. Most find nothing to change in a given function.
const TRIES: usize = 64;

/// Gives `None` if it finds nothing to change.
type Rewrite = fn(&mut Editor) -> Option<()>;

/// Each with its weight. Those that apply to every function have little, or they would crowd out the others.
const MUTATIONS: &[(usize, Rewrite)] = &[
    (3, one_instruction),
    (3, motion::delete),
    (2, motion::duplicate),
    (10, motion::freeze_again),
    (1, motion::reorder),
    (4, motion::hoist),
    (16, motion::hoist_load),
    (1, motion::sink),
    (20, motion::forward),
    (3, motion::stray_access),
    (2, values::other_value),
    (10, values::other_stored_value),
    (6, values::late_trip),
    (3, values::rare_input),
    (2, values::widen_operand),
    (4, values::change_mem_operand),
    (2, values::change_bank),
    (8, values::change_bank_of_load),
    (4, faithful::split_in_wrong_order),
    (2, exits::change_return),
    (1, exits::return_to_dead_end),
    (1, exits::add_operand),
    (1, exits::clobber),
    (1, exits::branch_on_undef),
    (1, hasty::retarget),
    (24, hasty::select),
    (16, rows::other_row),
    (8, rows::other_immediate),
    (8, rows::drop_instruction),
    (8, rows::set_flags_again),
    (4, detours::write_beside),
    (4, detours::widen_a_copy),
    (4, detours::select_on_old_flags),
    (16, detours::trust_hint),
    (60, floats::vary),
];

/// Those of control flow, and of what only real programs have.
const OF_REAL_PROGRAMS: &[(usize, Rewrite)] = &[
    (14, calls::cross_barrier),
    (8, calls::reuse_load),
    (3, calls::drop_argument),
    (3, calls::swap_arguments),
    (3, calls::other_argument),
    (2, calls::other_callee),
    (1, calls::other_mask),
    (3, calls::miscount_call),
    (4, calls::trust_register),
    (10, calls::make_tail_call),
    (12, soft_floats::call_routine_hastily),
    (4, slips::add_flag),
    (12, library::spoil_block),
    (4, library::expand_block_forwards),
    (10, library::change_ordering),
    (5, library::claim_range),
    (2, library::spoil_object),
    (1, blocks::swap_targets),
    (1, blocks::other_target),
    (4, blocks::other_arm),
    (2, blocks::narrow_phi),
    (6, blocks::swap_cases),
    (2, slips::other_opcode),
    (1, slips::other_predicate),
    (1, slips::other_constant),
    (1, slips::swap_operands),
    (4, slips::drop_store),
    (2, slips::delay_store),
    (1, slips::halve_access),
    (1, slips::shift_access),
];

/// Those for what `llc` has lowered: the slips that a pass may make.
const OF_LOWERED_CODE: &[(usize, Rewrite)] = &[
    (8, slips::other_opcode),
    (16, rows::other_row),
    (16, rows::other_immediate),
    (4, rows::drop_instruction),
    (6, slips::other_predicate),
    (8, slips::other_constant),
    (4, slips::swap_operands),
    (2, slips::add_flag),
    (4, slips::drop_store),
    (4, slips::delay_store),
    (3, slips::halve_access),
    (4, slips::shift_access),
    (3, values::other_value),
    (2, values::late_trip),
    (2, motion::hoist),
    (2, motion::hoist_load),
    (2, motion::forward),
    (3, blocks::swap_targets),
    (3, blocks::other_target),
    (6, blocks::other_arm),
    (2, blocks::narrow_phi),
    (8, blocks::swap_cases),
    (4, calls::cross_barrier),
    (2, calls::reuse_load),
    (2, calls::drop_argument),
    (2, calls::swap_arguments),
    (2, calls::other_argument),
    (1, calls::other_callee),
    (1, calls::miscount_call),
    (1, calls::make_tail_call),
    (1, library::spoil_object),
    (4, library::change_ordering),
];

/// `function` after a few rewrites that keep its meaning, or after none.
pub(crate) fn restated(function: &Function, platform: &'static Platform, dice: &mut dyn Dice) -> Function {
    let mut editor = Editor { function: function.clone(), platform, dice };
    for _ in 0..editor.dice.below(4) {
        let rewrite = editor.dice.pick(faithful::REWRITES);
        rewrite(&mut editor);
    }
    for _ in 0..platform.convention.map_or(0, |_| editor.dice.below(6)) {
        let rewrite = editor.dice.pick(faithful::OF_REAL_PROGRAMS);
        let before = editor.function.clone();
        // These may give up halfway.
        if rewrite(&mut editor).is_none() {
            editor.function = before;
        }
    }
    if has_floats(function) {
        for _ in 0..editor.dice.below(3) {
            floats::restate(&mut editor);
        }
    }
    editor.function
}

/// `function` with one mutation, or now and then two. It is valid MIR.
pub(crate) fn mutant(function: &Function, platform: &'static Platform, dice: &mut dyn Dice) -> Function {
    let table = if platform.convention.is_some() && dice.one_in(2) { OF_REAL_PROGRAMS } else { MUTATIONS };
    let wanted = 1 + usize::from(dice.one_in(6));
    mutated(function, platform, table, wanted, dice)
}

/// A function that `llc` has lowered, with one mutation if any applies.
pub(crate) fn mutant_of_real(function: &Function, platform: &'static Platform, dice: &mut dyn Dice) -> Function {
    mutated(function, platform, OF_LOWERED_CODE, 1, dice)
}

fn mutated(
    function: &Function,
    platform: &'static Platform,
    table: &[(usize, Rewrite)],
    mut wanted: usize,
    dice: &mut dyn Dice,
) -> Function {
    let mut mutant = function.clone();
    let lots: Vec<Rewrite> = table.iter().flat_map(|&(weight, mutation)| repeat_n(mutation, weight)).collect();
    for _ in 0..TRIES {
        let mutation = dice.pick(&lots);
        let mut editor = Editor { function: mutant.clone(), platform, dice };
        if mutation(&mut editor).is_some() && editor.function != mutant && verify(&editor.function).is_ok() {
            mutant = editor.function;
            wanted -= 1;
        }
        if wanted == 0 {
            break;
        }
    }
    mutant
}

fn one_instruction(editor: &mut Editor) -> Option<()> {
    editor.function = mutate(&editor.function, &Ops::default(), Flags::all(), editor.dice);
    Some(())
}
