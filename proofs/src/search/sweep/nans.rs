//! Picks the NaN of each operation on floats while sweeping, so that its result can be paired.

use super::Sweeper;
use crate::kernel::{Agreement, Prover};
use crate::search::nans::FloatResult;
use crate::search::sample::BATCH;
use crate::terms::graph::{Graph, Term};

impl Sweeper {
    /// `part`, whose open choices are all NaNs, under the picks that make it a term of the target.
    pub(super) fn settle_nans(&mut self, graph: &mut Graph, prover: &Prover, part: &Agreement) -> Option<Agreement> {
        let mut picks = self.picks.clone();
        let mut fixed = part.clone().fixing(graph, &mut picks);
        if !self.is_in_target(graph, fixed.bits()) {
            let twin = self.same_but_for_nans(graph, prover, &fixed)?;
            picks = self.picks.clone().aimed_at(graph, [(part.bits(), twin)]);
            fixed = part.clone().fixing(graph, &mut picks);
        }
        self.picks = picks;
        Some(fixed)
    }

    /// A term of the target that the samples show to be the same number as `value`.
    fn same_but_for_nans(&mut self, graph: &mut Graph, prover: &Prover, value: &Agreement) -> Option<Term> {
        let format = FloatResult::within(graph, value.bits())?.format;
        let (probe, _) = self.probe(graph, prover, value)?;
        let ours = self.sampler.column(probe.bits);
        let is_same = |&term: &Term| {
            let theirs = self.sampler.column(term);
            let agrees = |at: usize| ours[at] == theirs[at] || format.is_nan(ours[at]) && format.is_nan(theirs[at]);
            graph[term].width == format.bits() && (0..BATCH).all(|at| probe.valid[at] == 0 || agrees(at))
        };
        let same: Vec<Term> = probe.candidates.iter().copied().filter(is_same).collect();
        // What comes before the first result is its number, and what comes after belongs to the next instruction.
        same.iter().find(|&&term| FloatResult::of(graph, term).is_some()).or(same.last()).copied()
    }
}
