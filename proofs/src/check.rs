//! The steps of one check, in order of cost.

use std::cell::{Cell, RefCell};
use std::time::Instant;

use mirtv_ir::{Function, Target};
use mirtv_semantics::{Config, Loops, Outcome as Run, Side, Unsupported, Value, execute, obligations};

use crate::graph::Term;
use crate::lemma::Prover;
use crate::point::Point;
use crate::refute::{Goal, Outcome, Problem, Search};
use crate::replay::replay;
use crate::solver::{Answer, Solver};
use crate::sweep::Sweeper;
use crate::terms::{Terms, term};
use crate::{Checker, Engine, InternalError, Kind, Verdict, induction};

pub(crate) struct Pair<'a> {
    pub source: &'a Function,
    pub target: &'a Function,
    pub machine: Target,
    /// How the target is read.
    pub side: Side,
}

/// Why a check ended before its verdict.
pub(crate) enum Stop {
    Unsupported(String),
    Internal(InternalError),
}

impl From<Unsupported> for Stop {
    fn from(why: Unsupported) -> Self {
        Stop::Unsupported(why.0)
    }
}

impl From<InternalError> for Stop {
    fn from(error: InternalError) -> Self {
        Stop::Internal(error)
    }
}

pub(crate) fn check(checker: &Checker, source: &Function, target: &Function) -> Result<Verdict, InternalError> {
    let deadline = Instant::now() + checker.options.timeout.min(std::time::Duration::from_secs(1 << 30));
    if let Err(error) = mirtv_ir::verify(source).and_then(|()| mirtv_ir::verify(target)) {
        return Ok(Verdict::Unsupported(format!("invalid MIR {}", error.message)));
    }
    let check_as = |side| {
        let pair = Pair { source, target, machine: target.target.or(&source.target), side };
        let terms = Terms::new(checker.options.engine == Engine::Auto, deadline);
        let mut check = Check::new(checker, &pair, &terms, deadline);
        match check.run() {
            _ if terms.gave_up() => Ok(check.out_of_time()),
            Ok(verdict) => Ok(verdict),
            Err(Stop::Unsupported(why)) => Ok(Verdict::Unsupported(why)),
            Err(Stop::Internal(error)) => Err(error),
        }
    };
    let is_value = |verdict: &Verdict| matches!(verdict, Verdict::Miscompile(example) if example.kind == Kind::Value);
    let verdict = check_as(if checker.options.strict { Side::StrictTarget } else { Side::Target })?;
    // Poison that spreads would hide a wrong value, which is the better example.
    if checker.options.strict && matches!(verdict, Verdict::Miscompile(_)) && !is_value(&verdict) {
        return Ok(Some(check_as(Side::Target)?).filter(is_value).unwrap_or(verdict));
    }
    Ok(verdict)
}

pub(crate) struct Check<'a> {
    pub pair: &'a Pair<'a>,
    pub terms: &'a Terms,
    pub prover: Prover<'a>,
    /// How many inputs have been sampled.
    tried: usize,
}

impl<'a> Check<'a> {
    pub(crate) fn new(checker: &'a Checker, pair: &'a Pair, terms: &'a Terms, deadline: Instant) -> Self {
        let solver = Solver { options: &checker.options, function: &pair.source.name, deadline };
        let prover = Prover { solver, cache: &checker.cache, facts: Vec::new(), shared: Default::default() };
        Check { pair, terms, prover, tried: 0 }
    }

    fn out_of_time(&self) -> Verdict {
        Verdict::Unknown(format!("not decided in the time allowed; {} inputs were tried", self.tried))
    }

    pub(crate) fn search<T>(&mut self, problem: &Problem, action: impl FnOnce(&mut Search) -> T) -> T {
        action(&mut Search {
            graph: &mut self.terms.graph.borrow_mut(),
            prover: &self.prover,
            problem,
            tried: &mut self.tried,
        })
    }

