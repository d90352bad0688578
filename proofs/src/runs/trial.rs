//! Runs both functions in the interpreter, on inputs that a program is likely to be defined on.
//!
//! Unrolling sees only the first trips of a loop, and a large function is too much for it. These runs see the rest: they
//! suggest invariants, find failures that come late, and are the last net under a proof by induction.

use std::cell::Cell;

use fastrand::Rng;
use mirtv_ir::{BlockId, Function};
use mirtv_semantics::{
    Bits, Concrete, Config, FloatChoices, Halt, Inputs, LAST_CALL, Loops, Outcome, Side, Unset, Variable, execute,
    refinement,
};
use rustc_hash::FxHashMap;

use super::draw;
use super::replay::{Replayed, replay};
use super::witness::Witness;
use crate::budget::Budget;
use crate::pair::Pair;
use crate::{Counterexample, InternalError};

/// The most edges that close a cycle: in one run of four, and in the others.
const ROUNDS: u32 = 300;
const FEW_ROUNDS: u32 = ROUNDS / 8;
/// The most work in one run, counted in values.
const MOST_WORK: usize = 400_000;
/// So many runs are kept for what they suggest.
const TRACED: u64 = 8;

/// What a run did in one function.
pub(crate) struct Trace {
    pub path: Vec<BlockId>,
    /// By the place of a block, what each of its phis last held, and which of those bits were defined.
    pub phis: FxHashMap<usize, Vec<[Bits; 2]>>,
}

pub(crate) struct Trials<'a> {
    pair: Pair<'a>,
    pub traces: Vec<[Trace; 2]>,
    /// How many runs both functions finished.
    pub finished: usize,
    seeds: std::ops::RangeFrom<u64>,
    in_wave: bool,
}

/// What came of one run.
enum Trial {
    Wrong(Witness),
    /// The source is undefined, or has not ended, after so many calls.
    Astray {
        calls: u32,
    },
    Right,
}

impl<'a> Trials<'a> {
    pub(crate) fn new(pair: Pair<'a>) -> Self {
        Trials { pair, traces: Vec::new(), finished: 0, seeds: 0.., in_wave: false }
    }

    /// Runs of two lanes that may take different paths.
    pub(crate) fn in_wave(pair: Pair<'a>) -> Self {
        Trials { seeds: TRACED.., in_wave: true, ..Trials::new(pair) }
    }

    /// Makes so many more runs, or as many as there is time for if that is limited.
    pub(crate) fn run(
        &mut self,
        count: usize,
        budget: Option<Budget>,
    ) -> Result<Option<Box<Counterexample>>, InternalError> {
        self.run_all(None, count, budget)
    }

    /// The same, with only those inputs drawn that `start` leaves open.
    pub(crate) fn run_from(
        &mut self,
        start: &Witness,
        count: usize,
    ) -> Result<Option<Box<Counterexample>>, InternalError> {
        self.run_all(Some(start), count, None)
    }

    fn run_all(
        &mut self,
        start: Option<&Witness>,
        count: usize,
        budget: Option<Budget>,
    ) -> Result<Option<Box<Counterexample>>, InternalError> {
        let mut too_long = 0;
        for _ in (0..count).take_while(|_| !budget.is_some_and(Budget::is_spent)) {
            let seed = self.seeds.next().unwrap_or_default();
            let run = match self.run_one(start, seed, 0) {
                // What it did before its last call counts, as that may not return.
                Ok(Trial::Astray { calls: calls @ 1.. }) => self.run_one(start, seed, calls),
                run => run,
            };
            match run {
                Ok(Trial::Wrong(witness)) => {
                    if let Replayed::Sure(example) = replay(self.pair, &witness)? {
                        return Ok(Some(example));
                    }
                }
                Ok(_) => {}
                Err(Halt::Exhausted) if too_long == 0 || budget.is_some() => too_long += 1,
                Err(_) => break,
            }
        }
        Ok(None)
    }

    /// Inputs on which the source is defined in one lane, with a second lane that differs in few registers. Such lanes are
    /// both defined more often, and part at a later branch.
    fn alike_lanes(&self, start: &Inputs, seed: u64) -> Result<Option<Inputs>, Halt> {
        let unset = |unset: Unset| draw::input(seed, unset);
        let domain = Concrete::new(start, &|_, width| Bits::new(width, 0));
        let domain = domain.with_typed_inputs(&unset).with_budget(&|work| work > MOST_WORK);
        let config = Config {
            loops: Loops::Unroll(FEW_ROUNDS),
            stops_when_undefined: true,
            float_choices: FloatChoices::None,
            ..Config::new(Side::Source, self.pair.setting)
        };
        let source = execute(&domain, self.pair.source, &config)?;
        let mut rng = Rng::with_seed(seed);
        let is_defined = (source.plainly_excused | source.unfinished).is_known_zero();
        Ok(is_defined.then(|| domain.inputs_read().with_second_lane(|| rng.u8(..3) != 0)))
    }

