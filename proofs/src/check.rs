//! The course of one check: which problems are put to the kernel, in what order, and what verdict that comes to.

use mirtv_ir::{Function, Globals, Op};
use mirtv_semantics::{Halt, RESTS_ON_ACCURACY, Setting, Side};

use crate::budget::Budget;
use crate::decide::solver::Solver;
use crate::kernel::{Caveat, Conclusion, Kernel, Leniency, Pair, Proof, Prover, Stop};
use crate::replay::{Replayed, Witness, replay};
use crate::search::sample::{is_sometimes_true, look_for};
use crate::search::{Finding, Strategy};
use crate::terms::Terms;
use crate::terms::graph::Term;
use crate::terms::point::Point;
use crate::trial::Trials;
use crate::{Checker, Counterexample, Engine, InternalError, Kind, Verdict};

/// How many edges that close a cycle are unrolled, in the search for a counterexample.
const ROUNDS: u32 = 4;
/// Runs of two lanes: those that are made in any case, and those for which there may be time.
const FEW_WAVES: usize = 4;
/// A short function gets more of those, until they come to so many instructions.
const INSTRUCTIONS_IN_FEW_WAVES: usize = 4096;
const MANY_WAVES: usize = 600;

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
pub(crate) struct Check<'a> {
    pub checker: &'a Checker,
    pub pair: Pair<'a>,
    pub budget: Budget,
    leniency: Leniency,
}

impl<'a> Check<'a> {
    fn verdict(self) -> Result<Verdict, InternalError> {
        let verdict = self.concluding(Check::run)?;
        let is_open = matches!(verdict, Verdict::Unknown(_) | Verdict::Unsupported(_));
        if !is_open || !self.pair.setting.has_lanes_that_interact() || !self.checker.options.runs_loops_to_their_end {
            return Ok(verdict);
        }
        // What rests on the other lanes is in doubt until two of them are run.
        let mut trials = Trials::in_wave(self.pair);
        let few = (INSTRUCTIONS_IN_FEW_WAVES / self.pair.target.insts().count().max(1)).clamp(FEW_WAVES, MANY_WAVES);
        let example = match trials.run(few, None)? {
            None => trials.run(MANY_WAVES, Some(self.budget.share(4)))?,
            example => example,
        };
        Ok(example.map_or(verdict, Verdict::Miscompile))
    }

    pub(crate) fn verdict_of_whole(self) -> Result<Verdict, InternalError> {
        self.concluding(|check, tried| check.whole(tried, None))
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

    /// With one part in `divisor` of the time that is left.
    pub(crate) fn with_share(self, divisor: u32) -> Self {
        Check { budget: self.budget.share(divisor), ..self }
    }

    pub(crate) fn is_direct(self) -> bool {
        self.checker.options.engine == Engine::Direct
    }

    pub(crate) fn terms(self) -> Terms {
        let terms = Terms::new(!self.is_direct(), self.budget);
        terms.graph.borrow_mut().narrow_width = is_widened(self.pair).then_some(32);
        terms
    }

    pub(crate) fn prover(self) -> Prover<'a> {
        let mut solver = Solver::new(&self.checker.options, &self.pair.source.name, self.budget);
        solver.look_for = Some(look_for);
        Prover::new(solver, &self.checker.cache, is_sometimes_true)
    }

    fn undecided(self, tried: usize) -> Verdict {
        let wanted = if self.budget.is_spent() { "time" } else { "time and memory" };
        Verdict::Unknown(format!("not decided in the {wanted} allowed; {tried} inputs were tried"))
    }

    /// One problem for all paths, with loops unrolled. `why_not_in_pieces` is for a verdict that this leaves open.
    pub(crate) fn whole(self, tried: &mut usize, why_not_in_pieces: Option<&str>) -> Result<Verdict, Stop> {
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
                let cause = why_not_in_pieces.map_or(String::new(), |why| format!(", as {why}"));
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

/// Whether the source computes on 32 bits, and the target only on 64.
pub(crate) fn is_widened(pair: Pair) -> bool {
    let computes_on = |function: &Function, bits| {
        let is_arithmetic = |op| matches!(op, Op::Add | Op::Sub | Op::Mul | Op::SDiv | Op::UDiv | Op::ICmp);
        let insts = function.insts().filter(|inst| inst.op().is_some_and(is_arithmetic));
        let mut types = insts.filter_map(|inst| function.reg(inst.operands.last()?.vreg()?).ty);
        types.any(|ty| ty.element_bits() == bits)
    };
    computes_on(pair.source, 32) && computes_on(pair.target, 64) && !computes_on(pair.target, 32)
}

fn is_miscompile(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Miscompile(_))
}

/// The only way to the verdict `proved`.
pub(crate) fn verdict_of(_: Proof, is_vacuous: bool) -> Verdict {
    if is_vacuous { Verdict::Vacuous } else { Verdict::Proved }
}
