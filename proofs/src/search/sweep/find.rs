//! Finds the target's terms for one value of the source: by samples first, and then by lemmas.

use rustc_hash::FxHashSet;

use super::candidates::Match;
use super::{Sweeper, WINDOW, is_quotient};
use crate::InternalError;
use crate::kernel::{Agreement, Prover, Slices};
use crate::search::sample::Column;
use crate::terms::graph::{Args, Graph, Term};

/// The window for a quotient, whose long division takes some tens of terms for each bit.
const WINDOW_OF_DIVISION: usize = 8000;

/// A value and the candidates for it, all sampled.
pub(super) struct Probe {
    pub bits: Term,
    pub mask: Option<Term>,
    /// All ones for each sample that meets the value's conditions.
    pub valid: Column,
    pub candidates: Vec<Term>,
    /// Whether a match may start at any bit of a candidate, as a quotient does in a product. Others start at a byte.
    pub starts_anywhere: bool,
}

impl Sweeper {
    pub(super) fn find(
        &mut self,
        graph: &mut Graph,
        prover: &Prover,
        value: Agreement,
    ) -> Result<Agreement, InternalError> {
        let Some((probe, mut slices)) = self.probe(graph, prover, &value) else { return Ok(value) };
        let width = graph[probe.bits].width;
        // The limbs of a result share most of their work, so one lemma for all costs little more than that for the top one.
        let mut has_tried_run = false;
        'slices: while slices.done() < width && !prover.solver.budget.is_spent() {
            let at = slices.done();
            let run = if has_tried_run { Vec::new() } else { self.run_of_matches(graph, &probe, at) };
            if !run.is_empty() && take(graph, prover, &mut slices, &run)? {
                continue;
            }
            has_tried_run |= run.len() > 1;
            for found in self.matches(graph, &probe, at).into_iter().skip(usize::from(run.len() == 1)) {
                if take(graph, prover, &mut slices, &[found])? {
                    continue 'slices;
                }
            }
            slices.keep(graph, gap(at, width));
        }
        Ok(slices.finish(graph))
    }

    /// `None` if the value is not worth a search.
    pub(super) fn probe(&mut self, graph: &mut Graph, prover: &Prover, value: &Agreement) -> Option<(Probe, Slices)> {
        if graph.is_zero(value.defined()) || !prover.solver.has_most_of_its_time() {
            return None;
        }
        let is_leaf = |graph: &Graph, term: Term| prover.shared.contains(&term) || graph.prim(term).is_none();
        let is_variable = |graph: &Graph, term: Term| is_leaf(graph, term) && graph.known(term).is_none();
        // Where only undef was shifted, just the marks show by how much.
        let root = if graph.known(value.bits()).is_some() { value.defined() } else { value.bits() };
        let own = graph.small_cone(root, |term| is_leaf(graph, term), WINDOW)?;
        let divides = own.iter().any(|&term| is_quotient(graph, term) && !is_leaf(graph, term));
        let leaves: FxHashSet<Term> = own.into_iter().filter(|&term| is_variable(graph, term)).collect();
        let mut candidates = self.downstream(graph, prover, &leaves, if divides { WINDOW_OF_DIVISION } else { WINDOW });
        // The target may have folded what the source has yet to.
        candidates.push(graph.number(32, 0));
        // Conditions about earlier values would leave few samples defined.
        let slices = Slices::new(graph, value.clone(), |graph, term| is_variable(graph, term));
        let roots = candidates.iter().copied().chain([value.bits()]).chain(slices.mask());
        let valid = self.sample(graph, prover, roots, slices.conditions());
        let starts_anywhere = divides && candidates.len() <= WINDOW / 4;
        Some((Probe { bits: value.bits(), mask: slices.mask(), valid, candidates, starts_anywhere }, slices))
    }

    /// The best match at bit `at`, the best one after that, and so on while there is one.
    pub(super) fn run_of_matches(&self, graph: &Graph, probe: &Probe, mut at: u32) -> Vec<Match> {
        let next = || {
            let found = (at < graph[probe.bits].width).then(|| self.matches(graph, probe, at))?.into_iter().next()?;
            at += found.width;
            Some(found)
        };
        std::iter::from_fn(next).collect()
    }
}

/// How many bits are passed over where nothing matches.
pub(super) fn gap(at: u32, width: u32) -> u32 {
    (16 - at % 16).min(width - at)
}

/// Takes these matches for the next bits, if a lemma allows. Marks that were shifted make a lemma much harder, so it
/// goes without them if the samples agree on the undefined bits too.
fn take(graph: &mut Graph, prover: &Prover, slices: &mut Slices, run: &[Match]) -> Result<bool, InternalError> {
    let pieces: Args = run.iter().map(|found| graph.slice(found.term, found.low, found.width)).collect();
    let candidate = graph.concat(&pieces);
    let is_exact = slices.mask().is_some() && run.iter().all(|found| found.is_exact);
    Ok(is_exact && slices.try_take(graph, prover, candidate, false)? || slices.try_take(graph, prover, candidate, true)?)
}
