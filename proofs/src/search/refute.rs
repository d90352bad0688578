//! The search for an input that breaks an obligation: samples, lemmas, picks for undef, and at last the solver.

use mirtv_semantics::{FloatOp, Prim};
use rustc_hash::FxHashSet;

use super::Finding;
use super::choices::{Fallback, Picks};
use super::sample::{BATCH, Sampler};
use crate::decide::solver::Answer;
use crate::kernel::{Agenda, Claim, Goal, Problem, Prover};
use crate::terms::graph::{Graph, Term};
use crate::terms::point::Point;
use crate::{Engine, InternalError};

/// How often a counterexample may turn out to need another pick, before the solver gets the quantifier.
const ROUNDS: usize = 4;
const FALLBACKS: [Fallback; 3] = [Fallback::Hint, Fallback::Zeros, Fallback::Ones];

pub(crate) struct Search<'s, 'a> {
    pub graph: &'s mut Graph,
    pub prover: &'s Prover<'a>,
    pub problem: &'s Problem,
    /// How many inputs have been sampled.
    pub tried: &'s mut usize,
}

impl Search<'_, '_> {
    /// A term with no choices that is true wherever the source cannot excuse itself.
    pub(super) fn unexcused(&mut self) -> Term {
        let ways = FALLBACKS.map(|fallback| Picks::new(fallback).apply(self.graph, self.problem.excused()));
        let excused = self.graph.any(ways);
        self.graph.not(excused)
    }

    /// An input on which `root` is true, from so many rounds of samples.
    pub(super) fn sample(&mut self, root: Term, rounds: usize) -> Option<Point> {
        if let Some(known) = self.graph.known(root) {
            return known.is_ones().then(Point::default);
        }
        let solver = self.prover.solver;
        if solver.options.engine == Engine::Direct || rounds == 0 || solver.budget.is_spent() {
            return None;
        }
        let cone = self.graph.full_cone([root]);
        let mut sampler = Sampler::for_cone(self.graph, &cone);
        // Floats have many more edges than integers, and the solver is slower to find them.
        for _ in 0..if self.graph.has_floats() { 4 * rounds } else { rounds } {
            sampler.next_round();
            sampler.evaluate_within(self.graph, &cone, solver.budget)?;
            *self.tried += BATCH;
            if let Some(point) = sampler.point_where(self.graph, root) {
                return Some(point);
            }
        }
        None
    }

    /// Samples, and then the solver.
    fn find(&mut self, root: Term, rounds: usize) -> Result<Answer, InternalError> {
        match self.sample(root, rounds) {
            Some(point) => Ok(Answer::At(point)),
            None if self.graph.is_zero(root) => Ok(Answer::Never),
            None => self.prover.solver.solve(self.graph, root),
        }
    }

    /// What needs no lemma: that rewriting has settled every goal, or a failure among a few samples of the goals that
    /// involve no choice.
    pub(crate) fn quick(&mut self) -> Finding {
        let goals = self.problem.goals();
        if goals.iter().all(|goal| self.graph.is_zero(goal.broken)) {
            return Finding::of(&Agenda::by_groups(self.graph, self.problem));
        }
        if self.graph[self.problem.excused()].has_choice {
            return Finding::Unknown;
        }
        let plain: Vec<Term> = goals.iter().map(|goal| goal.broken).filter(|&it| !self.graph[it].has_choice).collect();
        let (broken, unexcused) = (self.graph.any(plain), self.unexcused());
        let root = self.graph.and(broken, unexcused);
        self.sample(root, 1).map_or(Finding::Unknown, |point| Finding::Fails(point, root))
    }

    /// Most results on floats involve a choice, and a lemma on floats may take all the time. So before any lemma, this
    /// looks whether the source can choose as the target does, or a sample fails whatever it chooses.
    pub(crate) fn quick_on_floats(&mut self) -> Result<Finding, InternalError> {
        let mut agenda = Agenda::by_groups(self.graph, self.problem);
        for claim in agenda.open_claims() {
            claim.rule_out_unbroken(self.graph, &mut Picks::new(Fallback::Hint));
        }
        self.excuse(&mut agenda);
        for claim in agenda.open_claims() {
            for fallback in FALLBACKS {
                let mut aimed = Picks::new(fallback).aimed(self.graph, claim.goals());
                claim.rule_out_unbroken(self.graph, &mut aimed);
            }
        }
        Ok(self.failing_sample(&mut agenda, 4)?.unwrap_or_else(|| Finding::of(&agenda)))
    }

