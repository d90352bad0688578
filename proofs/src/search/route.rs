//! Looks for inputs that lead to a piece which is not proved, and on which the target goes astray there.
//!
//! Both functions are run along one path, which makes a small problem of a large function. The solver's answer is only a
//! start for the interpreter, which runs on to see whether the difference shows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use mirtv_ir::{Cfg, Function, Inst};
use mirtv_semantics::{Config, FloatChoices, Halt, Loops, Outcome, Place, Side, Value, Word, execute, refinement};

use crate::decide::solver::{Answer, Solver};
use crate::pair::Pair;
use crate::runs::witness::Witness;
use crate::stop::Stop;
use crate::terms::{Terms, term};

/// A way to `block`, and on to one of its successors. The first `attempt` gives the shortest, and later ones others.
pub(crate) fn route(function: &Function, block: usize, attempt: u64) -> Vec<usize> {
    let cfg = Cfg::new(function);
    let mut rng = Rng::with_seed(attempt);
    let spread = if attempt < 2 { 1 } else { 16 };
    let costs = Vec::from_iter(function.blocks.iter().map(|it| (it.insts.len() + 1) * rng.usize(1..=spread).pow(2)));
    // Dijkstra's search, from the entry.
    let mut before = vec![None; costs.len()];
    let mut waiting = BinaryHeap::from([Reverse((0, 0, 0))]);
    while let Some(Reverse((cost, here, from))) = waiting.pop() {
        if before[here].is_none() {
            before[here] = Some(from);
            waiting.extend(cfg.successors(here).iter().map(|&next| Reverse((cost + costs[next], next, here))));
        }
    }
    let mut route = Vec::from_iter(std::iter::successors(Some(block), |&it| before[it].filter(|_| it != 0)));
    route.reverse();
    route.extend(cfg.successors(block).iter().cycle().nth(attempt as usize));
    route
}

/// What counts as going astray.
#[derive(Clone, Copy)]
pub(crate) enum Symptom {
    /// Any difference that could be seen up to the end of the route.
    Difference,
    /// Poison in this block of the target and none in the source's, which is far less to ask of the solver.
    PoisonIn(usize),
}

/// An input that follows `route` and shows the symptom. The two functions must have the same graph of blocks.
pub(crate) fn start(
    pair: Pair,
    terms: &Terms,
    solver: Solver,
    route: &[usize],
    symptom: Symptom,
    heeds_promises: bool,
) -> Result<Option<Witness>, Stop> {
    let config = Config {
        loops: Loops::Along(route),
        trace: true,
        marks_poison: true,
        heeds_promises,
        float_choices: FloatChoices::None,
        ..Config::new(Side::Source, pair.setting)
    };
    let source = execute(terms, pair.source, &config)?;
    let target = execute(terms, pair.target, &config.for_target(Side::Target, &source))?;
    let goes_astray = match symptom {
        Symptom::Difference => difference(pair, [&source, &target], route[route.len() - 1])?,
        Symptom::PoisonIn(block) => {
            let has_poison = |function, run: &Outcome<'_>| {
                let marks = results(function, run, block).filter_map(|(_, value)| value.poison);
                Vec::from_iter(marks.map(|marks| term(marks.any())))
            };
            let [ours, theirs] = [has_poison(pair.source, &source), has_poison(pair.target, &target)];
            let [ours, theirs] =
                [ours, theirs].map(|bits| terms.graph.borrow_mut().any(bits)).map(|any| terms.word(any));
            theirs & !ours
        }
    };
    let root = term(goes_astray & !(source.plainly_excused | source.unfinished | source.impossible));
    let graph = &terms.graph.borrow();
    if terms.gave_up() || graph.is_zero(root) {
        return Ok(None);
    }
    Ok(match solver.solve(graph, root)? {
        Answer::At(point) => Some(Witness::at(&point, graph, root, 0)),
        _ => None,
    })
}

fn difference<'a>(pair: Pair, [source, target]: [&Outcome<'a>; 2], last: usize) -> Result<Word<'a>, Halt> {
    let demands = refinement(source, target)?;
    let returns = Cfg::new(pair.source).successors(last).is_empty();
    let counts = |place: &Place| returns || !matches!(place, Place::Register(_) | Place::Untouched(_));
    let broken = demands.obligations.iter().filter(|it| counts(&it.place)).map(|it| it.wrong_bits().any());
    let [ours, theirs] = [(pair.source, source), (pair.target, target)]
        .map(|(function, run)| Vec::from_iter(results(function, run, last).filter(|(inst, _)| inst.is_phi())));
    let in_phis =
        ours.iter().zip(&theirs).filter(|_| ours.len() == theirs.len()).map(|(&(_, a), &(_, b))| differs(a, b));
    let any = broken.chain(in_phis).fold(target.unfinished, |any, this| any | this);
    let doubts = demands.doubts.iter().map(|doubt| doubt.when).filter(|when| !when.is_known_ones());
    Ok(doubts.fold(any, |sure, doubt| sure & !doubt))
}

/// The instructions of a block that have been run, each with its first result.
fn results<'f, 'a>(
    function: &'f Function,
    run: &Outcome<'a>,
    block: usize,
) -> impl Iterator<Item = (&'f Inst, Value<'a>)> {
    let first = function.blocks[..block].iter().map(|it| it.insts.len()).sum();
    (first..).zip(&function.blocks[block].insts).filter_map(|(index, inst)| Some((inst, run.last_result(index)?)))
}

/// On the bits that both have.
fn differs<'a>(ours: Value<'a>, theirs: Value<'a>) -> Word<'a> {
    let [ours, theirs] = [ours, theirs].map(|it| it.slice(0, ours.width().min(theirs.width())));
    ((ours.bits ^ theirs.bits | !theirs.defined()) & ours.defined()).any()
}