    /// `last_call` is the number of a call that does not return, or 0.
    fn run_one(&mut self, start: Option<&Witness>, seed: u64, last_call: u32) -> Result<Trial, Halt> {
        let (pair, has_chosen) = (self.pair, Cell::new(false));
        let (mut inputs, values) = start.map(|start| (start.inputs.clone(), start.values.clone())).unwrap_or_default();
        inputs.variables.insert(LAST_CALL.into(), Bits::new(32, last_call.into()));

        let others = move |key: u64, width: u32| draw::arbitrary(seed, key, width);
        let free = |variable: &Variable, width| match *variable {
            Variable::Arbitrary(key) => values.get(&(key, width)).cloned().unwrap_or_else(|| others(key, width)),
            _ => {
                has_chosen.set(true);
                Bits::new(width, 0)
            }
        };
        if self.in_wave && !seed.is_multiple_of(3) {
            let Some(of_both) = self.alike_lanes(&inputs, seed)? else { return Ok(Trial::Astray { calls: 0 }) };
            inputs = of_both;
        }
        let unset = |unset: Unset| draw::input(seed, unset);
        let domain = Concrete::new(&inputs, &free).with_typed_inputs(&unset).with_budget(&|work| work > MOST_WORK);
        let trace = seed < TRACED && last_call == 0;
        // Most runs of a real program that are long never end.
        let rounds = if seed % 4 == 3 { ROUNDS } else { FEW_ROUNDS };
        let config = Config {
            loops: Loops::Unroll(rounds),
            trace,
            stops_when_undefined: !trace,
            in_wave: self.in_wave,
            float_choices: FloatChoices::None,
            ..Config::new(Side::Source, pair.setting)
        };

        let source = execute(&domain, pair.source, &config)?;
        let is_astray = !(source.plainly_excused | source.unfinished).is_known_zero();
        let astray = Trial::Astray { calls: source.calls_while_defined };
        if is_astray && !trace {
            return Ok(astray);
        }
        let target = execute(&domain, pair.target, &config.for_target(pair.side, &source))?;
        let go_alike = || {
            source.path.len().abs_diff(target.path.len()) <= source.path.len()
                && source.unfinished.known() == target.unfinished.known()
        };
        if trace && go_alike() && source.plainly_excused.is_known_zero() {
            self.traces.push([Trace::of(pair.source, &source), Trace::of(pair.target, &target)]);
        }
        if is_astray || !target.unfinished.is_known_zero() {
            return Ok(astray);
        }
        self.finished += 1;
        let demands = refinement(&source, &target)?;
        let is_wrong = demands.obligations.iter().any(|obligation| !obligation.wrong_bits().is_known_zero());
        let is_in_doubt = demands.doubts.iter().any(|doubt| !doubt.when.is_known_zero());
        // Another choice might have saved the source, and one run cannot tell.
        if is_wrong && demands.excused.is_known_zero() && !is_in_doubt && !has_chosen.get() && !source.picked_early {
            return Ok(Trial::Wrong(Witness {
                inputs: domain.inputs_read(),
                values: values.clone(),
                others: Box::new(others),
                in_wave: self.in_wave,
                rounds,
            }));
        }
        Ok(Trial::Right)
    }
}

impl Trace {
    fn of(function: &Function, outcome: &Outcome) -> Trace {
        let mut phis = FxHashMap::<usize, Vec<_>>::default();
        let mut indices = 0..;
        for (block, body) in function.blocks.iter().enumerate() {
            for (phi, index) in body.insts.iter().zip(&mut indices).filter(|(inst, _)| inst.is_phi()) {
                let last = phi.defs.first().and_then(|def| outcome.last_of_phi(index, def.vreg()?));
                if let Some(held) = last.and_then(|value| Some([value.bits.known()?, value.defined().known()?])) {
                    phis.entry(block).or_default().push(held);
                }
            }
        }
        Trace { path: outcome.path.clone(), phis }
    }
}
