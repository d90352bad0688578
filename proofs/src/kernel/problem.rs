//! All that a pair of functions comes to, in terms.

use mirtv_semantics::{Halt, Refinement};

use super::Goal;
use super::choices::Choices;
use super::splitting::Splitter;
use crate::terms::graph::{Graph, Term};
use crate::terms::{Terms, term};

/// Why a problem that holds is still no proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caveat {
    /// Loops were unrolled, and may go on past the bound.
    Bounded,
    /// A strict target lacks some of its behaviours.
    TargetApproximate,
    /// The inputs on which the model is in doubt were left out.
    DoubtsExcused,
    /// It is the one of this number in an induction.
    Piece(usize),
}

#[derive(Clone)]
pub(crate) struct Problem {
    goals: Vec<Goal>,
    /// One bit: the source has undefined behaviour, the input cannot occur, or a loop has not ended.
    excused: Term,
    /// One bit: the source makes a volatile access.
    has_volatile_access: Term,
    /// Whether the source lacks some of its choices, so that a failure that involves choices may be no failure.
    is_approximate: bool,
    /// Whether the source was left with fewer behaviours on purpose, so that no failure means anything.
    is_strengthened: bool,
    caveat: Option<Caveat>,
}

impl Problem {
    pub(super) fn new(
        terms: &Terms,
        demands: &Refinement,
        more_excuses: impl Iterator<Item = Term>,
        is_approximate: bool,
        caveat: Option<Caveat>,
    ) -> Result<Problem, Halt> {
        let goals = demands.obligations.iter().map(Goal::new).collect();
        let excused = terms.graph.borrow_mut().any(more_excuses.chain([term(demands.excused)]));
        // This is the last use of the domain, whose terms mean nothing once it has given up.
        if terms.gave_up() {
            return Err(Halt::Exhausted);
        }
        let has_volatile_access = term(demands.has_volatile_access);
        Ok(Problem { goals, excused, has_volatile_access, is_approximate, is_strengthened: false, caveat })
    }

    pub(super) fn of_piece(terms: &Terms, demands: &Refinement, excuse: Term, attempt: usize) -> Result<Problem, Halt> {
        let excused = terms.graph.borrow_mut().or(excuse, term(demands.excused));
        let mut splitter = Splitter::new(terms, excused);
        demands.obligations.iter().for_each(|obligation| splitter.add(obligation));
        if terms.gave_up() {
            return Err(Halt::Exhausted);
        }
        Ok(Problem {
            goals: splitter.goals,
            excused,
            has_volatile_access: term(demands.has_volatile_access),
            is_approximate: false,
            is_strengthened: true,
            caveat: Some(Caveat::Piece(attempt)),
        })
    }

    /// The problem of another run of the same source. What excused an input still does.
    pub(super) fn restated(&self, terms: &Terms, demands: &Refinement) -> Result<Problem, Halt> {
        Problem::new(terms, demands, [self.excused].into_iter(), self.is_approximate, self.caveat)
    }

    /// Puts the values of `fixed` in every term. The fields are all named, so that a new one cannot be forgotten.
    pub(super) fn strengthened(self, graph: &mut Graph, fixed: &Choices, dropped_flags: bool) -> Problem {
        let Problem { goals, excused, has_volatile_access, is_approximate, is_strengthened, caveat } = self;
        let mut fix = |term| fixed.apply(graph, term);
        Problem {
            goals: goals.into_iter().map(|goal| goal.map(&mut fix)).collect(),
            excused: if fault!(ExcuseKeepsChoices) { excused } else { fix(excused) },
            has_volatile_access: fix(has_volatile_access),
            is_approximate,
            is_strengthened: is_strengthened || dropped_flags || !fixed.is_empty(),
            caveat,
        }
    }

    pub(crate) fn goals(&self) -> &[Goal] {
        &self.goals
    }

    pub(crate) fn excused(&self) -> Term {
        self.excused
    }

    pub(crate) fn has_volatile_access(&self) -> Term {
        self.has_volatile_access
    }

    pub(crate) fn is_approximate(&self) -> bool {
        self.is_approximate
    }

    pub(crate) fn is_strengthened(&self) -> bool {
        self.is_strengthened
    }

    pub(crate) fn caveat(&self) -> Option<Caveat> {
        self.caveat
    }
}
