//! The course of one check: which problems are put to the kernel, in what order, and what verdict that comes to.

use mirtv_ir::{Function, Globals};
use mirtv_semantics::{Config, Halt, Invariant, Loops, Setting, Side, execute};

use crate::budget::Budget;
use crate::decide::solver::Solver;
use crate::kernel::{Caveat, Conclusion, Kernel, Pair, Proof, Prover, Stop};
use crate::replay::{Replayed, Witness, replay};
use crate::search::invariant::{self, Shape};
use crate::search::sample::is_sometimes_true;
use crate::search::{Finding, Strategy};
use crate::terms::Terms;
use crate::terms::graph::Term;
use crate::terms::point::Point;
use crate::trial::Trials;
use crate::{Checker, Engine, InternalError, Kind, Verdict};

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
        let verdict = Check { checker, pair: Pair { source, target, setting: &setting, side }, budget }.verdict()?;
        // The target is right if it is under some pairing of the stack slots.
        let other = matches!(verdict, Verdict::Miscompile(_)).then(|| setting.with_other_pairing(source, target));
        let Some(setting) = other.flatten() else { return Ok(verdict) };
        let again = Check { checker, pair: Pair { source, target, setting: &setting, side }, budget }.verdict()?;
        Ok(if matches!(again, Verdict::Miscompile(_)) { verdict } else { again })
    };
    let is_value = |verdict: &Verdict| matches!(verdict, Verdict::Miscompile(example) if example.kind == Kind::Value);
    let verdict = check_as(if checker.options.strict { Side::StrictTarget } else { Side::Target })?;
    // Poison that spreads would hide a wrong value, which is the better example.
    if checker.options.strict && matches!(verdict, Verdict::Miscompile(_)) && !is_value(&verdict) {
        return Ok(Some(check_as(Side::Target)?).filter(is_value).unwrap_or(verdict));
    }
    Ok(verdict)
}

#[derive(Clone, Copy)]
struct Check<'a> {
    checker: &'a Checker,
    pair: Pair<'a>,
    budget: Budget,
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

    fn is_direct(self) -> bool {
        self.checker.options.engine == Engine::Direct
    }

    fn terms(self) -> Terms {
        Terms::new(!self.is_direct(), self.budget)
    }

    fn kernel(self, terms: &'a Terms, loops: Loops<'a>, excuses_doubts: bool) -> Result<Kernel<'a>, Halt> {
        let solver = Solver::new(&self.checker.options, &self.pair.source.name, self.budget);
        Kernel::new(
            self.pair,
            terms,
            Prover::new(solver, &self.checker.cache, is_sometimes_true),
            loops,
            excuses_doubts,
        )
    }

    fn undecided(self, tried: usize) -> Verdict {
        let wanted = if self.budget.is_spent() { "time" } else { "time and memory" };
        Verdict::Unknown(format!("not decided in the {wanted} allowed; {tried} inputs were tried"))
    }

    fn run(self, tried: &mut usize) -> Result<Verdict, Stop> {
        let terms = self.terms();
        let mut strategy = Strategy::new(self.kernel(&terms, Loops::Unroll(ROUNDS), false)?, tried);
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
            Finding::Fails(point, root) => match self.counterexample(&mut strategy, point, root)? {
                Replayed { example, doubt: None } => Verdict::Miscompile(example.into()),
                Replayed { doubt: Some(what), .. } => self.beyond_doubt(what)?,
            },
            Finding::Concluded(Conclusion::Holds(Caveat::DoubtsExcused)) | Finding::Unknown => {
                self.undecided(strategy.tried())
            }
        })
    }

    /// A failure rests on `what`. Looks for one that rests on no doubt.
    fn beyond_doubt(self, what: &str) -> Result<Verdict, Stop> {
        let (terms, mut tried) = (self.terms(), 0);
        let mut strategy = Strategy::new(self.kernel(&terms, Loops::Unroll(ROUNDS), true)?, &mut tried);
        Ok(match strategy.all_steps()? {
            Finding::Fails(point, root) => {
                Verdict::Miscompile(self.counterexample(&mut strategy, point, root)?.example.into())
            }
            _ => Verdict::Unsupported(what.into()),
        })
    }

    /// Runs both functions to their ends, and tries induction. `unrolled` has the first trips of the same pair.
    fn with_loops(self, unrolled: &mut Strategy) -> Result<Induction, Stop> {
        let refuted = |trials: &Trials| -> Result<Option<Induction>, Stop> {
            let Some(witness) = &trials.failure else { return Ok(None) };
            Ok(Some(Induction::Concluded(Verdict::Miscompile(replay(self.pair, witness)?.example.into()))))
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
        let mut strategy = Strategy::new(self.kernel(&terms, Loops::Cut(&invariant), false)?, &mut tried);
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
        let config = Config { loops: Loops::Cut(&nothing), ..Config::new(Side::Source, self.pair.setting) };
        let source = execute(&terms, self.pair.source, &config)?;
        let target = execute(&terms, self.pair.target, &config.for_target(self.pair.side, &source))?;
        Ok([Shape::of(&source), Shape::of(&target)])
    }

    fn counterexample(self, strategy: &mut Strategy, point: Point, root: Term) -> Result<Replayed, InternalError> {
        let terms = strategy.kernel.terms();
        let replayed =
            |point: &Point, root| replay(self.pair, &Witness::at(point, &terms.graph.borrow(), root, ROUNDS));
        let mut first = replayed(&point, root)?;
        // A better example is worth some of the time that is left, and no more.
        if self.is_direct() || self.budget.is_spent() || first.doubt.is_some() {
            return Ok(first);
        }
        let (mut point, mut root) = (point, root);
        if let Some(undisturbed) = strategy.search(|search| search.find_undisturbed(root))? {
            (point, root) = undisturbed;
            first = replayed(&point, root)?;
        }
        // Shrinking keeps its term true, so the term must say that the value is wrong, if it is.
        let wrong_value = match self.pair.side {
            Side::Target => strategy.search(|search| search.find_wrong_value())?,
            _ => None,
        };
        for (point, root) in wrong_value.into_iter().chain([(point, root)]) {
            let small = replayed(&strategy.search(|search| search.shrink(point, root))?, root)?;
            if small.example.kind <= first.example.kind && small.doubt.is_none() {
                return Ok(small);
            }
        }
        Ok(first)
    }
}

/// The only way to the verdict `proved`.
fn proved(_: Proof, strategy: &mut Strategy) -> Result<Verdict, Stop> {
    Ok(if strategy.is_vacuous()? { Verdict::Vacuous } else { Verdict::Proved })
}