    fn run(&mut self) -> Result<Verdict, Stop> {
        let (pair, terms) = (self.pair, self.terms);
        let is_direct = self.prover.solver.options.engine == Engine::Direct;
        let config = Config::new(Side::Source, &pair.machine);
        let source = execute(terms, pair.source, &config)?;
        if !is_direct {
            self.assume_no_ub(term(source.ub));
        }
        let target = execute(terms, pair.target, &Config::new(pair.side, &pair.machine))?;
        let plain = self.problem(&source, &target)?;
        let (swept, outcome) = if is_direct { (None, self.direct(&plain)?) } else { self.auto(&plain, &target)? };
        let has_loop = (source.unfinished | target.unfinished).known().is_none_or(|bit| bit.is_ones());
        Ok(match outcome {
            Outcome::Fails(point, root) => self.counterexample(swept.as_ref().unwrap_or(&plain), point, root)?,
            Outcome::Unknown => self.out_of_time(),
            Outcome::Holds if pair.side == Side::StrictTarget && target.approximate => Verdict::Unknown(
                "the target's undef has too many uses to pick it anew at each; 0 inputs were tried".into(),
            ),
            Outcome::Holds if has_loop => match (induction::prove(self, &source, &target)?, config.loops) {
                (false, Loops::Unroll(bound)) => Verdict::Unknown(format!(
                    "right for {bound} trips round loops, and not proved beyond; {} inputs were tried",
                    self.tried
                )),
                _ if !plain.goals.iter().any(|goal| goal.is_result) => Verdict::Vacuous,
                _ => Verdict::Proved,
            },
            Outcome::Holds if self.search(&plain, |search| search.is_vacuous())? => Verdict::Vacuous,
            Outcome::Holds => Verdict::Proved,
        })
    }

    pub(crate) fn assume_no_ub(&mut self, ub: Term) {
        let mut graph = self.terms.graph.borrow_mut();
        self.prover.facts = graph.conjuncts(ub, false, usize::MAX);
        self.prover.facts.retain(|&(fact, _)| !graph[fact].has_choice);
        self.prover.facts.iter().for_each(|&(fact, value)| graph.assume(fact, value));
        if !self.prover.facts.is_empty() {
            graph.rewritten.clear();
        }
    }

