//! Picks the source's undef while sweeping, so that what is computed from it can be paired too.
//!
//! A pick leaves the source fewer behaviours. A proof then stands, and a failure means nothing.

use mirtv_semantics::Prim;

use super::{Sweeper, TRIES, WINDOW, atom};
use crate::InternalError;
use crate::kernel::{Agreement, Prover};
use crate::search::choices::Picks;
use crate::terms::graph::{Args, Graph, Term};

impl Sweeper {
    /// As [`Sweeper::pair`], for bits that rest on choices. `None` unless some pick makes them the target's terms.
    pub(super) fn settle(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        value: Agreement,
    ) -> Result<Option<Agreement>, InternalError> {
        let bits = value.bits();
        // A plain move of a choice is better left to those who see what the target does with it.
        let is_computed = |part: &Term| graph[*part].has_choice && graph.prim(atom(graph, *part)).is_some();
        let cone = graph.small_cone(bits, |term| !graph[term].has_choice, WINDOW / 2);
        let Some(mut choices) = cone.filter(|_| graph.parts(bits).iter().any(is_computed)) else { return Ok(None) };
        choices.retain(|&term| graph[term].has_choice && graph[term].args.is_empty());
        choices.sort_unstable();
        let mut guesses = vec![Vec::new()];
        if let [sign] = choices[..]
            && graph[sign].width == 1
        {
            guesses.extend(self.signs(graph, prover, bits).into_iter().map(|sign| vec![sign]));
        }
        guesses.extend((0..self.undefs.len().min(TRIES / 3)).map(|first| self.undefs_for(graph, &choices, first)));
        for guess in guesses {
            let mut picks: Picks = self.picks.clone();
            choices.iter().zip(guess).for_each(|(&choice, value)| picks.set(choice, value));
            let fixed = value.clone().fixing(graph, &mut picks);
            let replaced = self.pair(graph, prover, fixed)?;
            let is_found = |part: &Term| graph.known(*part).is_some() || self.users.contains_key(&atom(graph, *part));
            if graph.known(replaced.bits()).is_none() && graph.parts(replaced.bits()).iter().all(is_found) {
                self.picks = picks;
                return Ok(Some(replaced));
            }
        }
        Ok(None)
    }

    /// The sign bits that the target copies when it shifts what `bits` is made of.
    fn signs(&self, graph: &mut Graph, prover: &Prover, bits: Term) -> Vec<Term> {
        let is_leaf = |term: Term| prover.shared.contains(&term) || graph.prim(term).is_none();
        let leaves =
            graph.cone([bits], is_leaf).into_iter().filter(|&term| is_leaf(term) && graph.known(term).is_none());
        let near = self.downstream(graph, prover, &leaves.collect());
        let shifted: Vec<[Term; 2]> = near.into_iter().filter_map(|term| graph.as_op(term, Prim::AShr)).collect();
        let mut signs: Vec<Term> = shifted.into_iter().map(|[x, _]| graph.slice(x, graph[x].width - 1, 1)).collect();
        signs.dedup();
        signs.truncate(TRIES / 2);
        signs
    }

    /// Fills each choice in turn with the target's undefs from `first` on. A target may use one of them for all.
    fn undefs_for(&self, graph: &mut Graph, choices: &[Term], first: usize) -> Vec<Term> {
        let mut undefs = self.undefs[first..].iter().copied().cycle();
        let fill = |&choice: &Term| {
            let (mut parts, mut width) = (Args::new(), 0);
            while width < graph[choice].width {
                parts.extend(undefs.next().inspect(|&undef| width += graph[undef].width));
            }
            let whole = graph.concat(&parts);
            graph.slice(whole, 0, graph[choice].width)
        };
        choices.iter().map(fill).collect()
    }
}
