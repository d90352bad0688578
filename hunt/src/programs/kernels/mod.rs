//! GPU programs for the checker's own fuzzer: divergent control flow, values that cross lanes, and addressing modes.
//!
//! Each is written twice at once, as generic code and as the machine code that selects it. Wherever a selector must take
//! care, the writer can be made to slip, which gives a mutant with just that fault.

mod control;
mod lanes;
mod memory;
mod writer;

use mirtv_ir::{Function, Target};

use self::writer::{Known, PairWriter};
use crate::programs::dice::{Dice, Quick};
use crate::programs::text::parsed;

/// Each with its generation.
const CPUS: [(&str, u32); 6] =
    [("gfx900", 9), ("gfx90a", 9), ("gfx1030", 10), ("gfx1100", 11), ("gfx1200", 12), ("gfx1250", 12)];

/// One program, and its right lowering.
pub(crate) struct Kernel {
    seed: u64,
    pub source: Function,
    pub lowered: Function,
    /// How many chances the writer had to slip.
    chances: usize,
}

impl Kernel {
    pub(crate) fn roll(dice: &mut dyn Dice) -> Kernel {
        Kernel::write(dice.below(1 << 30) as u64, None)
    }

    /// The lowering with one slip, if it has room for any.
    pub(crate) fn slipped(&self, dice: &mut dyn Dice) -> Option<Function> {
        dice.pick_from(0..self.chances).map(|slip| Kernel::write(self.seed, Some(slip)).lowered)
    }

    fn write(seed: u64, slip: Option<usize>) -> Kernel {
        let dice: &mut dyn Dice = &mut Quick::new(seed);
        let (cpu, generation) = dice.pick(&CPUS);
        let kinds = [lanes::STATEMENTS, control::STATEMENTS, memory::STATEMENTS];
        let mut statements =
            vec![dice.pick(control::STATEMENTS), dice.pick(lanes::STATEMENTS), dice.pick(memory::STATEMENTS)];
        statements.remove(dice.below(3));
        statements.extend(dice.one_in(2).then(|| dice.pick(&kinds)).map(|kind| dice.pick(kind)));
        let mut writer = PairWriter {
            dice,
            cpu,
            generation,
            statements,
            generic_lines: Vec::new(),
            selected_lines: Vec::new(),
            known: Known::default(),
            blocks: 0,
            block: 0,
            depth: 0,
            registers: 0,
            slip,
            chances: 0,
        };
        writer.function();
        let [source, lowered] = [writer.generic_lines, writer.selected_lines].map(|lines| {
            parsed(&format!("name: source\nbody: |\n  bb.0:\n  {}\n", lines.join("\n  ")), &Target::amdgpu(cpu))
        });
        Kernel { seed, source, lowered, chances: writer.chances }
    }
}
