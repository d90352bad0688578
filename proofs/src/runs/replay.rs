//! Runs a counterexample in the interpreter, which shares no rewriting with the prover, and describes it.

use std::cell::Cell;

use mirtv_ir::BlockId;
use mirtv_semantics::{
    Bits, Concrete, Config, FloatChoices, Halt, Inputs, LANES, Loops, Outcome, Prim, Side, Variable, execute,
    refinement,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::first_wrong::Traced;
use super::violation::{self, Violation};
use super::witness::{Arbitrary, Witness};
use crate::pair::Pair;
use crate::{Counterexample, InternalError, Kind, Verdict};

/// How many other fillings of the target's arbitrary values a wrong bit must survive to count as a wrong value.
const FILLINGS: u64 = 8;

pub(crate) enum Replayed {
    Sure(Box<Counterexample>),
    /// The input breaks a promise, which the problem did not know of.
    Impossible,
    /// The interpreter, which heeds all promises, sees nothing wrong.
    Unconfirmed,
    /// The failure may rest on this, which is not modelled exactly.
    InDoubt(Unsure),
}

/// What a failure may rest on.
#[derive(Clone, Copy)]
pub(crate) struct Unsure {
    what: &'static str,
    is_of_promise: bool,
}

impl Unsure {
    pub(crate) fn verdict(self) -> Verdict {
        match self.is_of_promise {
            true => Verdict::Unknown(format!("a difference may rest on a promise of the IR: {}", self.what)),
            false => Verdict::Unsupported(self.what.into()),
        }
    }
}

/// Says what the witness shows, in words and traces if it is a miscompile.
pub(crate) fn replay(pair: Pair, witness: &Witness) -> Result<Replayed, InternalError> {
    let replay = Replay { pair, witness };
    // The failure must stand whatever the source picks. The solver has shown that; this tries the two extremes.
    let Some(first) = replay.confirm(Fill::Zeros)? else { return Ok(Replayed::Unconfirmed) };
    let mut second = None;
    if first.has_choices {
        let Some(run) = replay.confirm(Fill::Ones)? else { return Ok(Replayed::Unconfirmed) };
        second = Some(run);
    }
    if first.is_impossible || second.as_ref().is_some_and(|run| run.is_impossible) {
        return Ok(Replayed::Impossible);
    }
    if let Some(what) = first.doubt.or(second.and_then(|run| run.doubt)) {
        return Ok(Replayed::InDoubt(what));
    }
    let steady = replay.steadily_wrong_bits(&first)?;
    let breaks_a_rule = first.wrong.iter().any(|wrong| wrong.bits.is_none());
    let kind = if steady.iter().any(Option::is_some) && !first.target_has_ub {
        Kind::Value
    } else if breaks_a_rule {
        Kind::Ub
    } else {
        Kind::Poison
    };
    let mut wrong = first.wrong;
    for (violation, steady) in wrong.iter_mut().zip(steady) {
        if violation.bits.is_some() && steady.is_none() {
            violation.mark_as_poison();
        }
    }
    let [source_trace, target_trace] = first.traces;
    let marked_trace = if kind == Kind::Poison { replay.trace_with_marks()? } else { None };
    let target_trace = marked_trace.unwrap_or(target_trace);
    let traced = [Traced::new(pair.source, &source_trace), Traced::new(pair.target, &target_trace)];
    let first_wrong = first.first_undefined.or_else(|| violation::first_line(&wrong, kind, &traced));
    let differences = violation::each_once(wrong);
    let [source_path, target_path] = first.paths;
    let example = Counterexample {
        kind,
        input: first.input,
        differences,
        source_trace,
        target_trace,
        first_wrong,
        source_path,
        target_path,
    };
    Ok(Replayed::Sure(example.into()))
}

/// Values for variables that nothing else gives.
#[derive(Clone, Copy)]
enum Fill {
    Zeros,
    Ones,
    Random(u64),
}

impl Fill {
    fn all() -> impl Iterator<Item = Fill> {
        [Fill::Zeros, Fill::Ones].into_iter().chain((2..FILLINGS).map(Fill::Random))
    }

    fn value(self, key: u64, width: u32) -> Bits {
        match self {
            Fill::Zeros => Bits::new(width, 0),
            Fill::Ones => Bits::ones(width),
            Fill::Random(seed) => {
                let mut rng = fastrand::Rng::with_seed(key ^ seed);
                Bits::from_fn(width, || rng.u128(..))
            }
        }
    }
}

/// What one run of both functions shows.
struct Observation {
    wrong: Vec<Violation>,
    is_impossible: bool,
    doubt: Option<Unsure>,
    target_has_ub: bool,
    first_undefined: Option<usize>,
    has_choices: bool,
    has_arbitrary: bool,
    input: Vec<(String, String)>,
    traces: [Vec<Vec<String>>; 2],
    paths: [Vec<BlockId>; 2],
}

struct Replay<'a> {
    pair: Pair<'a>,
    witness: &'a Witness,
}

