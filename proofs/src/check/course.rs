//! The course of a check that goes piece by piece: proofs first, then runs and routes that may refute it.

use mirtv_ir::{Cfg, Function, Op, Operand};
use mirtv_semantics::{Halt, Position};

use super::context::{Check, is_widened, verdict_of};
use crate::pair::Pair;
use crate::runs::trial::Trials;
use crate::search::pieces::{PieceSearch, Progress, have_same_graph};
use crate::search::route::{self, Symptom};
use crate::stop::Stop;
use crate::{Counterexample, Verdict};

/// Sizes of a source, in instructions. A small one gets every means, and a medium one may still be taken whole.
const FEW: usize = 16;
const SMALL: usize = 40;
const MEDIUM: usize = 200;
/// Runs of the interpreter: after a proof with loops, before the thorough search, and as a last resort.
const RUNS_AFTER_PROOF: usize = 2;
const FEW_RUNS: usize = 8;
const MANY_RUNS: usize = 400;
const ROUTES: u64 = 6;
/// How often the rest is drawn of an input that the solver has begun.
const RUNS_FROM_ROUTE: usize = 6;

/// What of a pair decides the course.
#[derive(Clone, Copy)]
struct Outline {
    size: usize,
    has_loops: bool,
    /// Whether it has neither loops nor calls, so that one problem can prove it.
    is_simple: bool,
    /// Whether it is one block besides.
    is_straight: bool,
}

impl Outline {
    fn of(pair: Pair) -> Outline {
        let has_loops = has_loops(pair.source) || has_loops(pair.target);
        let is_simple = !has_loops && !pair.setting.has_calls();
        let is_straight = is_simple && pair.source.blocks.len() <= 1;
        Outline { size: pair.source.insts().count(), has_loops, is_simple, is_straight }
    }
}

