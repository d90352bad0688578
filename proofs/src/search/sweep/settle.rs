//! Picks the source's undef while sweeping, so that what is computed from it can be paired too.
//!
//! A pick leaves the source fewer behaviours. A proof then stands, and a failure means nothing.

use super::Sweeper;
use super::probe::WINDOW;
use crate::InternalError;
use crate::kernel::{Agreement, Prover};
use crate::search::choices::Fallback;
use crate::terms::graph::{Graph, Term};

impl Sweeper {
    /// As [`Sweeper::pair`], for bits that rest on choices. `None` unless some pick makes them the target's terms.
    pub(super) fn settle(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        value: Agreement,
    ) -> Result<Option<Agreement>, InternalError> {
        // A plain move of a choice is better left to those who see what the target does with it.
        let is_computed = |graph: &Graph, part: Term| graph[part].has_choice && graph.prim(graph.atom(part)).is_some();
        if !graph.parts(value.bits()).iter().any(|&part| is_computed(graph, part)) {
            return Ok(None);
        }
        let widths = widths_by_choices(graph, value.bits());
        let mut is_settled = false;
        let value = value.by_parts(graph, &widths, |graph, part| {
            let has_computed = graph.parts(part.bits()).iter().any(|&it| is_computed(graph, it));
            let fixed = if has_computed { self.settle_part(graph, prover, &part) } else { None };
            is_settled |= fixed.is_some();
            Ok(fixed.unwrap_or(part))
        })?;
        is_settled.then(|| self.pair(graph, prover, value)).transpose()
    }

    /// `part` under picks that the samples bear out.
    fn settle_part(&mut self, graph: &mut Graph, prover: &Prover, part: &Agreement) -> Option<Agreement> {
        let cone = graph.small_cone(part.bits(), |term| !graph[term].has_choice, WINDOW)?;
        let is_open = |&term: &Term| graph[term].has_choice && graph[term].args.is_empty() && !self.picks.has(term);
        let mut choices: Vec<Term> = cone.iter().copied().filter(is_open).collect();
        choices.sort_unstable();
        if choices.is_empty() {
            return Some(part.clone().fixing(graph, &mut self.picks));
        }
        // Beside undef, a NaN is left to its hint.
        choices.retain(|&choice| !graph.is_made_nan(choice));
        if choices.is_empty() {
            return self.settle_nans(graph, prover, part);
        }
        // Nothing is asked of the target where the source can choose poison, as it can for an amount with undef in it.
        if graph[part.defined()].has_choice {
            let mut ones = self.picks.clone().or_else(Fallback::Ones);
            let defined = ones.apply(graph, part.defined());
            if graph.is_zero(defined) {
                let fixed = part.clone().fixing(graph, &mut ones);
                self.picks = ones.or_else(Fallback::Hint);
                return Some(fixed);
            }
        }
        let values = self.fill(graph, prover, part, &cone, &choices);
        let mut picks = self.picks.clone();
        values.iter().flatten().for_each(|&(choice, value)| picks.set(choice, value));
        let fixed = part.clone().fixing(graph, &mut picks);
        if values.is_none() && !self.is_in_target(graph, fixed.bits()) {
            return None;
        }
        self.picks = picks;
        Some(fixed)
    }

    /// Whether `bits` are put together from terms of the target.
    pub(super) fn is_in_target(&self, graph: &Graph, bits: Term) -> bool {
        let is_there = |part: &Term| graph.known(*part).is_some() || self.users.contains_key(&graph.atom(*part));
        graph.known(bits).is_none() && graph.parts(bits).iter().all(is_there)
    }
}

/// The parts of `bits`, where neighbours that share a choice are one.
fn widths_by_choices(graph: &Graph, bits: Term) -> Vec<u32> {
    let (mut widths, mut last) = (Vec::new(), Vec::new());
    for part in graph.parts(bits) {
        let mut choices = graph.small_cone(part, |term| !graph[term].has_choice, WINDOW).unwrap_or_default();
        choices.retain(|&term| graph[term].has_choice && graph[term].args.is_empty());
        match widths.last_mut().filter(|_| choices.iter().any(|choice| last.contains(choice))) {
            Some(width) => *width += graph[part].width,
            None => widths.push(graph[part].width),
        }
        last = choices;
    }
    widths
}
