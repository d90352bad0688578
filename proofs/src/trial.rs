//! Runs both functions to their ends in the interpreter, on a few inputs.
//!
//! Unrolling sees only the first trips of a loop. These runs see the rest: they suggest invariants, find failures that
//! come late, and are the last net under a proof by induction.

use std::cell::Cell;

use fastrand::Rng;
use mirtv_semantics::{Bits, Concrete, Config, FloatChoices, Halt, Inputs, Loops, Side, Variable, execute, refinement};

use crate::kernel::Pair;
use crate::replay::Witness;
use crate::search::invariant::Sightings;

const RUNS: u64 = 12;
/// The most edges that close a cycle in one run.
const ROUNDS: u32 = 300;
/// The most work in one run, counted in values. It does not look at the clock, so that no proof goes untried.
const MOST_WORK: usize = 400_000;

#[derive(Default)]
pub(crate) struct Trials {
    pub sightings: Sightings,
    /// A run on which the target is wrong.
    pub failure: Option<Witness>,
    /// How many runs both functions finished.
    pub finished: usize,
}

impl Trials {
    pub(crate) fn run(pair: Pair) -> Result<Trials, Halt> {
        let (mut trials, mut too_long) = (Trials::default(), 0);
        for seed in 0..RUNS {
            match trials.run_one(pair, seed) {
                Err(Halt::Exhausted) => too_long += 1,
                done => done?,
            }
            if trials.failure.is_some() || too_long == 2 {
                break;
            }
        }
        Ok(trials)
    }

    fn run_one(&mut self, pair: Pair, seed: u64) -> Result<(), Halt> {
        let (no_inputs, has_chosen) = (Inputs::default(), Cell::new(false));
        let arbitrary = move |key: u64, width: u32| random(&mut Rng::with_seed(key ^ seed), width);
        let free = |variable: &Variable, width| match *variable {
            Variable::Arbitrary(key) => arbitrary(key, width),
            _ => {
                has_chosen.set(true);
                Bits::new(width, 0)
            }
        };
        let unset = |name: u64, width| input(seed, name, width);
        let domain = Concrete::new(&no_inputs, &free).with_unset_inputs(&unset).with_budget(&|work| work > MOST_WORK);
        let config = Config {
            loops: Loops::Unroll(ROUNDS),
            float_choices: FloatChoices::None,
            ..Config::new(Side::Source, pair.setting)
        };
        let source = execute(&domain, pair.source, &config)?;
        let target = execute(&domain, pair.target, &config.for_target(pair.side, &source))?;
        self.sightings.add(&source, &target);
        if !(source.unfinished | target.unfinished).is_known_zero() {
            return Ok(());
        }
        self.finished += 1;
        let demands = refinement(&source, &target)?;
        let is_wrong = demands.obligations.iter().any(|obligation| !obligation.wrong_bits().is_known_zero());
        let is_in_doubt = demands.doubts.iter().any(|doubt| !doubt.when.is_known_zero());
        // Another choice might have saved the source, and one run cannot tell.
        if is_wrong && demands.excused.is_known_zero() && !is_in_doubt && !has_chosen.get() && !source.picked_early {
            self.failure =
                Some(Witness { inputs: domain.inputs_read(), arbitrary: Box::new(arbitrary), rounds: ROUNDS });
        }
        Ok(())
    }
}

fn random(rng: &mut Rng, width: u32) -> Bits {
    Bits::from_fn(width, || rng.u128(..))
}

/// Mostly small, so that loops end. In every other run registers are aligned too, so that accesses are defined.
fn input(seed: u64, name: u64, width: u32) -> Bits {
    let mut rng = Rng::with_seed(name ^ Rng::with_seed(seed).u64(..));
    let step = if seed.is_multiple_of(2) && width > 8 { 16 } else { 1 };
    match rng.u8(..8) {
        0 => Bits::new(width, 0),
        1..=4 => Bits::new(width, rng.u128(1..24 / step + 3) * step),
        _ => Bits::from_fn(width, || rng.u128(..) / step * step),
    }
}
