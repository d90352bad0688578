//! Finds the target's terms for one value of the source: by samples first, and then by lemmas.

use mirtv_semantics::Prim;
use rustc_hash::FxHashSet;

use super::Sweeper;
use super::probe::{Match, Probe, WINDOW, WINDOW_OF_DIVISION, WINDOW_OF_PRODUCT};
use crate::InternalError;
use crate::kernel::{Agreement, Prover, Slices};
use crate::search::nans::FloatResult;
use crate::terms::graph::{Args, Graph, Term};

/// How many levels of shared terms a second search looks into.
const DEPTH: usize = 2;

impl Sweeper {
    /// `value` with the target's terms for as many of its bits as lemmas allow.
    pub(super) fn find(
        &mut self,
        graph: &mut Graph,
        prover: &Prover,
        value: Agreement,
        is_inner: bool,
    ) -> Result<Agreement, InternalError> {
        let found = self.find_at_depth(graph, prover, value.clone(), is_inner, 0)?;
        let is_of_target = found.bits() != value.bits() || self.may_end_at(graph.atom(value.bits()));
        if self.scope.is_none() || is_of_target || is_inner {
            return Ok(found);
        }
        // A combine may know something of the operands, from how they are computed.
        self.find_at_depth(graph, prover, value, is_inner, DEPTH)
    }

    /// Looks into so many levels of the shared terms that the value is computed from.
    fn find_at_depth(
        &mut self,
        graph: &mut Graph,
        prover: &Prover,
        value: Agreement,
        is_inner: bool,
        depth: usize,
    ) -> Result<Agreement, InternalError> {
        let Some((probe, mut slices)) = self.probe_at_depth(graph, prover, &value, depth) else { return Ok(value) };
        let mut probe = Probe { is_inner, ..probe };
        if let Some(scope) = self.scope.as_ref().filter(|_| !is_inner) {
            probe.candidates.retain(|term| scope.in_registers.contains(term) || graph.known(*term).is_some());
        }
        let width = graph[probe.bits].width;
        // Some bits of a float are no easier to prove than all.
        let is_float = FloatResult::within(graph, probe.bits).is_some();
        while slices.done() < width && !prover.solver.budget.is_spent() {
            let at = slices.done();
            let mut runs = self.runs(graph, &probe, at);
            runs.retain(|run| !is_float || run[0].width == width);
            // In a piece, a word that the target has only in part is more likely dead there.
            let is_word = self.scope.is_some() && width <= 64;
            runs.retain(|run| !is_word || run.iter().map(|found| found.width).sum::<u32>() == width);
            for run in runs {
                if take(graph, prover, &mut slices, &run)? {
                    break;
                }
            }
            if slices.done() == at {
                slices.keep(graph, if is_word { width } else { gap(at, width) });
            }
        }
        Ok(slices.finish(graph))
    }

    /// `None` if the value is not worth a search.
    pub(super) fn probe(&mut self, graph: &mut Graph, prover: &Prover, value: &Agreement) -> Option<(Probe, Slices)> {
        self.probe_at_depth(graph, prover, value, 0)
    }

