//! The search for a proof or a counterexample: samples, pairs of inner values, guesses at picks and at invariants.
//!
//! Not trusted. A proof is the kernel's to give and a counterexample is replayed, so a fault here costs only time.

mod choices;
mod improve;
mod nans;
pub(crate) mod pieces;
mod refute;
pub(crate) mod route;
pub(crate) mod sample;
mod shrink;
mod sweep;

use refute::Search;
use sweep::Sweeper;

use crate::Engine;
use crate::kernel::{Agenda, Conclusion, Kernel, Problem, Restriction};
use crate::stop::Stop;
use crate::terms::graph::Term;
use crate::terms::point::Point;

pub(crate) enum Finding {
    Concluded(Conclusion),
    /// The point, and a term that is true there and has read the memory that matters.
    Fails(Point, Term),
    Unknown,
}

impl Finding {
    fn of(agenda: &Agenda) -> Finding {
        agenda.conclusion().map_or(Finding::Unknown, Finding::Concluded)
    }
}

/// The steps of the search on one kernel, in order of cost.
pub(crate) struct Strategy<'s, 'a> {
    pub kernel: Kernel<'a>,
    /// The problem that sweeping made, if a failure is about that.
    restated: Option<Problem>,
    /// How many inputs have been sampled.
    tried: &'s mut usize,
}

impl<'s, 'a> Strategy<'s, 'a> {
    pub(crate) fn new(kernel: Kernel<'a>, tried: &'s mut usize) -> Self {
        Strategy { kernel, restated: None, tried }
    }

    pub(crate) fn tried(&self) -> usize {
        *self.tried
    }

    fn is_direct(&self) -> bool {
        self.kernel.prover.solver.options.engine == Engine::Direct
    }

    /// Searches the problem that the last finding is about.
    pub(crate) fn search<T>(&mut self, action: impl FnOnce(&mut Search) -> T) -> T {
        action(&mut Search {
            graph: &mut self.kernel.terms().graph.borrow_mut(),
            prover: &self.kernel.prover,
            problem: self.restated.as_ref().unwrap_or(self.kernel.plain()),
            tried: self.tried,
        })
    }

    /// The steps that take no lemma and no solver.
    pub(crate) fn quick(&mut self) -> Finding {
        if self.is_direct() { Finding::Unknown } else { self.search(|search| search.quick()) }
    }

    /// The steps after [`Strategy::quick`].
    pub(crate) fn thorough(&mut self) -> Result<Finding, Stop> {
        if self.is_direct() {
            return Ok(self.search(|search| search.direct())?);
        }
        if self.kernel.terms().graph.borrow().has_floats() {
            match self.search(|search| search.quick_on_floats())? {
                Finding::Unknown => {}
                finding => return Ok(finding),
            }
        }
        // A source with fewer behaviours is harder to refine, but easier to pair with the target. Only a proof counts.
        let pair = self.kernel.pair();
        let drops_flags = pair.source.has_poison_flags() && !pair.target.has_poison_flags();
        let finding = self.sweep(Restriction { drops_flags, picks_choices: true })?;
        if matches!(finding, Finding::Concluded(_)) || !self.restated.as_ref().is_some_and(Problem::is_strengthened) {
            return Ok(finding);
        }
        self.kernel.prover.shared.clear();
        self.sweep(Restriction::NONE)
    }

    fn sweep(&mut self, restriction: Restriction) -> Result<Finding, Stop> {
        let targets = self.kernel.plain().goals().iter().map(|goal| goal.got);
        let mut sweeper = Sweeper::new(&self.kernel.terms().graph.borrow(), targets, restriction.picks_choices);
        self.restated = Some(self.kernel.restate(restriction, &mut sweeper)?);
        Ok(self.search(|search| search.decide())?)
    }

    /// Whether the source, as it was written, defines no observed bit on any input.
    pub(crate) fn is_vacuous(&mut self) -> Result<bool, Stop> {
        self.restated = None;
        Ok(self.search(|search| search.is_vacuous())?)
    }
}
