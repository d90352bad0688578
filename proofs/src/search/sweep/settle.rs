//! Picks the source's undef while sweeping, so that what is computed from it can be paired too.
//!
//! A pick leaves the source fewer behaviours. A proof then stands, and a failure means nothing.

use mirtv_semantics::{Bits, Prim};
use rustc_hash::FxHashSet;

use super::candidates::Match;
use super::{Sweeper, TRIES, WINDOW};
use crate::InternalError;
use crate::kernel::{Agreement, Prover};
use crate::terms::graph::{Graph, Term};

const WORD: u32 = 32;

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
        let is_computed = |graph: &Graph, part: Term| graph[part].has_choice && graph.prim(graph.atom(part)).is_some();
        if !graph.parts(value.bits()).iter().any(|&part| is_computed(graph, part)) {
            return Ok(None);
        }
        let (widths, mut is_settled) = (widths_by_choices(graph, value.bits()), false);
        let value = value.by_parts(graph, &widths, |graph, part| {
            let fixed = graph.parts(part.bits()).iter().any(|&it| is_computed(graph, it)).then(|| self.settle_part(graph, prover, &part)).flatten();
            is_settled |= fixed.is_some();
            Ok(fixed.unwrap_or(part))
        })?;
        is_settled.then(|| self.pair(graph, prover, value)).transpose()
    }

    /// `part` under the first guess for its choices that the samples bear out.
    fn settle_part(&mut self, graph: &mut Graph, prover: &Prover, part: &Agreement) -> Option<Agreement> {
        let cone = graph.small_cone(part.bits(), |term| !graph[term].has_choice, WINDOW)?;
        let is_open = |&term: &Term| graph[term].has_choice && graph[term].args.is_empty() && !self.picks.has(term);
        let mut choices: Vec<Term> = cone.iter().copied().filter(is_open).collect();
        choices.sort_unstable();
        if choices.is_empty() {
            return Some(part.clone().fixing(graph, &mut self.picks));
        }
        self.guesses(graph, prover, part.bits(), &cone, &choices).into_iter().find_map(|guess| {
            let mut picks = self.picks.clone();
            guess.into_iter().for_each(|(choice, value)| picks.set(choice, value));
            let fixed = part.clone().fixing(graph, &mut picks);
            self.seems_found(graph, prover, &fixed).then(|| self.picks = picks).map(|()| fixed)
        })
    }

    /// Whether the target has terms that the samples cannot tell from `value`.
    fn seems_found(&mut self, graph: &mut Graph, prover: &Prover, value: &Agreement) -> bool {
        let is_there = |part: &Term| graph.known(*part).is_some() || self.users.contains_key(&graph.atom(*part));
        if graph.parts(value.bits()).iter().all(is_there) {
            return graph.known(value.bits()).is_none();
        }
        self.probe(graph, prover, value).is_some_and(|(probe, _)| {
            let run: Vec<Match> = self.slots(graph, &probe, 0).iter().map(|found| found[0]).collect();
            let is_computed = |found: &Match| graph.known(found.term).is_none();
            run.iter().any(is_computed) && run.iter().map(|found| found.width).sum::<u32>() == graph[probe.bits].width
        })
    }

    /// Ways to pick the choices in `cone`, which is that of `part`. A choice that a guess leaves out gets its hint.
    ///
    /// Guesses that bring in more of the target come first: they are the least likely to fit by chance.
    fn guesses(&self, graph: &mut Graph, prover: &Prover, part: Term, cone: &[Term], choices: &[Term]) -> Vec<Guess> {
        let mut guesses: Vec<Guess> = Vec::new();
        if let [sign] = *choices
            && graph[sign].width == 1
        {
            guesses.extend(self.signs(graph, prover, part).into_iter().map(|value| vec![(sign, value)]));
        }
        // A single bit among wider choices is a direction of rounding, or the like.
        let wide = choices.iter().filter(|&&choice| graph[choice].width > 1);
        let holes: Vec<Hole> = wide.map(|&choice| Hole::of(graph, cone, choice)).collect();
        let near = self.undefs_near(graph, prover, part);
        let starts = [(&near, TRIES), (&self.undefs, TRIES / 3)];
        let starts = starts.map(|(undefs, tries)| (0..undefs.len().min(tries)).map(|first| &undefs[first..]));
        for undefs in starts.into_iter().flatten().chain([&[][..]]) {
            for start in [Start::Extension, Start::Lowest, Start::InPlace] {
                let mut undefs = undefs.iter().copied().cycle();
                guesses.push(holes.iter().map(|hole| (hole.choice, hole.fill(graph, start, &mut undefs))).collect());
            }
        }
        guesses.push(Guess::new());
        let mut seen = FxHashSet::default();
        guesses.retain(|guess| seen.insert(guess.clone()));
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

/// What a target has in the undefined bits that share a register with defined ones.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    /// What the register held, as `G_ANYEXT` mostly leaves it.
    Extension,
    /// The lowest bits of an undef.
    Lowest,
    /// The same bits of an undef, into which the others were inserted.
    InPlace,
}

/// A choice, and what stands below the bits of it that are used.
struct Hole {
    choice: Term,
    /// The lowest bit that is used.
    low: u32,
    /// The register that holds the bits below, and the next bit of it.
    below: Option<(Term, u32)>,
}

impl Hole {
    fn of(graph: &Graph, cone: &[Term], choice: Term) -> Hole {
        let neighbours = cone.iter().filter(|&&term| graph.prim(term) == Some(Prim::Concat));
        let mut neighbours = neighbours.flat_map(|&term| graph[term].args.windows(2));
        let Some(&[below, used]) = neighbours.find(|pair| graph.as_slice(pair[1]).0 == choice) else {
            return Hole { choice, low: 0, below: None };
        };
        let (register, start) = graph.as_slice(below);
        let below = (!graph[register].has_choice).then_some((register, start + graph[below].width));
        Hole { choice, low: graph.as_slice(used).1, below }
    }

    /// A value for the choice, of `undefs` and then zeros.
    fn fill(&self, graph: &mut Graph, start: Start, undefs: &mut impl Iterator<Item = Term>) -> Term {
        let (width, mut at) = (graph[self.choice].width, self.low);
        at -= if start == Start::InPlace { at % WORD } else { 0 };
        let mut value = graph.number(width, 0);
        if start == Start::Extension {
            let rest = self.below.filter(|&(register, next)| next < graph[register].width);
            if let Some((register, next)) = rest {
                let bits = graph.slice(register, next, (graph[register].width - next).min(width - at));
                (value, at) = (graph.insert(value, at, bits), at + graph[bits].width);
            }
            let end = at.next_multiple_of(WORD).min(width);
            // Compilers write constants as signed.
            if self.below.and_then(|(register, _)| graph.known(register)).is_some_and(|it| it.bit(it.width() - 1)) && at < end {
                let ones = graph.constant(Bits::ones(end - at));
                value = graph.insert(value, at, ones);
            }
            at = end;
        }
        while let Some(undef) = (at < width).then(|| undefs.next()).flatten() {
            let bits = graph.slice(undef, 0, graph[undef].width.min(width - at));
            (value, at) = (graph.insert(value, at, bits), at + graph[bits].width);
        }
        value
    }
}
