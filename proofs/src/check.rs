//! The course of one check: which problems are put to the kernel, in what order, and what verdict that comes to.

use mirtv_ir::{Function, Globals};
use mirtv_semantics::{Config, Halt, Invariant, Loops, RESTS_ON_ACCURACY, Setting, Side, execute};

use crate::budget::Budget;
use crate::decide::solver::Solver;
use crate::kernel::{Caveat, Conclusion, Kernel, Leniency, Pair, Proof, Prover, Stop};
use crate::replay::{Replayed, Witness, replay};
use crate::search::invariant::{self, Shape};
use crate::search::sample::{is_sometimes_true, look_for};
use crate::search::{Finding, Strategy};
use crate::terms::Terms;
use crate::terms::graph::Term;
use crate::terms::point::Point;
use crate::trial::Trials;
use crate::{Checker, Counterexample, Engine, InternalError, Kind, Verdict};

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

/// What came of the proof by induction.
enum Induction {
    Concluded(Verdict),
    /// Why not, if that is known.
    Failed(Option<&'static str>),
}

impl<'a> Check<'a> {
    fn verdict(self) -> Result<Verdict, InternalError> {
        let mut tried = 0;
        match self.run(&mut tried) {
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

    fn kernel(self, terms: &'a Terms, loops: Loops<'a>) -> Result<Kernel<'a>, Halt> {
        let mut solver = Solver::new(&self.checker.options, &self.pair.source.name, self.budget);
        solver.look_for = Some(look_for);
        Kernel::new(self.pair, terms, Prover::new(solver, &self.checker.cache, is_sometimes_true), loops, self.leniency)
    }

    fn undecided(self, tried: usize) -> Verdict {
        let wanted = if self.budget.is_spent() { "time" } else { "time and memory" };
        Verdict::Unknown(format!("not decided in the {wanted} allowed; {tried} inputs were tried"))
    }

    fn run(self, tried: &mut usize) -> Result<Verdict, Stop> {
        let terms = self.terms();
        let mut strategy = Strategy::new(self.kernel(&terms, Loops::Unroll(ROUNDS))?, tried);
        if strategy.search(|search| search.rests_on_accuracy()) {
            return Ok(Verdict::Unsupported(RESTS_ON_ACCURACY.into()));
        }
        let mut finding = strategy.quick();
        let mut why_not_induction = None;
        if strategy.kernel.plain().caveat() == Some(Caveat::Bounded) && !matches!(finding, Finding::Fails(..)) {
            match self.with_loops(&mut strategy)? {
                Induction::Concluded(verdict) => return Ok(verdict),
                Induction::Failed(why) => why_not_induction = why,
            }
        }
        if matches!(finding, Finding::Unknown) {
            finding = strategy.thorough()?;
        }
        let unknown = |why: &str, tried: usize| Verdict::Unknown(format!("{why}; {tried} inputs were tried"));
        Ok(match finding {
            Finding::Concluded(Conclusion::Proved(proof)) => proved(proof, &mut strategy)?,
            Finding::Concluded(Conclusion::Holds(Caveat::Bounded)) => {
                let cause = why_not_induction.map_or(String::new(), |why| format!(", as {why}"));
                unknown(
                    &format!("right for {ROUNDS} trips round loops, and not proved beyond{cause}"),
                    strategy.tried(),
                )
            }
            Finding::Concluded(Conclusion::Holds(Caveat::TargetApproximate)) => {
                unknown("the target's undef has too many uses to pick it anew at each", strategy.tried())
            }
            Finding::Fails(point, root) => self.refuted(&mut strategy, point, root)?,
            Finding::Concluded(Conclusion::Holds(Caveat::DoubtsExcused)) | Finding::Unknown => {
                self.undecided(strategy.tried())
            }
        })
    }

    /// The verdict, given a failure of the strategy's problem. One that cannot occur, or is in doubt, calls for a more
    /// lenient problem.
    fn refuted(self, strategy: &mut Strategy, point: Point, root: Term) -> Result<Verdict, InternalError> {
        match self.replay(strategy, &point, root)? {
            Replayed::Sure(example) => self.improved(strategy, example, point, root),
            Replayed::Impossible | Replayed::Unconfirmed if self.leniency == Leniency::None => {
                self.with(Leniency::Promises).verdict()
            }
            Replayed::Unconfirmed => Err(InternalError(format!(
                "the interpreter does not confirm a counterexample to {}",
                self.pair.source.name
            ))),
            Replayed::Impossible => {
                Err(InternalError(format!("a counterexample to {} cannot occur", self.pair.source.name)))
            }
            Replayed::InDoubt(what) => {
                let sure =
                    (self.leniency < Leniency::Doubts).then(|| self.with(Leniency::Doubts).verdict()).transpose()?;
                Ok(sure.filter(is_miscompile).unwrap_or(what.verdict()))
            }
        }
    }

    /// Runs both functions to their ends, and tries induction. `unrolled` has the first trips of the same pair.
    fn with_loops(self, unrolled: &mut Strategy) -> Result<Induction, Stop> {
        let refuted = |trials: &Trials| -> Result<Option<Induction>, Stop> {
            Ok(match trials.failure.as_ref().map(|witness| replay(self.pair, witness)).transpose()? {
                Some(Replayed::Sure(example)) => Some(Induction::Concluded(Verdict::Miscompile(example))),
                _ => None,
            })
        };
        // The direct engine draws no inputs until it has a proof to test.
        let trials = (!self.is_direct()).then(|| Trials::run(self.pair)).transpose()?;
        let heeds_trials = self.checker.options.runs_loops_to_their_end;
        if let Some(trials) = trials.as_ref().filter(|_| heeds_trials) {
            unrolled.count(trials.finished);
            if let Some(refuted) = refuted(trials)? {
                return Ok(refuted);
            }
        }
        let half = Check { budget: self.budget.share(2), ..self };
        let induction = match half.induction(trials.as_ref(), &unrolled.kernel) {
            Err(Stop::Halt(Halt::CannotCut(why))) => Induction::Failed(Some(why)),
            Err(Stop::Halt(Halt::Exhausted)) => Induction::Failed(None),
            result => result?,
        };
        if matches!(induction, Induction::Concluded(_)) && trials.is_none() && heeds_trials {
            return Ok(refuted(&Trials::run(self.pair)?)?.unwrap_or(induction));
        }
        Ok(induction)
    }

    fn induction(self, trials: Option<&Trials>, unrolled: &Kernel) -> Result<Induction, Stop> {
        let invariant = invariant::guess(&self.shapes()?, |guess| match trials {
            Some(trials) => Ok(trials.sightings.bear_out(guess)),
            None => guess.survives_solver(unrolled),
        })?;
        let Some(invariant) = invariant else { return Ok(Induction::Failed(None)) };
        let (terms, mut tried) = (self.terms(), 0);
        let mut strategy = Strategy::new(self.kernel(&terms, Loops::Cut(&invariant))?, &mut tried);
        // A failure here starts from a state that may never arise.
        Ok(match strategy.all_steps()? {
            Finding::Concluded(_) if fault!(LoopsAreVacuous) => Induction::Concluded(Verdict::Vacuous),
            Finding::Concluded(Conclusion::Proved(proof)) => Induction::Concluded(proved(proof, &mut strategy)?),
            _ => Induction::Failed(None),
        })
    }

    /// The phis of every header, which a run with loops cut reaches whatever the trip counts.
    fn shapes(self) -> Result<[Shape; 2], Halt> {
        let (terms, nothing) = (Terms::new(false, self.budget), Invariant::default());
        let config = Config {
            loops: Loops::Cut(&nothing),
            heeds_promises: false,
            ..Config::new(Side::Source, self.pair.setting)
        };
        let source = execute(&terms, self.pair.source, &config)?;
        let target = execute(&terms, self.pair.target, &config.for_target(self.pair.side, &source))?;
        Ok([Shape::of(&source), Shape::of(&target)])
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
                    let again = Some(self.with(Leniency::Doubts).verdict()?).filter(is_miscompile);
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
fn proved(_: Proof, strategy: &mut Strategy) -> Result<Verdict, Stop> {
    Ok(if strategy.is_vacuous()? { Verdict::Vacuous } else { Verdict::Proved })
}
