//! The course of a check that goes piece by piece: proofs first, then runs and routes that may refute it.

use mirtv_ir::{Cfg, Function};
use mirtv_semantics::{Halt, Position};

use crate::check::{Check, is_widened, verdict_of};
use crate::kernel::Stop;
use crate::search::pieces::{PieceSearch, Progress, have_same_graph};
use crate::search::route::{self, Sign};
use crate::trial::Trials;
use crate::{Counterexample, Verdict};

/// Sizes of a source, in instructions. A small one gets every means, and a medium one may still be taken whole.
const SMALL: usize = 40;
const MEDIUM: usize = 200;
/// Runs of the interpreter: after a proof with loops, before the thorough search, and as a last resort.
const RUNS_AFTER_PROOF: usize = 2;
const FEW_RUNS: usize = 8;
const MANY_RUNS: usize = 400;
const ROUTES: u64 = 6;
/// How often the rest is drawn of an input that the solver has begun.
const RUNS_FROM_ROUTE: usize = 6;

impl Check<'_> {
    pub(crate) fn run(self, tried: &mut usize) -> Result<Verdict, Stop> {
        let (source, setting) = (self.pair.source, self.pair.setting);
        let (size, has_loops) = (source.insts().count(), has_loops(source) || has_loops(self.pair.target));
        let is_acyclic = !has_loops && !setting.has_calls();
        let is_straight = is_acyclic && source.blocks.len() <= 1;
        // Pieces pay where there are paths or memory to take apart, and know nothing of choices.
        let touches_memory = source.insts().any(|inst| !inst.memory.is_empty());
        if is_straight && !touches_memory && !is_widened(self.pair)
            || is_acyclic && setting.is_strict()
            || source.blocks.is_empty()
        {
            return self.whole(tried, None);
        }
        let mut trials = Trials::new(self.pair);
        let heeds_runs = self.checker.options.runs_loops_to_their_end;
        let mut progress =
            self.with_share(if is_straight { 2 } else { 1 }).in_pieces(tried, |search| search.quick())?;
        let runs = match progress {
            Progress::Proved(..) if has_loops && heeds_runs && size <= MEDIUM => RUNS_AFTER_PROOF,
            Progress::Proved(..) => 0,
            _ if is_straight && (size <= SMALL || !is_widened(self.pair)) => return self.whole(tried, None),
            _ => FEW_RUNS,
        };
        if let Some(example) = trials.run(runs, None)?.filter(|_| heeds_runs) {
            return self.improved_by_solver(example, size);
        }
        let lead = match progress {
            Progress::Stuck(at) => Some((at, Sign::Difference, 4)),
            Progress::Poisons(at) => Some((at, Sign::PoisonIn(at.block), 4)),
            Progress::TooHard(at) => Some((at, Sign::Difference, 24)),
            _ => None,
        };
        if let Some((at, sign, share)) = lead.filter(|_| heeds_runs || !has_loops)
            && let Some(example) = self.with_share(share).along_routes(at, sign, &mut trials)?
        {
            return self.improved_by_solver(example, size);
        }
        let may_be_mended = match progress {
            Progress::Stuck(_) | Progress::CannotCut(_) => true,
            _ => size <= SMALL && !matches!(progress, Progress::Proved(..)),
        };
        if may_be_mended {
            let tries_coarser = size <= SMALL || !have_same_graph(source, self.pair.target);
            progress = self.with_share(2).in_pieces(tried, |search| search.thorough(&trials.traces, tries_coarser))?;
        }
        let why = match progress {
            Progress::Proved(proof, has_result) => {
                return Ok(verdict_of(proof, !has_result || fault!(LoopsAreVacuous)));
            }
            Progress::Stuck(at) => format!("a piece of {} may go wrong", name(source, at)),
            Progress::Poisons(at) => format!("the target may make poison in {}", name(source, at)),
            Progress::TooHard(at) => format!("a piece of {} is too hard", name(source, at)),
            Progress::CannotCut(why) => why.to_owned(),
            Progress::OutOfTime => "time ran out".to_owned(),
        };
        let runs = if size > SMALL { MANY_RUNS } else { FEW_RUNS };
        let example = trials.run(runs, Some(self.budget.share(24)))?.filter(|_| heeds_runs);
        *tried += trials.finished;
        match example {
            Some(example) => self.improved_by_solver(example, size),
            None if size <= SMALL || is_straight && may_be_mended => self.whole(tried, Some(&why)),
            None if size <= MEDIUM && may_be_mended => {
                self.with_share(if is_acyclic { 4 } else { 16 }).whole(tried, Some(&why))
            }
            None => Ok(Verdict::Unknown(format!("not proved, as {why}; {tried} inputs were tried"))),
        }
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

    fn along_routes(self, at: Position, sign: Sign, trials: &mut Trials) -> Result<Option<Box<Counterexample>>, Stop> {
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
                    match route::start(self.pair, &self.terms(), self.prover().solver, &route, sign, heeds_promises) {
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

    /// A run's inputs are large and random. For a small function, the solver's are worth a little time.
    fn improved_by_solver(self, example: Box<Counterexample>, size: usize) -> Result<Verdict, Stop> {
        Ok(match (size <= SMALL).then(|| self.with_share(8).verdict_of_whole()).transpose()? {
            Some(Verdict::Miscompile(other)) if other.kind <= example.kind => Verdict::Miscompile(other),
            _ => Verdict::Miscompile(example),
        })
    }
}

fn has_loops(function: &Function) -> bool {
    let branches =
        || function.insts().flat_map(|inst| &inst.operands).any(|it| matches!(it, mirtv_ir::Operand::Block(_)));
    (function.blocks.len() > 1 || branches()) && Cfg::new(function).back_edges().next().is_some()
}

fn name(function: &Function, at: Position) -> String {
    format!("bb.{}", function.blocks[at.block].id.0)
}
