//! Runs a counterexample in the interpreter, which shares no rewriting with the prover, and describes it.

use std::cell::Cell;

use mirtv_semantics::{Bits, Concrete, Config, Inputs, Place, Prim, Side, Variable, execute, obligations};
use rustc_hash::FxHashMap;

use crate::check::Pair;
use crate::graph::{Graph, Head, Term};
use crate::point::Point;
use crate::{Counterexample, Difference, InternalError, Kind};

/// How many other settings of the target's arbitrary values a wrong bit must survive to count as a wrong value.
const SETTINGS: u64 = 8;

pub(crate) fn replay(pair: &Pair, graph: &Graph, point: &Point, root: Term) -> Result<Counterexample, InternalError> {
    let inputs = point.inputs(graph, root);
    let arbitrary: FxHashMap<(u64, u32), &Bits> = (point.values.iter())
        .filter_map(|(&term, bits)| match graph[term].head {
            Head::Variable(Variable::Arbitrary(key)) => Some(((key, bits.width()), bits)),
            _ => None,
        })
        .collect();
    let found = |key, width| arbitrary.get(&(key, width)).map_or(Bits::new(width, 0), |&bits| bits.clone());
    // The failure must stand whatever the source picks. The solver has shown that; this tries the two extremes.
    let confirm = |picks, trace| {
        let run = run(pair, &inputs, pair.side, (picks, trace), &found)?;
        run.filter(|run| !run.wrong.is_empty()).ok_or_else(|| disagreement(pair))
    };
    let first = confirm(0, true)?;
    if first.has_choices {
        confirm(1, false)?;
    }
    let mut steady: Vec<Option<Bits>> = first.wrong.iter().map(|(_, bits)| bits.clone()).collect();
    // With nothing arbitrary in the target, every setting gives the same run.
    for setting in 0..if first.has_arbitrary || pair.side != Side::Target { SETTINGS } else { 0 } {
        let other = run(pair, &inputs, Side::Target, (0, false), &|key, width| filler(setting, key, width))?
            .map(|run| run.wrong)
            .unwrap_or_default();
        for (bits, (difference, _)) in steady.iter_mut().zip(&first.wrong) {
            let again =
                other.iter().find(|(theirs, _)| theirs.place == difference.place).and_then(|(_, bits)| bits.as_ref());
            *bits = bits
                .as_ref()
                .zip(again)
                // A result that varies may be right in some setting, for a pick that is not tried here.
                .filter(|(a, b)| if first.has_choices { a == b } else { a.width() == b.width() })
                .map(|(a, b)| Bits::apply(Prim::And, &[a, b]))
                .filter(|bits| !bits.is_zero());
        }
    }
    let kind = match (steady.iter().any(Option::is_some), first.wrong.iter().any(|(_, bits)| bits.is_none())) {
        (true, _) if !first.target_has_ub => Kind::Value,
        (_, true) => Kind::Ub,
        _ => Kind::Poison,
    };
    let described = first.wrong.into_iter().zip(steady).map(|((difference, bits), steady)| match (bits, steady) {
        (Some(_), None) => Difference { got: "poison".into(), ..difference },
        _ => difference,
    });
    // With marks, the target's trace shows where the poison arises.
    let mut marked = None;
    // Marks give undef other keys than the model has values for, so settings are tried until one shows the fault.
    for setting in (0..SETTINGS).filter(|_| kind == Kind::Poison) {
        let arbitrary = |key, width| if setting == 0 { found(key, width) } else { filler(setting, key, width) };
        marked = run(pair, &inputs, Side::StrictTarget, (0, true), &arbitrary)?.filter(|run| !run.wrong.is_empty());
        if marked.is_some() {
            break;
        }
    }
    let [source_trace, target_trace] = first.traces;
    let target_trace = marked.map_or(target_trace, |Run { traces: [_, trace], .. }| trace);
    Ok(Counterexample { kind, input: first.input, differences: described.collect(), source_trace, target_trace })
}

