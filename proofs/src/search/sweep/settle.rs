//! Picks the source's undef while sweeping, so that what is computed from it can be paired too.
//!
//! A pick leaves the source fewer behaviours. A proof then stands, and a failure means nothing.

use mirtv_semantics::Prim;
use rustc_hash::FxHashSet;

use super::candidates::Match;
use super::{Sweeper, TRIES, WINDOW, atom};
use crate::InternalError;
use crate::kernel::{Agreement, Prover};
use crate::terms::graph::{Args, Graph, Term};

/// Some choices, each with a value.
type Guess = Vec<(Term, Term)>;

impl Sweeper {
    /// As [`Sweeper::pair`], for bits that rest on choices. `None` unless some pick makes them the target's terms.
    pub(super) fn settle(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        value: Agreement,
    ) -> Result<Option<Agreement>, InternalError> {
        // A plain move of a choice is better left to those who see what the target does with it.
        let is_computed = |part: &Term| graph[*part].has_choice && graph.prim(atom(graph, *part)).is_some();
        if !graph.parts(value.bits()).iter().any(is_computed) {
            return Ok(None);
        }
        let (mut picks, mut low) = (self.picks.clone(), 0);
        for part in graph.parts(value.bits()) {
            let defined = graph.slice(value.defined(), low, graph[part].width);
            low += graph[part].width;
            let Some(cone) = graph.small_cone(part, |term| !graph[term].has_choice, WINDOW / 2) else { return Ok(None) };
            let is_open = |&term: &Term| graph[term].has_choice && graph[term].args.is_empty() && !picks.has(term);
            let mut choices: Vec<Term> = cone.iter().copied().filter(is_open).collect();
            choices.sort_unstable();
            if choices.is_empty() {
                continue;
            }
            for guess in self.guesses(graph, prover, part, &cone, &choices) {
                let mut tried = picks.clone();
                guess.into_iter().for_each(|(choice, value)| tried.set(choice, value));
                let fixed = Agreement::trivial(part, defined).fixing(graph, &mut tried);
                if self.seems_found(graph, prover, &fixed) {
                    picks = tried;
                    break;
                }
            }
        }
        let fixed = value.fixing(graph, &mut picks);
        let replaced = self.pair(graph, prover, fixed)?;
        let is_found = |part: &Term| graph.known(*part).is_some() || self.users.contains_key(&atom(graph, *part));
        if graph.known(replaced.bits()).is_some() || !graph.parts(replaced.bits()).iter().all(is_found) {
            return Ok(None);
        }
        self.picks = picks;
        Ok(Some(replaced))
    }

    /// Whether the target has terms that the samples cannot tell from `value`.
    fn seems_found(&mut self, graph: &mut Graph, prover: &Prover, value: &Agreement) -> bool {
        let is_there = |part: &Term| graph.known(*part).is_some() || self.users.contains_key(&atom(graph, *part));
        if graph.parts(value.bits()).iter().all(is_there) {
            return graph.known(value.bits()).is_none();
        }
        self.probe(graph, prover, value).is_some_and(|(probe, _)| {
            let run: Vec<Match> = self.slots(graph, &probe, 0).iter().map(|found| found[0]).collect();
            let is_computed = |found: &Match| graph.known(found.term).is_none();
            run.iter().any(is_computed) && run.iter().map(|found| found.width).sum::<u32>() == graph[probe.bits].width
        })
    }

    /// Ways to pick the choices in `cone`, which is that of `part`. If none is borne out, they get their hints.
    fn guesses(&self, graph: &mut Graph, prover: &Prover, part: Term, cone: &[Term], choices: &[Term]) -> Vec<Guess> {
        if let [sign] = *choices
            && graph[sign].width == 1
        {
            return self.signs(graph, prover, part).into_iter().map(|value| vec![(sign, value)]).collect();
        }
        // A single bit among wider choices is a direction of rounding, or the like.
        let wide: Vec<Term> = choices.iter().copied().filter(|&choice| graph[choice].width > 1).collect();
        let mut guesses = vec![continuations(graph, cone, &wide)];
        let near = self.undefs_near(graph, prover, part);
        for undefs in [&near, &self.undefs] {
            guesses.extend((0..undefs.len().min(TRIES / 3)).map(|first| filled(graph, &wide, &undefs[first..])));
        }
        let mut seen = FxHashSet::default();
        guesses.retain(|guess| !guess.is_empty() && seen.insert(guess.clone()));
        guesses
    }

    /// The target's terms after those that `bits` is made of.
    fn near(&self, graph: &Graph, prover: &Prover, bits: Term) -> Vec<Term> {
        let is_leaf = |term: Term| prover.shared.contains(&term) || graph.prim(term).is_none();
        let leaves =
            graph.cone([bits], is_leaf).into_iter().filter(|&term| is_leaf(term) && graph.known(term).is_none());
        self.downstream(graph, prover, &leaves.collect(), WINDOW)
    }

    /// The target's undefs that meet what `bits` is made of.
    fn undefs_near(&self, graph: &Graph, prover: &Prover, bits: Term) -> Vec<Term> {
        let mut cone = graph.cone(self.near(graph, prover, bits), |term| prover.shared.contains(&term));
        cone.retain(|term| self.undefs.binary_search(term).is_ok());
        cone.sort_unstable();
        cone
    }

    /// The sign bits that the target copies when it shifts what `bits` is made of.
    fn signs(&self, graph: &mut Graph, prover: &Prover, bits: Term) -> Vec<Term> {
        let near = self.near(graph, prover, bits);
        let shifted: Vec<[Term; 2]> = near.into_iter().filter_map(|term| graph.as_op(term, Prim::AShr)).collect();
        let mut signs: Vec<Term> = shifted.into_iter().map(|[x, _]| graph.slice(x, graph[x].width - 1, 1)).collect();
        signs.dedup();
        signs.truncate(TRIES / 2);
        signs
    }
}

/// Fills each choice in turn with these undefs. A target may use one of them for all.
fn filled(graph: &mut Graph, choices: &[Term], undefs: &[Term]) -> Guess {
    let mut undefs = undefs.iter().copied().cycle();
    let fill = |&choice: &Term| {
        let (mut parts, mut width) = (Args::new(), 0);
        while width < graph[choice].width {
            parts.extend(undefs.next().inspect(|&undef| width += graph[undef].width));
        }
        let whole = graph.concat(&parts);
        (choice, graph.slice(whole, 0, graph[choice].width))
    };
    choices.iter().map(fill).collect()
}

/// For each choice that extends a slice of a register, the next bits of that register: `G_ANYEXT` mostly leaves them.
fn continuations(graph: &mut Graph, cone: &[Term], choices: &[Term]) -> Guess {
    let mut guess = Guess::new();
    for &term in cone {
        for pair in graph.parts(term).windows(2) {
            let ((register, start), (choice, low)) = (graph.as_slice(pair[0]), graph.as_slice(pair[1]));
            let next = start + graph[pair[0]].width;
            let count = (graph[register].width - next).min(graph[choice].width - low);
            if choices.contains(&choice) && !graph[register].has_choice && count > 0 {
                let (zeros, bits) = (graph.number(graph[choice].width, 0), graph.slice(register, next, count));
                guess.push((choice, graph.insert(zeros, low, bits)));
            }
        }
    }
    guess
}