    fn excuse(&mut self, agenda: &mut Agenda) {
        let has_choice = self.graph[self.problem.excused()].has_choice;
        for fallback in &FALLBACKS[..if has_choice { FALLBACKS.len() } else { 1 }] {
            agenda.excuse(self.graph, &mut Picks::new(*fallback));
        }
    }

    /// A sample that breaks an open claim whatever the source chooses.
    fn failing_sample(&mut self, agenda: &mut Agenda, rounds: usize) -> Result<Option<Finding>, InternalError> {
        for claim in agenda.open_claims() {
            if let Some(point) = self.sample(claim.suspects(), rounds)
                && matches!(self.escape(claim.broken(), &point, claim.suspects())?, Answer::Never)
            {
                return Ok(Some(Finding::Fails(point, claim.suspects())));
            }
        }
        Ok(None)
    }

    /// Whether the two sides of the goals that are open compute with different estimates or library functions.
    pub(crate) fn rests_on_accuracy(&self) -> bool {
        let open = || self.problem.goals().iter().filter(|goal| !self.graph.is_zero(goal.broken));
        let functions = |side: fn(&Goal) -> Term| {
            let as_function = |term| match self.graph.prim(term)? {
                Prim::Float(prim) if matches!(prim.op, FloatOp::Inexact(_)) => Some(prim),
                _ => None,
            };
            FxHashSet::from_iter(self.graph.full_cone(open().map(side)).into_iter().filter_map(as_function))
        };
        self.graph.has_floats() && functions(|goal| goal.expected) != functions(|goal| goal.got)
    }

    /// One plain query.
    pub(crate) fn direct(&mut self) -> Result<Finding, InternalError> {
        let mut agenda = Agenda::whole(self.graph, self.problem);
        for claim in agenda.open_claims() {
            if let (Answer::At(point), root) = claim.ask_for_all_choices(self.graph, self.prover)?
                && !(self.problem.is_approximate() && self.graph[root].has_choice)
            {
                return Ok(Finding::Fails(point, root));
            }
        }
        Ok(Finding::of(&agenda))
    }

    /// Every means, the cheapest first.
    pub(crate) fn decide(&mut self) -> Result<Finding, InternalError> {
        let mut agenda = Agenda::by_groups(self.graph, self.problem);
        self.excuse(&mut agenda);
        for claim in agenda.open_claims() {
            if self.prover.solver.budget.is_spent() {
                return Ok(Finding::Unknown);
            }
            self.try_picks(claim)?;
            if !claim.is_closed() && self.graph[claim.broken()].has_choice {
                claim.try_diagram(self.graph, self.prover);
            }
        }
        // Samples of every claim come before the solver spends the time on one.
        if let Some(failure) = self.failing_sample(&mut agenda, 16)? {
            return Ok(failure);
        }
        for claim in agenda.open_claims() {
            if let Some((point, root)) = self.refine(claim)? {
                return Ok(Finding::Fails(point, root));
            }
        }
        Ok(Finding::of(&agenda))
    }

    /// Tries likely ways of picking, each with lemmas unless a sample shows that they would fail.
    fn try_picks(&mut self, claim: &mut Claim) -> Result<(), InternalError> {
        let (has_choice, unexcused) = (self.graph[claim.broken()].has_choice, claim.suspects());
        let mut ways = vec![Picks::new(Fallback::Hint)];
        if has_choice {
            // With zeros, floats are neither flushed nor fused, and `minnum` ignores every NaN.
            let for_floats = self.graph.has_floats().then_some(Fallback::Zeros);
            let fallbacks = [Fallback::Hint].into_iter().chain(for_floats).chain([Fallback::Ones]);
            ways.extend(fallbacks.map(|fallback| Picks::new(fallback).aimed(self.graph, claim.goals())));
            ways.extend([Picks::new(Fallback::Zeros), Picks::new(Fallback::Ones)]);
        }
        let mut instances = Vec::new();
        for mut picks in ways {
            let instance = claim.rule_out_unbroken(self.graph, &mut picks);
            let root = self.graph.and(instance, unexcused);
            if !claim.is_closed() && !instances.contains(&instance) && (!has_choice || self.sample(root, 1).is_none()) {
                claim.try_lemmas(self.graph, self.prover, &mut picks)?;
            }
            if claim.is_closed() || self.prover.solver.budget.is_spent() {
                break;
            }
            instances.push(instance);
        }
        Ok(())
    }

