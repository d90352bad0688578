//! The search for an input that breaks an obligation: samples, lemmas, picks for undef, and at last the solver.

use mirtv_semantics::{Bits, Obligation, Prim, Variable};

use crate::InternalError;
use crate::choices::{Fallback, Picks, independent_groups};
use crate::graph::{Graph, Head, Term};
use crate::lemma::{Lemma, Prover};
use crate::point::Point;
use crate::sample::{BATCH, Sampler};
use crate::solver::Answer;
use crate::terms::term;

/// How often a counterexample may turn out to need another pick, before the solver gets the quantifier.
const ROUNDS: usize = 4;

/// An [`Obligation`] in terms.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    pub expected: Term,
    pub got: Term,
    pub cared: Term,
    pub wrong: Term,
    /// One bit: some bit is wrong.
    pub broken: Term,
    /// Whether the target's value has no marks, so that equal bits are all it takes.
    is_plain: bool,
    pub is_result: bool,
}

impl Goal {
    pub(crate) fn new(obligation: &Obligation) -> Goal {
        let wrong = obligation.wrong_bits();
        Goal {
            expected: term(obligation.expected.bits),
            got: term(obligation.got.bits),
            cared: term(obligation.cared_bits()),
            wrong: term(wrong),
            broken: term(wrong.any()),
            is_plain: obligation.got.poison.or(obligation.got.undef).is_none(),
            is_result: obligation.place.holds_bits(),
        }
    }

    pub(crate) fn map(self, change: impl FnMut(Term) -> Term) -> Goal {
        let [expected, got, cared, wrong, broken] =
            [self.expected, self.got, self.cared, self.wrong, self.broken].map(change);
        Goal { expected, got, cared, wrong, broken, ..self }
    }
}

/// All that a pair of functions comes to.
pub(crate) struct Problem {
    pub goals: Vec<Goal>,
    /// One bit: the source has undefined behaviour, or a loop has not ended.
    pub excused: Term,
    /// Whether the source lacks some of its choices, so that a failure that involves choices may be no failure.
    pub approximate: bool,
}

pub(crate) enum Outcome {
    Holds,
    /// The point, and a term that is true there and has read the memory that matters.
    Fails(Point, Term),
    Unknown,
}

pub(crate) struct Search<'s, 'a> {
    pub graph: &'s mut Graph,
    pub prover: &'s Prover<'a>,
    pub problem: &'s Problem,
    pub tried: &'s mut usize,
}

impl Search<'_, '_> {
    /// A term with no choices that is true wherever the source cannot excuse itself.
    fn unexcused(&mut self) -> Term {
        let ways = [Fallback::Hint, Fallback::Zeros, Fallback::Ones]
            .map(|fallback| Picks::new(fallback).apply(self.graph, self.problem.excused));
        let excused = self.graph.any(ways);
        self.graph.not(excused)
    }

    pub(crate) fn sample(&mut self, root: Term, rounds: usize) -> Option<Point> {
        if let Some(known) = self.graph.known(root) {
            return known.is_ones().then(Point::default);
        }
        let (mut sampler, cone) = (Sampler::new(), self.graph.cone([root], |_| false));
        sampler.restart(self.graph, cone.iter().copied(), false);
        (0..rounds).take_while(|_| !self.prover.solver.time_left().is_zero()).find_map(|_| {
            sampler.next_round();
            sampler.evaluate_cone(self.graph, &cone, |_| false);
            *self.tried += BATCH;
            sampler.column(root).iter().position(|&bit| bit == 1).map(|sample| sampler.point(self.graph, sample))
        })
    }

    fn find(&mut self, root: Term, rounds: usize) -> Result<Answer, InternalError> {
        match self.sample(root, rounds) {
            Some(point) => Ok(Answer::At(point)),
            None if self.graph.is_zero(root) => Ok(Answer::Never),
            None => self.prover.solver.solve(self.graph, root, false),
        }
    }

    /// A few samples of the goals that involve no choice.
    pub(crate) fn quick(&mut self) -> Option<Outcome> {
        let plain: Vec<Term> = self
            .problem
            .goals
            .iter()
            .map(|goal| goal.broken)
            .filter(|&broken| !self.graph[broken].has_choice)
            .collect();
        (!self.graph[self.problem.excused].has_choice).then_some(())?;
        let (broken, unexcused) = (self.graph.any(plain), self.unexcused());
        let root = self.graph.and(broken, unexcused);
        self.sample(root, 1).map(|point| Outcome::Fails(point, root))
    }