impl Replay<'_> {
    /// The run in which the source picks so, if something is wrong in it.
    fn confirm(&self, picks: Fill) -> Result<Option<Observation>, InternalError> {
        let is_traced = matches!(picks, Fill::Zeros);
        let run = self.run(self.pair.side, picks, &|key, width| self.witness.arbitrary(key, width), is_traced)?;
        Ok(run.filter(|run| !run.wrong.is_empty()))
    }

    /// For each broken obligation of `first`, the bits that are wrong whatever the target's arbitrary values.
    fn steadily_wrong_bits(&self, first: &Observation) -> Result<Vec<Option<Bits>>, InternalError> {
        let mut steady: Vec<Option<Bits>> = first.wrong.iter().map(|wrong| wrong.bits.clone()).collect();
        // With nothing arbitrary in the target, every filling gives the same run.
        for fill in Fill::all().filter(|_| first.has_arbitrary || self.pair.side != Side::Target) {
            let other = self.run(Side::Target, Fill::Zeros, &|key, width| fill.value(key, width), false)?;
            let wrong = other.iter().flat_map(|run| &run.wrong).rev();
            let by_place: FxHashMap<_, &Option<Bits>> =
                wrong.map(|it| ((it.difference.place.as_str(), it.sink()), &it.bits)).collect();
            for (bits, wrong) in steady.iter_mut().zip(&first.wrong) {
                let again =
                    by_place.get(&(wrong.difference.place.as_str(), wrong.sink())).and_then(|bits| bits.as_ref());
                *bits = bits
                    .as_ref()
                    .zip(again)
                    // A result that varies may be right in some filling, for a pick that is not tried here.
                    .filter(|(a, b)| if first.has_choices { a == b } else { a.width() == b.width() })
                    .map(|(a, b)| Bits::apply(Prim::And, &[a, b]))
                    .filter(|bits| !bits.is_zero());
            }
        }
        Ok(steady)
    }

    /// The target's trace with marks, which shows where poison arises. Marks give undef other keys than the witness has
    /// values for, so fillings are tried until one shows the fault.
    fn trace_with_marks(&self) -> Result<Option<Vec<Vec<String>>>, InternalError> {
        for fill in Fill::all() {
            let arbitrary = |key, width| match fill {
                Fill::Zeros => self.witness.arbitrary(key, width),
                _ => fill.value(key, width),
            };
            if let Some(run) =
                self.run(Side::StrictTarget, Fill::Zeros, &arbitrary, true)?.filter(|run| !run.wrong.is_empty())
            {
                let [_, trace] = run.traces;
                return Ok(Some(trace));
            }
        }
        Ok(None)
    }

    /// `None` if the source has undefined behaviour, a loop has not ended, or the run comes to what is not modelled.
    fn run(
        &self,
        side: Side,
        picks: Fill,
        arbitrary: &Arbitrary,
        trace: bool,
    ) -> Result<Option<Observation>, InternalError> {
        let pair = self.pair;
        let has_choices = Cell::new(false);
        let has_arbitrary = Cell::new(false);
        let free = |variable: &Variable, width| match *variable {
            Variable::Arbitrary(key) => {
                has_arbitrary.set(true);
                arbitrary(key, width)
            }
            _ => {
                has_choices.set(true);
                picks.value(0, width)
            }
        };
        let domain = Concrete::new(&self.witness.inputs, &free);
        let failed = |why| InternalError(format!("the interpreter cannot run {}: {why}", pair.source.name));
        // With the target's NaNs, a result that is right does not look wrong.
        let float_choices = if matches!(picks, Fill::Zeros) { FloatChoices::None } else { FloatChoices::All };
        let loops = Loops::Unroll(self.witness.rounds);
        let config = Config {
            trace,
            loops,
            in_wave: self.witness.in_wave,
            float_choices,
            ..Config::new(Side::Source, pair.setting)
        };
        // The trial that found the input may have stopped earlier than this run does.
        let if_modelled = |outcome| match outcome {
            Err(Halt::Unsupported(_)) => Ok(None),
            outcome => outcome.map(Some).map_err(failed),
        };
        let Some(source) = if_modelled(execute(&domain, pair.source, &config))? else { return Ok(None) };
        let target = execute(&domain, pair.target, &config.for_target(side, &source));
        let Some(target) = if_modelled(target)? else { return Ok(None) };
        let demands = refinement(&source, &target).map_err(failed)?;
        if !(source.plainly_excused | source.unfinished | target.unfinished).is_known_zero() {
            return Ok(None);
        }
        let mut wrong: Vec<Violation> =
            demands.obligations.iter().filter_map(|it| Violation::of(it, [&source, &target], trace)).collect();
        // A loop may break one obligation in every trip.
        let mut seen = FxHashSet::default();
        wrong.retain(|it| {
            seen.insert((it.difference.place.clone(), it.difference.expected.clone(), it.bits.clone(), it.sink()))
        });
        let doubt = demands.doubts.iter().find(|doubt| !doubt.when.is_known_zero());
        Ok(Some(Observation {
            wrong,
            is_impossible: !demands.excused.is_known_zero(),
            doubt: doubt.map(|doubt| Unsure { what: doubt.what, is_of_promise: doubt.is_of_promise }),
            target_has_ub: !target.ub.is_known_zero(),
            first_undefined: target.first_undefined,
            has_choices: has_choices.get() || source.picked_early,
            has_arbitrary: has_arbitrary.get(),
            input: if trace { self.input(&domain, [&source, &target])? } else { Vec::new() },
            traces: [source.trace(), target.trace()],
            paths: [source.path.clone(), target.path.clone()],
        }))
    }

    /// The registers that were read, by the functions' names for them, then whatever else was read and is not zero.
    fn input(&self, domain: &Concrete, outcomes: [&Outcome; 2]) -> Result<Vec<(String, String)>, InternalError> {
        let mut input = Vec::new();
        let mut listed = Inputs::default();
        let mut names = FxHashSet::default();
        for (name, bits) in outcomes.into_iter().flat_map(Outcome::register_inputs) {
            // That this lane is active goes without saying.
            let is_plain_exec = name.starts_with("$exec") && bits.count_ones() <= 1;
            if !is_plain_exec && names.insert(name.clone()) {
                let assigned = listed.assign(self.pair.setting.target(), &format!("{name}={bits}"));
                assigned.map_err(|why| InternalError(why.to_string()))?;
                input.push((name, bits.to_string()));
            }
        }
        input.extend(self.witness.in_wave.then(|| (LANES.to_owned(), "2".to_owned())));
        let mut read = domain.inputs_read();
        let of_calls = read.take_call_entries();
        let others =
            read.variables.iter().filter(|(name, bits)| !bits.is_zero() && !listed.variables.contains_key(*name));
        input.extend(others.map(|(name, bits)| (name.to_string(), bits.to_string())));
        input.extend(read.memory_entries());
        input.extend(of_calls);
        Ok(input)
    }
}