    /// Choices under which the source matches the target at `point`, or has undefined behaviour there.
    pub(super) fn escape(&mut self, broken: Term, point: &Point, root: Term) -> Result<Answer, InternalError> {
        let kept = self.graph.not(broken);
        let fine = self.graph.or(kept, self.problem.excused());
        if !self.graph[fine].has_choice {
            return Ok(Answer::Never);
        }
        let fixed = point.fix(self.graph, fine, root);
        Ok(match self.find(fixed, 2)? {
            Answer::Never if self.problem.is_approximate() => Answer::Unknown,
            answer => answer,
        })
    }

    /// Alternates between an input that fails under the picks so far, and a pick that saves that input (CEGIS).
    /// Gives a failure, with a term that is true there.
    fn refine(&mut self, claim: &mut Claim) -> Result<Option<(Point, Term)>, InternalError> {
        let has_choice = self.graph[claim.broken()].has_choice || self.graph[self.problem.excused()].has_choice;
        for round in 0..=ROUNDS {
            let (answer, root) = if round == ROUNDS {
                claim.ask_for_all_choices(self.graph, self.prover)?
            } else if let Some(point) = self.sample(claim.suspects(), usize::from(has_choice)) {
                (Answer::At(point), claim.suspects())
            } else {
                (claim.ask(self.graph, self.prover)?, claim.suspects())
            };
            let Answer::At(point) = answer else { break };
            match self.escape(claim.broken(), &point, root)? {
                Answer::Never => return Ok(Some((point, root))),
                Answer::Unknown => break,
                Answer::At(choices) => self.rule_out_saved(claim, &choices),
            }
        }
        Ok(None)
    }

    /// A constant NaN saves few inputs, so the other choices are also tried with NaNs that follow the target's.
    fn rule_out_saved(&mut self, claim: &mut Claim, choices: &Point) {
        let (mut all, mut but_nans) = (Picks::new(Fallback::Zeros), Picks::new(Fallback::Zeros));
        for (&choice, bits) in &choices.values {
            let value = self.graph.constant(bits.clone());
            all.set(choice, value);
            if !self.graph.is_made_nan(choice) {
                but_nans.set(choice, value);
            }
        }
        claim.rule_out_saved(self.graph, &mut all);
        if self.graph.has_floats() {
            let mut aimed = but_nans.aimed(self.graph, claim.goals());
            claim.rule_out_saved(self.graph, &mut aimed);
        }
    }

    /// Whether the source can make every result undef or poison, or misbehave, on every input.
    pub(crate) fn is_vacuous(&mut self) -> Result<bool, InternalError> {
        let cared = self.problem.goals().iter().filter(|goal| goal.is_result).map(|goal| goal.cared);
        let results: Vec<Term> = cared.chain([self.problem.has_volatile_access()]).collect();
        if self.graph.is_zero(self.problem.excused())
            && results.iter().any(|&cared| self.graph.known(cared).is_some_and(|bits| !bits.is_zero()))
        {
            return Ok(false);
        }
        let defined: Vec<Term> = results.into_iter().map(|cared| self.graph.nonzero(cared)).collect();
        let defined = self.graph.any(defined);
        let ways = [Fallback::Zeros, Fallback::Ones].map(|fallback| Picks::new(fallback).apply(self.graph, defined));
        let unexcused = self.unexcused();
        let root = self.graph.all([ways[0], ways[1], unexcused]);
        Ok(matches!(self.find(root, 8)?, Answer::Never))
    }
}