    pub(crate) fn decide(&mut self) -> Result<Outcome, InternalError> {
        let open: Vec<Goal> =
            self.problem.goals.iter().copied().filter(|goal| !self.graph.is_zero(goal.broken)).collect();
        let unexcused = self.unexcused();
        let mut remaining = Vec::new();
        for group in independent_groups(self.graph, &open.iter().map(|goal| goal.broken).collect::<Vec<_>>()) {
            let goals: Vec<Goal> = group.iter().map(|&index| open[index]).collect();
            let broken = self.graph.any(goals.iter().map(|goal| goal.broken));
            if let Some(instances) = self.try_picks(&goals, broken, unexcused)?
                && !(self.graph[broken].has_choice && self.prover.prove_avoidable(self.graph, broken))
            {
                remaining.push((broken, self.graph.all(instances.into_iter().chain([unexcused]))));
            }
        }
        // Samples of every group come before the solver spends the time on one.
        for &(broken, root) in &remaining {
            if let Some(point) = self.sample(root, 16)
                && matches!(self.escape(broken, &point, root)?, Answer::Never)
            {
                return Ok(Outcome::Fails(point, root));
            }
        }
        let mut outcome = Outcome::Holds;
        for (broken, root) in remaining {
            match self.refine(broken, root)? {
                Outcome::Holds => {}
                Outcome::Unknown => outcome = Outcome::Unknown,
                fails => return Ok(fails),
            }
        }
        Ok(outcome)
    }

    /// `None` if lemmas prove the goals under one way of picking. Else, for each way, the term for failing under it.
    fn try_picks(&mut self, goals: &[Goal], broken: Term, unexcused: Term) -> Result<Option<Vec<Term>>, InternalError> {
        let has_choice = self.graph[broken].has_choice;
        let mut ways = vec![Picks::new(Fallback::Hint)];
        if has_choice {
            for fallback in [Fallback::Hint, Fallback::Ones] {
                let mut aimed = Picks::new(fallback);
                goals.iter().rev().for_each(|goal| aimed.aim(self.graph, goal.expected, goal.got));
                ways.push(aimed);
            }
            ways.extend([Picks::new(Fallback::Zeros), Picks::new(Fallback::Ones)]);
        }
        let mut instances = Vec::new();
        for mut picks in ways {
            let instance = picks.apply(self.graph, broken);
            if self.graph.is_zero(instance) {
                return Ok(None);
            }
            let root = self.graph.and(instance, unexcused);
            if !instances.contains(&instance)
                && (!has_choice || self.sample(root, 1).is_none())
                && self.by_lemmas(goals, &mut picks)?
            {
                return Ok(None);
            }
            instances.push(instance);
        }
        Ok(Some(instances))
    }

    fn by_lemmas(&mut self, goals: &[Goal], picks: &mut Picks) -> Result<bool, InternalError> {
        for goal in goals {
            let terms = if goal.is_plain { [goal.expected, goal.got] } else { [goal.broken, self.graph.number(1, 0)] };
            let cared = if goal.is_plain { goal.cared } else { self.graph.number(1, 1) };
            let [left, right, cared] = [terms[0], terms[1], cared].map(|term| picks.apply(self.graph, term));
            // Lanes are poison one by one, so each has conditions of its own.
            let mut low = 0;
            for part in self.graph.parts(cared) {
                let width = self.graph[part].width;
                let [left, right] = [left, right].map(|side| self.graph.slice(side, low, width));
                let lemma = Lemma::new(self.graph, left, right, part);
                if !self.graph.is_zero(part)
                    && !self.prover.prove(self.graph, lemma.clone())?
                    && (self.prover.shared.is_empty() || !self.prover.prove_uncut(self.graph, lemma)?)
                {
                    return Ok(false);
                }
                low += width;
            }
        }
        Ok(true)
    }

    /// Choices under which the source matches the target at `point`, or has undefined behaviour there.
    fn escape(&mut self, broken: Term, point: &Point, root: Term) -> Result<Answer, InternalError> {
        let kept = self.graph.not(broken);
        let fine = self.graph.or(kept, self.problem.excused);
        if !self.graph[fine].has_choice {
            return Ok(Answer::Never);
        }
        let fixed = point.fix(self.graph, fine, root);
        Ok(match self.find(fixed, 2)? {
            Answer::Never if self.problem.approximate => Answer::Unknown,
            answer => answer,
        })
    }

