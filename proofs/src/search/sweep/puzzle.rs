//! Fills the holes in a result one by one, each so that the most bits of the result are those of some term of the target.

use rustc_hash::FxHashSet;

use super::probe::Probe;
use crate::bits::mask;
use crate::search::sample::{BATCH, Column, Sampler};
use crate::terms::graph::{Graph, Term};

/// Results are compared in chunks of so many bits, since the target need not compute all of one.
pub(super) const CHUNK: u32 = 16;

/// Some bits of a term, on each sample.
type Chunk = [u16; BATCH];

/// A term, and a bit of it from which a hole is filled.
pub(super) type Filling = (Term, u32);

pub(super) struct Puzzle<'s> {
    graph: &'s Graph,
    sampler: &'s mut Sampler,
    result: Term,
    is_defined: Term,
    /// The terms of those two that depend on a hole.
    cone: Vec<Term>,
    /// The variable of each hole, and its values.
    holes: Vec<(Term, Column)>,
    /// For each chunk of the result, its defined bits.
    cared: Vec<Chunk>,
    /// The chunks of the target's terms.
    rivals: Vec<Chunk>,
}

impl<'s> Puzzle<'s> {
    /// All these terms have been sampled.
    pub(super) fn new(
        graph: &'s Graph,
        sampler: &'s mut Sampler,
        probe: &Probe,
        rivals: &[Term],
        [result, is_defined]: [Term; 2],
        holes: Vec<Term>,
    ) -> Self {
        let mut moved: FxHashSet<Term> = holes.iter().copied().collect();
        let mut cone = graph.cone([result, is_defined], |term| !sampler.has(term));
        cone.retain(|&term| graph[term].args.iter().any(|arg| moved.contains(arg)) && moved.insert(term));
        // A chunk that never changes would pass for any that the target has no use for.
        let (valid, first) = (probe.valid.map(|all| all as u16), probe.valid.iter().position(|&all| all != 0));
        let rivals = rivals.iter().flat_map(|&term| chunks(sampler, graph, term));
        let rivals = rivals.filter(|chunk| !agree(chunk, &[chunk[first.unwrap_or(0)]; BATCH], &valid)).collect();
        let width = graph[result].width;
        let cared = (0..width).step_by(CHUNK as usize).map(|low| {
            let defined = probe.mask.map_or(probe.valid, |mask| sampler.window(mask, low));
            std::array::from_fn(|at| (defined[at] & probe.valid[at] & mask(width - low)) as u16)
        });
        let (cared, holes) = (cared.collect(), holes.into_iter().map(|variable| (variable, [0; BATCH])).collect());
        Puzzle { graph, sampler, result, is_defined, cone, holes, cared, rivals }
    }

    /// For each hole the best of its fillings, if any explains some bits.
    ///
    /// While later holes are open, a step on the target's way may pass for the result. So there is a second round.
    pub(super) fn solve(&mut self, fillings: &[Vec<Filling>]) -> Vec<Option<Filling>> {
        let count = fillings.len();
        let mut best: Vec<_> =
            (0..count).map(|hole| self.fill(hole, hole + 1, fillings[hole].iter().copied())).collect();
        for hole in (0..count - 1).rev().filter(|_| best.iter().any(Option::is_some)).collect::<Vec<_>>() {
            best[hole] = self.fill(hole, count, best[hole].into_iter().chain(fillings[hole].iter().copied()));
        }
        best
    }

    /// Of some ways to fill all the holes, the first that explains the most chunks, if that is any.
    pub(super) fn best_of(&mut self, guesses: Vec<Vec<Filling>>) -> Option<Vec<Filling>> {
        let mut best = None;
        let mut most = 0;
        for guess in guesses {
            for (hole, &filling) in guess.iter().enumerate() {
                self.holes[hole].1 = self.values_at(hole, filling);
            }
            let result = self.evaluate(0, self.holes[0].1, guess.len(), 0);
            let is_explained = |&at: &usize| self.is_among(&self.rivals, &result[at], &self.cared[at]);
            let score = (0..result.len()).filter(|&at| self.cared[at] != [0; BATCH]).filter(is_explained).count();
            if score > most {
                (best, most) = (Some(guess), score);
            }
            if most == result.len() {
                break;
            }
        }
        best
    }

