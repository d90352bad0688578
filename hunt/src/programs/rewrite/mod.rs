//! Rewrites of whole functions, for the checker's own fuzzer.
//!
//! | Module | Its rewrites |
//! |---|---|
//! | `faithful`, `riscv` | keep the meaning, as a pass does |
//! | `motion`, `values`, `exits`, `hasty` | seldom keep it, as the faults of a pass do |
//! | `floats` | are of both kinds |

mod editor;
mod exits;
mod faithful;
mod floats;
mod hasty;
mod motion;
mod riscv;
mod values;

use std::iter::repeat_n;

use mirtv_ir::{Flags, Function, Op, verify};
pub(crate) use riscv::select as select_riscv;

use crate::Ops;
use crate::programs::dice::Dice;
use crate::programs::mutate::mutate;
use crate::programs::structured::Platform;
use editor::Editor;

/// Some mutants are wrong only where an input is this. The oracle tries it often.
pub(crate) const RARE_NUMBER: u32 = 0x2b5e_91c7;
/// Sampling tries the constants that it sees, so some mutants test for that number after a product by this.
pub(crate) const DISGUISE: u32 = 5;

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
    (4, values::change_claims),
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
    (12, riscv::change_opcode),
    (60, floats::vary),
];

/// `function` after a few rewrites that keep its meaning, or after none.
pub(crate) fn restated(function: &Function, platform: &'static Platform, dice: &mut dyn Dice) -> Function {
    let mut editor = Editor { function: function.clone(), platform, dice };
    for _ in 0..editor.dice.below(4) {
        let rewrite = editor.dice.pick(faithful::REWRITES);
        rewrite(&mut editor);
    }
    if has_floats(function) {
        (0..editor.dice.below(3)).for_each(|_| _ = floats::restate(&mut editor));
    }
    editor.function
}

/// `function` with one mutation, or now and then two. It is valid MIR.
pub(crate) fn mutant(function: &Function, platform: &'static Platform, dice: &mut dyn Dice) -> Function {
    let mut mutant = function.clone();
    let mut wanted = 1 + usize::from(dice.one_in(6));
    let lots: Vec<Rewrite> = MUTATIONS.iter().flat_map(|&(weight, mutation)| repeat_n(mutation, weight)).collect();
    for _ in 0..64 {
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

pub(crate) fn has_floats(function: &Function) -> bool {
    function.insts().any(|inst| inst.op().is_some_and(Op::is_float))
}