    fn probe_at_depth(
        &mut self,
        graph: &mut Graph,
        prover: &Prover,
        value: &Agreement,
        depth: usize,
    ) -> Option<(Probe, Slices)> {
        if graph.is_zero(value.defined()) || !prover.solver.has_most_of_its_time() {
            return None;
        }
        let is_leaf = |graph: &Graph, term: Term| prover.shared.contains(&term) || graph.prim(term).is_none();
        let is_variable = |graph: &Graph, term: Term| is_leaf(graph, term) && graph.known(term).is_none();
        // Where only undef was shifted, just the marks show by how much.
        let root = if graph.known(value.bits()).is_some() { value.defined() } else { value.bits() };
        let own = graph.small_cone(root, |term| is_leaf(graph, term), WINDOW)?;
        let divides = own.iter().any(|&term| graph.is_quotient(term) && !is_leaf(graph, term));
        let multiplies = own.iter().any(|&term| graph.prim(term) == Some(Prim::Mul) && !is_leaf(graph, term));
        let window = if divides {
            WINDOW_OF_DIVISION
        } else if multiplies {
            WINDOW_OF_PRODUCT
        } else {
            WINDOW
        };
        let mut leaves: FxHashSet<Term> = own.into_iter().filter(|&term| is_variable(graph, term)).collect();
        let mut opened = if multiplies { self.determined_by(graph, prover, &leaves) } else { Vec::new() };
        for _ in 0..depth {
            opened
                .extend(Vec::from_iter(leaves.iter().filter(|it| prover.shared.contains(it) && !opened.contains(it))));
            let below = graph.small_cone(root, |term| is_leaf(graph, term) && !opened.contains(&term), WINDOW)?;
            leaves.extend(below.into_iter().filter(|&term| is_variable(graph, term)));
        }
        let mut candidates = self.downstream(graph, prover, &leaves.iter().chain(&opened).copied().collect(), window);
        candidates.extend(opened.iter().filter(|&&term| graph.atom(term) == term));
        // The target may have folded what the source has yet to.
        candidates.push(graph.number(32, 0));
        // Conditions about earlier values would leave few samples defined.
        let mut slices = Slices::new(graph, value.clone(), is_variable);
        slices.opened = opened;
        let roots = candidates.iter().copied().chain([value.bits()]).chain(slices.mask());
        let valid = self.sample(graph, prover, roots, &slices);
        let starts_anywhere = graph.is_quotient(graph.atom(root)) && candidates.len() <= WINDOW / 2;
        let bits = value.bits();
        let mask = slices.mask();
        let budget = prover.solver.budget;
        Some((Probe { bits, mask, valid, candidates, starts_anywhere, is_inner: false, budget }, slices))
    }

    /// The matches at bit `at`, those after the best of them, and so on while there are any.
    fn slots(&self, graph: &Graph, probe: &Probe, mut at: u32) -> Vec<Vec<Match>> {
        let next = || {
            let found = (at < graph[probe.bits].width).then(|| self.matches(graph, probe, at))?;
            at += found.first()?.width;
            Some(found)
        };
        std::iter::from_fn(next).collect()
    }

    /// Sequences of matches from bit `at` up, in the order in which to try them.
    ///
    /// The limbs of a result share most of their work, so one lemma for all costs little more than that for the top one,
    /// and a quotient by a constant is only known whole. A sum that lacks a rare carry may pass for a limb, so the second
    /// best is tried for each too.
    fn runs(&self, graph: &Graph, probe: &Probe, at: u32) -> Vec<Vec<Match>> {
        let slots = self.slots(graph, probe, at);
        let best: Vec<Match> = slots.iter().map(|found| found[0]).collect();
        let with = |slot: usize, other: Match| [&best[..slot], &[other], &best[slot + 1..]].concat();
        let mut runs = Vec::new();
        if slots.len() > 1 && (at == 0 || probe.starts_anywhere) {
            runs.push(best.clone());
            for (slot, found) in slots.iter().enumerate().filter(|_| probe.starts_anywhere) {
                runs.extend(
                    found[1..].iter().filter(|it| it.width == best[slot].width).take(2).map(|&it| with(slot, it)),
                );
            }
        }
        runs.extend(slots.into_iter().next().into_iter().flatten().map(|found| vec![found]));
        runs
    }
}

/// How many bits are passed over where nothing matches.
fn gap(at: u32, width: u32) -> u32 {
    (16 - at % 16).min(width - at)
}

/// Takes these matches for the next bits, if a lemma allows. Marks that were shifted make a lemma much harder, so it
/// goes without them if the samples agree on the undefined bits too.
fn take(graph: &mut Graph, prover: &Prover, slices: &mut Slices, run: &[Match]) -> Result<bool, InternalError> {
    let pieces: Args = run.iter().map(|found| graph.slice(found.term, found.low, found.width)).collect();
    let candidate = graph.concat(&pieces);
    let is_exact = slices.mask().is_some() && run.iter().all(|found| found.is_exact);
    Ok(is_exact && slices.try_take(graph, prover, candidate, false)?
        || slices.try_take(graph, prover, candidate, true)?)
}