impl Check<'_> {
    pub(super) fn run(self, tried: &mut usize) -> Result<Verdict, Stop> {
        let outline = Outline::of(self.pair);
        if !self.suits_pieces(outline) {
            return self.whole(tried, None);
        }
        let mut trials = Trials::new(self.pair);
        let share = if outline.is_straight { 2 } else { 1 };
        let mut progress = self.with_share(share).in_pieces(tried, |search| search.quick())?;
        if !matches!(progress, Progress::Proved { .. }) {
            // Taken whole, a block has its choices, and is refuted or proved outright.
            if outline.is_straight && (outline.size <= SMALL || !is_widened(self.pair)) {
                return self.whole(tried, None);
            }
            if let Some(example) = self.refute(&progress, &mut trials)? {
                return self.improved_by_solver(example, outline);
            }
            if may_be_mended(&progress, outline) {
                let tries_coarser = outline.size <= SMALL || !have_same_graph(self.pair.source, self.pair.target);
                progress =
                    self.with_share(2).in_pieces(tried, |search| search.thorough(&trials.traces, tries_coarser))?;
            }
        }
        let Progress::Proved { proof, has_result } = progress else {
            return self.unproved(&progress, outline, trials, tried);
        };
        // A few runs are a last net under a proof by induction.
        let has_net = outline.has_loops && outline.size <= MEDIUM && self.options.runs_loops_to_their_end;
        Ok(match trials.run(if has_net { RUNS_AFTER_PROOF } else { 0 }, None)? {
            Some(example) => Verdict::Miscompile(example),
            None => verdict_of(proof, !has_result || fault!(LoopsAreVacuous)),
        })
    }

    /// Pieces pay where there are paths or memory to take apart, other lanes to name, or many NaNs to choose. Their sweep pays
    /// where values were widened or selections of floats became minima.
    fn suits_pieces(self, outline: Outline) -> bool {
        let source = self.pair.source;
        let has = |op| source.insts().any(|inst| inst.op() == Some(op));
        let pays = !outline.is_straight
            || source.insts().any(|inst| !inst.memory.is_empty())
            || self.pair.setting.source_gathers()
            || outline.size > FEW && source.insts().any(|inst| inst.op().is_some_and(Op::is_float))
            || is_widened(self.pair)
            || has(Op::FCmp) && has(Op::Select);
        pays && !source.blocks.is_empty() && !(outline.is_simple && self.pair.setting.is_strict())
    }

    fn in_pieces(
        self,
        tried: &mut usize,
        work: impl FnOnce(&mut PieceSearch) -> Result<Progress, Stop>,
    ) -> Result<Progress, Stop> {
        match work(&mut PieceSearch { pair: self.pair, terms: &|| self.terms(), prover: &|| self.prover(), tried }) {
            Err(Stop::Halt(Halt::Exhausted)) => Ok(Progress::OutOfTime),
            progress => progress,
        }
    }

    /// The direct engine draws no inputs, and the checker's own fuzzer wants to see what a proof alone comes to.
    fn refutes_by_runs(self) -> bool {
        !self.is_direct() && self.options.runs_loops_to_their_end
    }

    /// A few runs, then the routes to the piece that was not proved.
    fn refute(self, progress: &Progress, trials: &mut Trials) -> Result<Option<Box<Counterexample>>, Stop> {
        // They also suggest invariants.
        let example = trials.run(FEW_RUNS, None)?;
        let (at, share) = match *progress {
            _ if !self.refutes_by_runs() => return Ok(None),
            Progress::Stuck(at) | Progress::Poisons(at) if example.is_none() => (at, 4),
            Progress::TooHard(at) if example.is_none() => (at, 24),
            _ => return Ok(example),
        };
        if matches!(progress, Progress::Poisons(_))
            && let Some(example) = self.with_share(6).along_routes(at, Symptom::PoisonIn(at.block), trials)?
        {
            return Ok(Some(example));
        }
        let share = if matches!(progress, Progress::Poisons(_)) { 2 * share } else { share };
        self.with_share(share).along_routes(at, Symptom::Difference, trials)
    }

    fn along_routes(
        self,
        at: Position,
        symptom: Symptom,
        trials: &mut Trials,
    ) -> Result<Option<Box<Counterexample>>, Stop> {
        if !have_same_graph(self.pair.source, self.pair.target) {
            return Ok(None);
        }
        let mut done = Vec::new();
        for attempt in (0..ROUTES).take_while(|_| !self.budget.is_spent()) {
            let route = route::route(self.pair.source, at.block, attempt);
            if done.contains(&route) {
                continue;
            }
            // Promises make the problem far larger, and are needed only if the first answer breaks one.
            for heeds_promises in [false, true] {
                let start =
                    match route::start(self.pair, &self.terms(), self.prover().solver, &route, symptom, heeds_promises)
                    {
                        Err(Stop::Halt(_)) => None,
                        start => start?,
                    };
                let Some(start) = start else { break };
                if let Some(example) = trials.run_from(&start, RUNS_FROM_ROUTE)? {
                    return Ok(Some(example));
                }
            }
            done.push(route);
        }
        Ok(None)
    }

    /// The last resorts: more runs, and the function taken whole if it is not large.
    fn unproved(
        self,
        progress: &Progress,
        outline: Outline,
        mut trials: Trials,
        tried: &mut usize,
    ) -> Result<Verdict, Stop> {
        if self.refutes_by_runs() {
            let runs = if outline.size > SMALL { MANY_RUNS } else { FEW_RUNS };
            if let Some(example) = trials.run(runs, Some(self.budget.share(32)))? {
                return self.improved_by_solver(example, outline);
            }
            *tried += trials.finished;
        }
        let why = self.why(progress);
        let share = match outline.size {
            ..=SMALL => 1,
            _ if self.is_direct() || outline.is_straight && may_be_mended(progress, outline) => 1,
            ..=MEDIUM if may_be_mended(progress, outline) && outline.is_simple => 2,
            ..=MEDIUM if may_be_mended(progress, outline) => 16,
            _ => return Ok(Verdict::Unknown(format!("not proved, as {why}; {tried} inputs were tried"))),
        };
        self.with_share(share).whole(tried, Some(&why))
    }

    fn why(self, progress: &Progress) -> String {
        let block = |at: &Position| self.pair.source.blocks[at.block].id.0;
        match progress {
            Progress::Stuck(at) => format!("a piece of bb.{} may go wrong", block(at)),
            Progress::Poisons(at) => format!("the target may make poison of its undef in bb.{}", block(at)),
            Progress::TooHard(at) => format!("a piece of bb.{} is too hard for its share of the time", block(at)),
            Progress::CannotCut(why) => (*why).to_owned(),
            Progress::OutOfTime | Progress::Proved { .. } => "time ran out".to_owned(),
        }
    }

    /// A run's inputs are large and random. For a small function, the solver's are worth a little time.
    fn improved_by_solver(self, example: Box<Counterexample>, outline: Outline) -> Result<Verdict, Stop> {
        if outline.size <= SMALL
            && let Verdict::Miscompile(other) = self.with_share(8).verdict_of_whole()?
            && other.kind <= example.kind
        {
            return Ok(Verdict::Miscompile(other));
        }
        Ok(Verdict::Miscompile(example))
    }
}

/// Whether other cuts, a stronger invariant or more assumptions are worth a try.
fn may_be_mended(progress: &Progress, outline: Outline) -> bool {
    matches!(progress, Progress::Stuck(_) | Progress::CannotCut(_)) || outline.size <= SMALL
}

fn has_loops(function: &Function) -> bool {
    let branches = || function.insts().flat_map(|inst| &inst.operands).any(|it| matches!(it, Operand::Block(_)));
    (function.blocks.len() > 1 || branches()) && Cfg::new(function).back_edges().next().is_some()
}
