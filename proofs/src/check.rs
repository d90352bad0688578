//! The course of one check: which problems are put to the kernel, in what order, and what verdict that comes to.

use mirtv_ir::{Cfg, Function, Globals};
use mirtv_semantics::{Halt, RESTS_ON_ACCURACY, Setting, Side};

use crate::budget::Budget;
use crate::decide::solver::Solver;
use crate::kernel::{Caveat, Conclusion, Kernel, Leniency, Pair, Proof, Prover, Stop};
use crate::replay::{Replayed, Witness, replay};
use crate::search::pieces::{PieceSearch, Progress};
use crate::search::sample::{is_sometimes_true, look_for};
use crate::search::{Finding, Strategy};
use crate::terms::Terms;
use crate::terms::graph::Term;
use crate::terms::point::Point;
use crate::trial::Trials;
use crate::{Checker, Counterexample, Engine, InternalError, Kind, Verdict};

/// A source of up to so many instructions is taken whole at once, unless it has loops or calls.
const SMALL: usize = 40;
/// One of up to so many is taken whole where its pieces fail.
const MEDIUM: usize = 200;
/// How many runs of the interpreter come before the thorough search, or after a proof with loops.
const FEW_RUNS: usize = 12;
const MANY_RUNS: usize = 400;
/// How many edges that close a cycle are unrolled, in the search for a counterexample.
const ROUNDS: u32 = 4;

pub(crate) fn check(
    checker: &Checker,
    globals: &Globals,
    source: &Function,
    target: &Function,
) -> Result<Verdict, InternalError> {
    let budget = Budget::of(checker.options.timeout);
    if let Err(error) = mirtv_ir::verify(source).and_then(|()| mirtv_ir::verify(target)) {
        return Ok(Verdict::Unsupported(format!("invalid MIR {}", error.message)));
    }
    let check_as = |side| {
        let setting = match Setting::new(source, target, globals) {
            Ok(setting) => setting.strict(side == Side::StrictTarget),
            Err(why) => return Ok(Verdict::Unsupported(why.to_string())),
        };
        let verdict_in = |setting: &Setting| {
            Check { checker, pair: Pair { source, target, setting, side }, budget, leniency: Leniency::None }.verdict()
        };
        let verdict = verdict_in(&setting)?;
        // The target is right if it is under some pairing of the stack slots.
        let other = is_miscompile(&verdict).then(|| setting.with_other_pairing(source, target));
        let Some(setting) = other.flatten() else { return Ok(verdict) };
        let again = verdict_in(&setting)?;
        Ok(if is_miscompile(&again) { verdict } else { again })
    };
    let is_value = |verdict: &Verdict| matches!(verdict, Verdict::Miscompile(example) if example.kind == Kind::Value);
    let verdict = check_as(if checker.options.strict { Side::StrictTarget } else { Side::Target })?;
    // Poison that spreads would hide a wrong value, which is the better example.
    if checker.options.strict && is_miscompile(&verdict) && !is_value(&verdict) {
        return Ok(Some(check_as(Side::Target)?).filter(is_value).unwrap_or(verdict));
    }
    Ok(verdict)
}

#[derive(Clone, Copy)]
struct Check<'a> {
    checker: &'a Checker,
    pair: Pair<'a>,
    budget: Budget,
    leniency: Leniency,
}

impl<'a> Check<'a> {
    fn verdict(self) -> Result<Verdict, InternalError> {
        self.concluding(Check::run)
    }

    fn verdict_of_whole(self) -> Result<Verdict, InternalError> {
        self.concluding(|check, tried| check.whole(tried, ""))
    }

    fn concluding(
        self,
        work: impl FnOnce(Self, &mut usize) -> Result<Verdict, Stop>,
    ) -> Result<Verdict, InternalError> {
        let mut tried = 0;
        match work(self, &mut tried) {
            Ok(verdict) => Ok(verdict),
            Err(Stop::Halt(Halt::Exhausted)) => Ok(self.undecided(tried)),
            Err(Stop::Halt(why)) => Ok(Verdict::Unsupported(why.to_string())),
            Err(Stop::Internal(error)) => Err(error),
        }
    }

    fn with(self, leniency: Leniency) -> Self {
        Check { leniency, ..self }
    }

    fn is_direct(self) -> bool {
        self.checker.options.engine == Engine::Direct
    }

    fn terms(self) -> Terms {
        Terms::new(!self.is_direct(), self.budget)
    }