    pub(crate) fn problem<'r>(&self, source: &Run<'r>, target: &Run<'r>) -> Result<Problem, Stop> {
        let goals = obligations(source, target)?.iter().map(Goal::new).collect();
        let excused = term(source.ub | source.unfinished | target.unfinished);
        // Terms built since the facts were assumed lean on them, so they are stated as they were then.
        let mut graph = self.terms.graph.borrow_mut();
        let denials: Vec<Term> =
            self.prover.facts.iter().map(|&(fact, value)| if value { graph.not(fact) } else { fact }).collect();
        Ok(Problem { goals, excused: graph.any(denials.into_iter().chain([excused])), approximate: source.approximate })
    }

    fn direct(&mut self, problem: &Problem) -> Result<Outcome, InternalError> {
        let graph = &mut *self.terms.graph.borrow_mut();
        let (broken, unexcused) = (graph.any(problem.goals.iter().map(|goal| goal.broken)), graph.not(problem.excused));
        let root = graph.and(broken, unexcused);
        Ok(match self.prover.solver.solve(graph, root, true)? {
            Answer::Never => Outcome::Holds,
            Answer::At(point) if !(problem.approximate && graph[root].has_choice) => Outcome::Fails(point, root),
            _ => Outcome::Unknown,
        })
    }

    /// The outcome, and the problem that it is about if sweeping made a new one.
    fn auto(&mut self, plain: &Problem, target: &Run) -> Result<(Option<Problem>, Outcome), Stop> {
        let (pair, terms) = (self.pair, self.terms);
        if plain.goals.iter().all(|goal| terms.graph.borrow().is_zero(goal.broken)) {
            return Ok((None, Outcome::Holds));
        }
        if let Some(fails) = self.search(plain, |search| search.quick()) {
            return Ok((None, fails));
        }
        // A source with fewer behaviours is harder to refine, but easier to pair with the target. Only a proof counts.
        let drops_flags = pair.source.has_poison_flags() && !pair.target.has_poison_flags();
        let bare = drops_flags.then(|| pair.source.without_poison_flags());
        let (mut swept, has_settled) = self.sweep(bare.as_ref().unwrap_or(pair.source), plain, target, true)?;
        let mut outcome = self.search(&swept, |search| search.decide())?;
        if (drops_flags || has_settled) && !matches!(outcome, Outcome::Holds) {
            self.prover.shared.clear();
            swept = self.sweep(pair.source, plain, target, false)?.0;
            outcome = self.search(&swept, |search| search.decide())?;
        }
        Ok((Some(swept), outcome))
    }

    /// Runs `source` on the target's terms, and says whether that settled one of its choices.
    fn sweep(
        &mut self,
        source: &Function,
        plain: &Problem,
        target: &Run,
        may_settle: bool,
    ) -> Result<(Problem, bool), Stop> {
        let (pair, terms, has_settled) = (self.pair, self.terms, Cell::new(false));
        let sweeper = Sweeper::new(&terms.graph.borrow(), plain.goals.iter().map(|goal| goal.got));
        let state = RefCell::new((sweeper, &mut self.prover, Ok(())));
        let replace = |value: &Value, is_picked: bool| {
            let (bits, defined) = (may_settle || !is_picked).then(|| (term(value.bits), term(value.defined())))?;
            let (sweeper, prover, status) = &mut *state.borrow_mut();
            let replaced = match is_picked {
                true => sweeper.settle(&mut terms.graph.borrow_mut(), prover, bits, defined),
                false => sweeper.replace(&mut terms.graph.borrow_mut(), prover, bits, defined).map(Some),
            };
            let replaced = replaced.unwrap_or_else(|error| (*status = Err(error), None).1)?;
            has_settled.set(has_settled.get() | is_picked);
            Some(terms.word(replaced))
        };
        let config = Config { replace: Some(&replace), ..Config::new(Side::Source, &pair.machine) };
        let source = execute(terms, source, &config)?;
        let goals: Vec<Goal> = obligations(&source, target)?.iter().map(Goal::new).collect();
        let ((sweeper, _, status), graph) = (&*state.borrow(), &mut *terms.graph.borrow_mut());
        status.clone()?;
        let goals = goals.into_iter().map(|goal| goal.map(|term| sweeper.picks.apply_settled(graph, term))).collect();
        let excused = graph.or(plain.excused, term(source.ub));
        Ok((Problem { goals, excused, approximate: plain.approximate }, has_settled.get()))
    }

    fn counterexample(&mut self, problem: &Problem, point: Point, root: Term) -> Result<Verdict, InternalError> {
        let (pair, terms) = (self.pair, self.terms);
        let mut example = replay(pair, &terms.graph.borrow(), &point, root)?;
        // A better example is worth some of the time that is left, and no more.
        let is_auto = self.prover.solver.options.engine == Engine::Auto && !self.prover.solver.time_left().is_zero();
        // Shrinking keeps its term true, so the term must say that the value is wrong, if it is.
        let better = (is_auto && pair.side == Side::Target)
            .then(|| self.search(problem, |search| search.find_wrong_value(true)))
            .transpose()?;
        for (point, root) in better.flatten().into_iter().chain([(point, root)]).filter(|_| is_auto) {
            let small = self.search(problem, |search| search.shrink(point, root))?;
            let other = replay(pair, &terms.graph.borrow(), &small, root)?;
            if other.kind <= example.kind {
                example = other;
                break;
            }
        }
        Ok(Verdict::Miscompile(Box::new(example)))
    }
}
