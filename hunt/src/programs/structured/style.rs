//! What kind of program is to be written: its statements, and whether it has loops, branches, memory and calls.

use super::{Platform, Writer};
use crate::programs::dice::Dice;

/// Writes one statement. The tables repeat those that are to come more often.
pub(super) type Statement = fn(&mut Writer);

const PLAIN: &[Statement] = &[
    |it| it.arithmetic(),
    |it| it.arithmetic(),
    |it| it.idiom(),
    |it| it.division(),
    |it| it.float_arithmetic(),
    |it| it.sink(),
    |it| it.spare_registers(),
    |it| it.masked_pointer(),
    |it| it.call(),
];
const WITH_CHOICES: &[Statement] = &[|it| it.undef(), |it| it.opaque_divisor(), |it| it.promise()];
const MEMORY: &[Statement] = &[
    |it| it.load(),
    |it| it.store(),
    |it| it.update(),
    |it| it.update(),
    |it| it.load_twice(),
    |it| it.store_and_load(),
];
/// What compilers make of C, beyond arithmetic and plain accesses.
const OF_REAL_PROGRAMS: &[Statement] = &[
    |it| it.call(),
    |it| it.call(),
    |it| it.call_between_accesses(),
    |it| it.call_between_accesses(),
    |it| it.trap(),
    |it| it.scoped_slot(),
    |it| it.scoped_slot(),
    |it| it.hidden_pointer(),
    |it| it.hidden_pointer(),
    |it| it.dynamic_allocation(),
    |it| it.block_of_any_length(),
    |it| it.block_of_any_length(),
    |it| it.atomic(),
    |it| it.atomic(),
    |it| it.load_in_range(),
    |it| it.kept_across_call(),
    |it| it.reload_after_call(),
    |it| it.call_on_one_path(),
    |it| it.float_routine(),
];

/// What is decided once for a program.
pub(super) struct Style {
    pub(super) statements: Vec<Statement>,
    pub(super) has_loops: bool,
    /// Whether nothing comes before or after the loop. Such a program is quick to prove.
    pub(super) is_only_loop: bool,
    pub(super) has_branches: bool,
    pub(super) has_memory: bool,
    pub(super) has_flags: bool,
    pub(super) has_volatile: bool,
    pub(super) has_switches: bool,
    /// Whether an exit may be a call or a trap.
    pub(super) ends_in_calls: bool,
    /// How many times over the main part is written.
    pub(super) parts: usize,
    /// `None` for a test that falls off its end.
    pub(super) exit: Option<&'static str>,
    pub(super) results: usize,
}

impl Style {
    pub(super) fn roll(dice: &mut dyn Dice, platform: &'static Platform) -> Style {
        let is_plain = dice.one_in(3);
        let has_memory = !is_plain && !dice.one_in(5);
        let mut statements: Vec<Statement> = (0..1 + dice.below(2)).map(|_| dice.pick(PLAIN)).collect();
        if is_plain {
            statements.push(|it| it.idiom());
        }
        if has_memory {
            statements.truncate(dice.below(2));
            statements.extend((0..1 + dice.below(3)).map(|_| dice.pick(MEMORY)));
        }
        if has_memory && dice.one_in(16) {
            statements.push(|it| it.block_operation());
        }
        // Induction seldom succeeds where the source has a choice.
        let has_loops = !is_plain && !dice.one_in(3);
        if dice.one_in(if has_loops { 12 } else { 4 }) {
            statements.push(dice.pick(WITH_CHOICES));
        }
        let is_only_loop = has_loops && dice.one_in(2);
        if is_only_loop && !dice.one_in(4) {
            statements = vec![dice.pick(&statements)];
        }
        Style {
            statements,
            has_loops,
            is_only_loop,
            has_branches: !is_plain && !is_only_loop && dice.one_in(2),
            has_memory,
            has_flags: dice.one_in(5),
            has_volatile: dice.one_in(3),
            has_switches: false,
            ends_in_calls: false,
            parts: 1,
            exit: dice.pick_from(platform.returns.iter().copied()).filter(|_| !dice.one_in(8)),
            results: 1 + dice.below(platform.results.len()),
        }
    }

    pub(super) fn like_c(dice: &mut dyn Dice, platform: &'static Platform) -> Style {
        let mut statements: Vec<Statement> = (0..1 + dice.below(2)).map(|_| dice.pick(OF_REAL_PROGRAMS)).collect();
        statements.extend((0..dice.below(2)).map(|_| dice.pick(MEMORY)));
        statements.extend(dice.one_in(3).then(|| dice.pick(PLAIN)));
        statements.extend(dice.one_in(16).then(|| dice.pick(WITH_CHOICES)));
        // Only a short program with no loop can be proved whole, where its pieces fail.
        let is_short = dice.one_in(3);
        if is_short {
            statements.truncate(1);
        }
        let [has_loops, has_branches] = [(); 2].map(|()| !is_short && !dice.one_in(3));
        Style {
            statements,
            has_loops,
            is_only_loop: has_loops && !has_branches && dice.one_in(2),
            has_branches,
            has_memory: true,
            has_flags: dice.one_in(5),
            has_volatile: dice.one_in(8),
            has_switches: has_branches && dice.one_in(2),
            ends_in_calls: dice.one_in(2),
            parts: if !is_short && dice.one_in(8) { 2 + dice.below(5) } else { 1 },
            exit: platform.returns.first().copied(),
            results: 1,
        }
    }
}