    /// Alternates between an input that fails under the picks so far, and a pick that saves that input.
    fn refine(&mut self, broken: Term, mut root: Term) -> Result<Outcome, InternalError> {
        let unexcused = self.graph.not(self.problem.excused);
        let exact = self.graph.and(broken, unexcused);
        for round in 0..=ROUNDS {
            let answer = if round < ROUNDS {
                self.find(root, usize::from(self.graph[exact].has_choice))?
            } else {
                root = self.graph.and(root, exact);
                self.prover.solver.solve(self.graph, root, true)?
            };
            let point = match answer {
                Answer::Never => return Ok(Outcome::Holds),
                Answer::Unknown => break,
                Answer::At(point) => point,
            };
            match self.escape(broken, &point, root)? {
                Answer::Never => return Ok(Outcome::Fails(point, root)),
                Answer::Unknown => break,
                Answer::At(choices) => {
                    let mut picks = Picks::new(Fallback::Zeros);
                    choices.values.into_iter().for_each(|(choice, bits)| picks.set(choice, self.graph.constant(bits)));
                    let instance = picks.apply(self.graph, exact);
                    root = self.graph.and(root, instance);
                }
            }
        }
        Ok(Outcome::Unknown)
    }

    /// A failure in which one bit is wrong under several arbitrary values of the target, and so likely under all.
    pub(crate) fn find_wrong_value(&mut self, may_solve: bool) -> Result<Option<(Point, Term)>, InternalError> {
        let open: Vec<Goal> = self
            .problem
            .goals
            .iter()
            .copied()
            .filter(|goal| goal.is_result && !self.graph.is_zero(goal.broken))
            .collect();
        let (mut surely, mut rng) = (Vec::new(), fastrand::Rng::with_seed(2));
        for goal in &open {
            let mut wrong = goal.wrong;
            for way in 0..3 {
                let fix = |graph: &mut Graph, leaf: Term| {
                    matches!(graph[leaf].head, Head::Variable(Variable::Arbitrary(_)))
                        .then(|| graph.constant(Bits::from_fn(graph[leaf].width, || [0, u128::MAX, rng.u128(..)][way])))
                };
                let fixed = self.graph.substitute(goal.wrong, |_| false, fix);
                wrong = self.graph.apply(Prim::And, &[wrong, fixed]);
            }
            let ways = [Fallback::Zeros, Fallback::Ones].map(|fallback| Picks::new(fallback).apply(self.graph, wrong));
            let wrong = self.graph.and(ways[0], ways[1]);
            surely.push(self.graph.nonzero(wrong));
        }
        let (surely, unexcused) = (self.graph.any(surely), self.unexcused());
        let root = self.graph.and(surely, unexcused);
        let point = match self.sample(root, 8) {
            None if may_solve && !self.graph.is_zero(root) => {
                match self.prover.solver.with_share(16).solve(self.graph, root, false)? {
                    Answer::At(point) => Some(point),
                    _ => None,
                }
            }
            point => point,
        };
        let Some(point) = point else { return Ok(None) };
        let broken = self.graph.any(open.iter().map(|goal| goal.broken));
        Ok(matches!(self.escape(broken, &point, root)?, Answer::Never).then_some((point, root)))
    }

    /// Makes the input of a failure small, if it stays a failure.
    pub(crate) fn shrink(&mut self, point: Point, root: Term) -> Result<Point, InternalError> {
        let mut small = point.clone();
        if self.graph[root].has_choice {
            return Ok(point);
        }
        small.shrink(self.graph, root);
        let broken = self.graph.any(self.problem.goals.iter().map(|goal| goal.broken));
        Ok(if matches!(self.escape(broken, &small, root)?, Answer::Never) { small } else { point })
    }

    /// Whether the source can make every result undef or poison, or misbehave, on every input.
    pub(crate) fn is_vacuous(&mut self) -> Result<bool, InternalError> {
        let results: Vec<Term> =
            self.problem.goals.iter().filter(|goal| goal.is_result).map(|goal| goal.cared).collect();
        if self.graph.is_zero(self.problem.excused)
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