fn disagreement(pair: &Pair) -> InternalError {
    InternalError(format!("the interpreter does not confirm a counterexample to {}", pair.source.name))
}

/// Zeros, ones, or random bits.
fn filler(setting: u64, key: u64, width: u32) -> Bits {
    let mut rng = fastrand::Rng::with_seed(key ^ setting);
    Bits::from_fn(width, || [0, u128::MAX].get(setting as usize).copied().unwrap_or_else(|| rng.u128(..)))
}

struct Run {
    /// Each broken obligation, with its wrong bits unless it is a rule of behaviour.
    wrong: Vec<(Difference, Option<Bits>)>,
    target_has_ub: bool,
    has_choices: bool,
    has_arbitrary: bool,
    input: Vec<(String, String)>,
    traces: [Vec<Vec<String>>; 2],
}

/// `None` if the source has undefined behaviour, or a loop does not end within the bound.
fn run(
    pair: &Pair,
    inputs: &Inputs,
    side: Side,
    (picks, trace): (u64, bool),
    arbitrary: &dyn Fn(u64, u32) -> Bits,
) -> Result<Option<Run>, InternalError> {
    let (has_choices, has_arbitrary) = (Cell::new(false), Cell::new(false));
    let free = |variable: &Variable, width| {
        let key = if let Variable::Arbitrary(key) = *variable { Some(key) } else { None };
        if key.is_some() { &has_arbitrary } else { &has_choices }.set(true);
        key.map_or_else(|| filler(picks, 0, width), |key| arbitrary(key, width))
    };
    let domain = Concrete::new(inputs, &free);
    let failed = |why| InternalError(format!("the interpreter cannot run {}: {why}", pair.source.name));
    let side_run = |function, side| {
        execute(&domain, function, &Config { trace, ..Config::new(side, &pair.machine) }).map_err(failed)
    };
    let (source, target) = (side_run(pair.source, Side::Source)?, side_run(pair.target, side)?);
    let is_set = |word: mirtv_semantics::Word| word.known().is_some_and(|bits| !bits.is_zero());
    if is_set(source.ub | source.unfinished | target.unfinished) {
        return Ok(None);
    }
    let mut wrong = Vec::new();
    for obligation in obligations(&source, &target).map_err(failed)? {
        let Some(bits) = obligation.wrong_bits().known().filter(|bits| !bits.is_zero()) else { continue };
        let place = obligation.place.to_string();
        wrong.push(match obligation.place {
            Place::Behaviour(rule) => {
                (Difference { place, expected: rule.into(), got: "broken".into(), wrong_bits: None }, None)
            }
            _ => {
                let [expected, got] =
                    [obligation.expected, obligation.got].map(|value| value.show().unwrap_or_default());
                (Difference { place, expected, got, wrong_bits: Some(bits.to_string()) }, Some(bits))
            }
        });
    }
    let mut input: Vec<(String, String)> = Vec::new();
    for (name, bits) in source.register_inputs().into_iter().chain(target.register_inputs()) {
        if !input.iter().any(|(known, _)| *known == name) && (!name.starts_with("$exec") || bits.count_ones() > 1) {
            input.push((name, bits.to_string()));
        }
    }
    // What else was read is zero unless it is listed. A register counts if only an obligation read it.
    let read = domain.inputs_read();
    let mut listed = Inputs::default();
    for (name, value) in &input {
        listed.assign(&pair.machine, &format!("{name}={value}")).map_err(|why| InternalError(why.to_string()))?;
    }
    let others = read.variables.iter().filter(|(name, bits)| !bits.is_zero() && !listed.variables.contains_key(*name));
    input.extend(others.map(|(name, bits)| (name.to_string(), bits.to_string())));
    input.extend(read.memory_entries());
    Ok(Some(Run {
        wrong,
        target_has_ub: is_set(target.ub),
        has_choices: has_choices.get(),
        has_arbitrary: has_arbitrary.get(),
        input,
        traces: [source.trace(), target.trace()],
    }))
}
