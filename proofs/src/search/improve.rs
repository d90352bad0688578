//! Once a pair is known to be wrong, looks for an example that is easier to read.

use mirtv_semantics::{Bits, Prim, Symbol, Variable};

use super::choices::{Fallback, Picks};
use super::refute::Search;
use super::shrink::shrink;
use crate::InternalError;
use crate::decide::solver::Answer;
use crate::kernel::Goal;
use crate::terms::graph::{Graph, Head, Term};
use crate::terms::point::Point;

impl Search<'_, '_> {
    /// A failure in which one bit is wrong under several arbitrary values of the target, and so likely under all.
    pub(crate) fn find_wrong_value(&mut self) -> Result<Option<(Point, Term)>, InternalError> {
        let is_open_result = |goal: &Goal| goal.is_result && !self.graph.is_zero(goal.broken);
        let open: Vec<Goal> = self.problem.goals().iter().copied().filter(is_open_result).collect();
        let mut surely = Vec::new();
        let mut rng = fastrand::Rng::with_seed(2);
        for goal in &open {
            let mut wrong = goal.wrong;
            // The arbitrary values are zeros, then ones, then random.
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
        let undisturbed = self.volatile_loads_read_memory(surely);
        let root = self.graph.all([surely, unexcused, undisturbed]);
        let broken = self.graph.any(open.iter().map(|goal| goal.broken));
        self.find_better(root, broken)
    }

    /// A failure like those at which `root` is true, in which no volatile load reads other than what memory holds.
    pub(crate) fn find_undisturbed(&mut self, root: Term) -> Result<Option<(Point, Term)>, InternalError> {
        let undisturbed = self.volatile_loads_read_memory(root);
        if self.graph.is_ones(undisturbed) || self.graph[root].has_choice {
            return Ok(None);
        }
        let root = self.graph.and(root, undisturbed);
        let broken = self.any_broken();
        self.find_better(root, broken)
    }

    fn any_broken(&mut self) -> Term {
        self.graph.any(self.problem.goals().iter().map(|goal| goal.broken))
    }

    /// Spends a little of the time on a point where `root` is true and no choice keeps `broken` false.
    fn find_better(&mut self, root: Term, broken: Term) -> Result<Option<(Point, Term)>, InternalError> {
        let point = match self.sample(root, 8) {
            None if !self.graph.is_zero(root) => match self.prover.solver.with_share(16).solve(self.graph, root)? {
                Answer::At(point) => Some(point),
                _ => None,
            },
            point => point,
        };
        let Some(point) = point else { return Ok(None) };
        Ok(matches!(self.escape(broken, &point, root)?, Answer::Never).then_some((point, root)))
    }

    /// That each volatile load under `root` reads what memory holds. A value that is wrong only otherwise is a worse
    /// example than the broken order that causes it.
    fn volatile_loads_read_memory(&mut self, root: Term) -> Term {
        let mut disturbances = self.graph.full_cone([root]);
        disturbances
            .retain(|&term| self.graph[term].head == Head::Call(Symbol::Volatile) && !self.graph[term].has_choice);
        let are_zero: Vec<Term> = disturbances.into_iter().map(|term| self.graph.equals_zero(term)).collect();
        self.graph.all(are_zero)
    }

    /// Makes the input of a failure small, if it stays a failure.
    pub(crate) fn shrink(&mut self, point: Point, root: Term) -> Result<Point, InternalError> {
        let mut small = point.clone();
        if self.graph[root].has_choice {
            return Ok(point);
        }
        shrink(&mut small, self.graph, root);
        let broken = self.any_broken();
        Ok(if matches!(self.escape(broken, &small, root)?, Answer::Never) { small } else { point })
    }
}