    fn values_at(&self, hole: usize, (term, low): Filling) -> Column {
        self.sampler.window(term, low).map(|bits| bits & mask(self.graph[self.holes[hole].0].width))
    }

    /// Whether one of `rivals` has the `cared` bits of `chunk`, wherever the result that was last evaluated is defined.
    fn is_among(&self, rivals: &[Chunk], chunk: &Chunk, cared: &Chunk) -> bool {
        let is_defined = self.sampler.column(self.is_defined);
        let cared = std::array::from_fn(|sample| cared[sample] & (is_defined[sample] as u16).wrapping_neg());
        rivals.iter().any(|rival| agree(rival, chunk, &cared))
    }

    /// The first among equals wins. The holes from `open` up are not filled yet.
    fn fill(&mut self, hole: usize, open: usize, fillings: impl Iterator<Item = Filling>) -> Option<Filling> {
        let plain = self.evaluate(hole, [0; BATCH], open, 0);
        let unsettled = difference(&plain, &self.evaluate(hole, [0; BATCH], open, u128::MAX));
        let settled = combine(&self.cared, &unsettled, |cared, unsettled| cared & !unsettled);
        let reached = difference(&plain, &self.evaluate(hole, [u128::MAX; BATCH], open, 0));
        let known = combine(&settled, &reached, |settled, reached| settled & !reached);
        // For each chunk that the hole reaches: how many bits, and what the chunk may be.
        let mut stakes: Vec<(usize, u32, Vec<Chunk>)> = Vec::new();
        for (at, bits) in combine(&settled, &reached, |a, b| a & b).iter().enumerate() {
            let weight = bits.iter().map(|bits| bits.count_ones()).sum();
            let rivals = self.rivals.iter().filter(|rival| agree(rival, &plain[at], &known[at]));
            stakes.extend((weight > 0).then(|| (at, weight, rivals.copied().collect())));
        }
        stakes.retain(|(_, _, rivals)| !rivals.is_empty());
        // Like words of the source pass for each other, so what another hole has taken counts a little less.
        let full = 2 * stakes.iter().map(|&(_, weight, _)| weight).sum::<u32>();
        let mut best = None;
        let mut most = 0;
        let mut tried = FxHashSet::default();
        for (term, low) in fillings.take_while(|_| full > 0) {
            let values = self.values_at(hole, (term, low));
            if !tried.insert(values.map(|bits| bits as u32)) {
                continue;
            }
            let is_taken = (0..open).any(|other| other != hole && self.holes[other].1 == values);
            let result = self.evaluate(hole, values, open, 0);
            let explained = stakes.iter().filter(|(at, _, rivals)| self.is_among(rivals, &result[*at], &settled[*at]));
            let score = explained.map(|&(_, weight, _)| 2 * weight).sum::<u32>().saturating_sub(is_taken.into());
            if score > most {
                (best, most) = (Some(((term, low), values)), score);
            }
            if most == full {
                break;
            }
        }
        self.holes[hole].1 = best.map_or([0; BATCH], |(_, values)| values);
        best.map(|(filling, _)| filling)
    }

    /// The result if `hole` has these values, and each from `open` up has `other`.
    fn evaluate(&mut self, hole: usize, values: Column, open: usize, other: u128) -> Vec<Chunk> {
        self.holes[hole].1 = values;
        self.holes[open..].iter_mut().for_each(|(_, values)| *values = [other; BATCH]);
        self.sampler.revise(self.graph, &self.holes, &self.cone);
        chunks(self.sampler, self.graph, self.result).collect()
    }
}

fn chunks(sampler: &Sampler, graph: &Graph, term: Term) -> impl Iterator<Item = Chunk> {
    (0..graph[term].width).step_by(CHUNK as usize).map(move |low| sampler.window(term, low).map(|bits| bits as u16))
}

fn agree(a: &Chunk, b: &Chunk, on: &Chunk) -> bool {
    (0..BATCH).fold(0, |all, at| all | (a[at] ^ b[at]) & on[at]) == 0
}

fn difference(a: &[Chunk], b: &[Chunk]) -> Vec<Chunk> {
    combine(a, b, |a, b| a ^ b)
}

fn combine(a: &[Chunk], b: &[Chunk], each: impl Fn(u16, u16) -> u16) -> Vec<Chunk> {
    a.iter().zip(b).map(|(a, b)| std::array::from_fn(|at| each(a[at], b[at]))).collect()
}