    fn prover(self) -> Prover<'a> {
        let mut solver = Solver::new(&self.checker.options, &self.pair.source.name, self.budget);
        solver.look_for = Some(look_for);
        Prover::new(solver, &self.checker.cache, is_sometimes_true)
    }

    fn undecided(self, tried: usize) -> Verdict {
        let wanted = if self.budget.is_spent() { "time" } else { "time and memory" };
        Verdict::Unknown(format!("not decided in the {wanted} allowed; {tried} inputs were tried"))
    }

    fn run(self, tried: &mut usize) -> Result<Verdict, Stop> {
        let Pair { source, target, setting, .. } = self.pair;
        let size = source.insts().count();
        let has_loops =
            [source, target].iter().any(|it| it.blocks.len() > 0 && Cfg::new(it).back_edges().next().is_some());
        let is_simple = !has_loops && !setting.has_calls();
        let touches_memory = source.insts().any(|inst| !inst.memory.is_empty());
        if is_simple && source.blocks.len() <= 1 && !touches_memory && size <= SMALL || is_simple && setting.is_strict() {
            return self.whole(tried, "");
        }
        let mut trials = Trials::new(self.pair);
        let heeds_trials = self.checker.options.runs_loops_to_their_end;
        let mut progress = self.in_pieces(1, tried, |search| search.quick())?;
        if !matches!(progress, Some(Progress::Proved(..))) {
            let example = trials.run(FEW_RUNS, None)?;
            if let Some(example) = example.filter(|_| heeds_trials) {
                return self.smaller(example, size);
            }
            let ways = if size <= MEDIUM { usize::MAX } else { 2 };
            if !matches!(progress, Some(Progress::TooHard(_))) {
                progress = self.in_pieces(2, tried, |search| search.thorough(&trials.traces, ways))?.or(progress);
            }
        } else if has_loops
            && heeds_trials
            && size <= MEDIUM
            && let Some(example) = trials.run(FEW_RUNS / 4, None)?
        {
            return Ok(Verdict::Miscompile(example));
        }
        let why = match progress {
            Some(Progress::Proved(proof, has_result)) => {
                return Ok(verdict_of(proof, !has_result || fault!(LoopsAreVacuous)));
            }
            Some(Progress::Stuck(at) | Progress::TooHard(at)) => {
                format!("the piece that starts in bb.{} could not be", source.blocks[at.block].id.0)
            }
            Some(Progress::CannotCut(why)) => why.to_owned(),
            None => "time ran out".to_owned(),
        };
        let example = if heeds_trials && !is_simple || size > MEDIUM {
            trials.run(MANY_RUNS, Some(self.budget.share(8)))?
        } else {
            None
        };
        *tried += trials.finished;
        match example {
            Some(example) => self.smaller(example, size),
            None if size <= MEDIUM => self.whole(tried, &why),
            None => Ok(Verdict::Unknown(format!("not proved, as {why}; {tried} inputs were tried"))),
        }
    }

    /// `None` if one part in `share` of the time was not enough.
    fn in_pieces(
        self,
        share: u32,
        tried: &mut usize,
        work: impl FnOnce(&mut PieceSearch) -> Result<Progress, Stop>,
    ) -> Result<Option<Progress>, Stop> {
        let part = Check { budget: self.budget.share(share), ..self };
        match work(&mut PieceSearch { pair: self.pair, terms: &|| part.terms(), prover: &|| part.prover(), tried }) {
            Err(Stop::Halt(Halt::Exhausted)) => Ok(None),
            progress => progress.map(Some),
        }
    }

    /// A run's inputs are large and random. For a small function, the solver's are worth a little time.
    fn smaller(self, example: Box<Counterexample>, size: usize) -> Result<Verdict, Stop> {
        let brief = Check { budget: self.budget.share(8), ..self };
        Ok(match (size <= SMALL).then(|| brief.verdict_of_whole()).transpose()? {
            Some(Verdict::Miscompile(other)) if other.kind <= example.kind => Verdict::Miscompile(other),
            _ => Verdict::Miscompile(example),
        })
    }

    /// One problem for all paths, with loops unrolled. `why_not_in_pieces` is for a verdict that this leaves open.
    fn whole(self, tried: &mut usize, why_not_in_pieces: &str) -> Result<Verdict, Stop> {
        let terms = self.terms();
        let mut strategy = Strategy::new(Kernel::new(self.pair, &terms, self.prover(), ROUNDS, self.leniency)?, tried);
        if strategy.search(|search| search.rests_on_accuracy()) {
            return Ok(Verdict::Unsupported(RESTS_ON_ACCURACY.into()));
        }
        let mut finding = strategy.quick();
        if matches!(finding, Finding::Unknown) {
            finding = strategy.thorough()?;
        }
        let unknown = |why: &str, tried: usize| Verdict::Unknown(format!("{why}; {tried} inputs were tried"));
        Ok(match finding {
            Finding::Concluded(Conclusion::Proved(proof)) => verdict_of(proof, strategy.is_vacuous()?),
            Finding::Concluded(Conclusion::Holds(Caveat::Bounded)) => {
                let cause =
                    if why_not_in_pieces.is_empty() { String::new() } else { format!(", as {why_not_in_pieces}") };
                unknown(
                    &format!("right for {ROUNDS} trips round loops, and not proved beyond{cause}"),
                    strategy.tried(),
                )
            }
            Finding::Concluded(Conclusion::Holds(Caveat::TargetApproximate)) => {
                unknown("the target's undef has too many uses to pick it anew at each", strategy.tried())
            }
            Finding::Fails(point, root) => self.refuted(&mut strategy, point, root)?,
            Finding::Concluded(_) | Finding::Unknown => self.undecided(strategy.tried()),
        })
    }

    /// The verdict, given a failure of the strategy's problem. One that cannot occur, or is in doubt, calls for a more
    /// lenient problem.
    fn refuted(self, strategy: &mut Strategy, point: Point, root: Term) -> Result<Verdict, InternalError> {
        match self.replay(strategy, &point, root)? {
            Replayed::Sure(example) => self.improved(strategy, example, point, root),
            Replayed::Impossible | Replayed::Unconfirmed if self.leniency == Leniency::None => {
                self.with(Leniency::Promises).verdict_of_whole()
            }
            Replayed::Unconfirmed => Err(InternalError(format!(
                "the interpreter does not confirm a counterexample to {}",
                self.pair.source.name
            ))),
            Replayed::Impossible => {
                Err(InternalError(format!("a counterexample to {} cannot occur", self.pair.source.name)))
            }
            Replayed::InDoubt(what) => {
                let sure = (self.leniency < Leniency::Doubts)
                    .then(|| self.with(Leniency::Doubts).verdict_of_whole())
                    .transpose()?;
                Ok(sure.filter(is_miscompile).unwrap_or(what.verdict()))
            }
        }
    }

    fn replay(self, strategy: &Strategy, point: &Point, root: Term) -> Result<Replayed, InternalError> {
        replay(self.pair, &Witness::at(point, &strategy.kernel.terms().graph.borrow(), root, ROUNDS))
    }

    /// A better example than the first is worth some of the time that is left, and no more.
    fn improved(
        self,
        strategy: &mut Strategy,
        mut best: Box<Counterexample>,
        mut point: Point,
        mut root: Term,
    ) -> Result<Verdict, InternalError> {
        if self.is_direct() || self.budget.is_spent() {
            return Ok(Verdict::Miscompile(best));
        }
        if let Some((other_point, other_root)) = strategy.search(|search| search.find_undisturbed(root))?
            && let Replayed::Sure(example) = self.replay(strategy, &other_point, other_root)?
        {
            (best, point, root) = (example, other_point, other_root);
        }
        // Shrinking keeps its term true, so the term must say that the value is wrong, if it is.
        let wrong_value = match self.pair.side {
            Side::Target => strategy.search(|search| search.find_wrong_value())?,
            _ => None,
        };
        for (point, root) in wrong_value.into_iter().chain([(point, root)]) {
            let small = strategy.search(|search| search.shrink(point, root))?;
            match self.replay(strategy, &small, root)? {
                Replayed::Sure(example) if example.kind <= best.kind => return Ok(Verdict::Miscompile(example)),
                // Small addresses tend to collide, unless the problem knows that they may not.
                Replayed::Impossible | Replayed::Unconfirmed | Replayed::InDoubt(_)
                    if self.leniency < Leniency::Doubts =>
                {
                    let again = Some(self.with(Leniency::Doubts).verdict_of_whole()?).filter(is_miscompile);
                    return Ok(again.unwrap_or(Verdict::Miscompile(best)));
                }
                _ => {}
            }
        }
        Ok(Verdict::Miscompile(best))
    }
}

fn is_miscompile(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Miscompile(_))
}

/// The only way to the verdict `proved`.
fn verdict_of(_: Proof, is_vacuous: bool) -> Verdict {
    if is_vacuous { Verdict::Vacuous } else { Verdict::Proved }
}
