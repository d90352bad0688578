//! Pairs each value of the source with the target's terms for it, bottom-up, as hardware equivalence checkers do.
//!
//! The source is executed again. When it computes a value, samples find terms of the target that agree with it wherever
//! it is defined, a lemma proves that, and the source goes on with the target's terms. Bits under undef or poison mean
//! nothing, so this changes no behaviour. Each lemma is then one instruction's expansion, over operands that both share.

mod candidates;
mod settle;

use mirtv_semantics::Prim;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::InternalError;
use crate::choices::Picks;
use crate::graph::{Args, Graph, Term};
use crate::lemma::{Lemma, Prover};
use crate::sample::{Column, Sampler};

/// How many of the target's terms downstream of the operands are candidates.
const WINDOW: usize = 400;
/// How many candidates get a lemma before a piece is given up.
const TRIES: usize = 10;

pub(crate) struct Sweeper {
    /// The terms of the target, each with those that use it.
    users: FxHashMap<Term, Args>,
    /// Terms that the target replaces by an arbitrary value when they are poison. What uses them is the better match.
    shielded: FxHashSet<Term>,
    /// The arbitrary values that stand for the target's undef, in the order in which they arise.
    undefs: Vec<Term>,
    /// The ranges of each term of the target that a value of the source has been found to be.
    covered: FxHashMap<Term, Vec<(u32, u32)>>,
    /// Terms of the source that have been looked for, found or not.
    tried: FxHashSet<Term>,
    sampler: Sampler,
    /// A frozen choice is also in values that are not settled, where it must be picked in the same way.
    pub picks: Picks,
}

impl Sweeper {
    pub(crate) fn new(graph: &Graph, target: impl IntoIterator<Item = Term>) -> Sweeper {
        let (mut users, mut shielded) = (FxHashMap::<Term, Args>::default(), FxHashSet::default());
        for term in graph.cone(target, |_| false) {
            users.entry(term).or_default();
            graph[term].args.iter().for_each(|&arg| users.entry(arg).or_default().push(term));
            shielded.extend(graph.as_shield(term).map(|arm| graph.as_slice(arm).0));
        }
        let is_undef = |term: &&Term| {
            let is_shield = |&user: &Term| graph.as_shield(user).is_some();
            graph[**term].args.is_empty() && graph.is_arbitrary(**term) && !users[*term].iter().any(is_shield)
        };
        let mut undefs: Vec<Term> = users.keys().filter(is_undef).copied().collect();
        undefs.sort_unstable();
        let (covered, tried, picks) = Default::default();
        Sweeper { users, shielded, undefs, covered, tried, sampler: Sampler::new(), picks }
    }

    /// Bits that agree with `bits` where `defined` is set, made of the target's terms as far as they can be found.
    pub(crate) fn replace(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        bits: Term,
        defined: Term,
    ) -> Result<Term, InternalError> {
        let bits = self.replace_inner_products(graph, prover, bits)?;
        self.replace_parts(graph, prover, bits, defined)
    }

    /// An overflow test hides a wide product inside one instruction. It is paired first, since only algebra can prove it.
    fn replace_inner_products(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        bits: Term,
    ) -> Result<Term, InternalError> {
        let outer: Args = graph.parts(bits).iter().map(|&part| atom(graph, part)).collect();
        let cone = graph.cone([bits], |term| self.users.contains_key(&term) || self.tried.contains(&term));
        let mut new: FxHashMap<Term, Term> = FxHashMap::default();
        for term in cone {
            let Some(prim) =
                graph.prim(term).filter(|_| !self.users.contains_key(&term) && !self.tried.contains(&term))
            else {
                continue;
            };
            if prim == Prim::Mul && !outer.contains(&term) {
                let all = graph.constant(mirtv_semantics::Bits::ones(graph[term].width));
                new.insert(term, self.replace_parts(graph, prover, term, all)?);
            } else if graph[term].args.iter().any(|arg| new.contains_key(arg)) {
                let args: Args = graph[term].args.iter().map(|arg| *new.get(arg).unwrap_or(arg)).collect();
                new.insert(term, graph.apply(prim, &args));
            }
        }
        Ok(new.get(&bits).copied().unwrap_or(bits))
    }

    fn replace_parts(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        bits: Term,
        defined: Term,
    ) -> Result<Term, InternalError> {
        let (mut pieces, mut low, mut new) = (Args::new(), 0, Vec::new());
        for part in graph.parts(bits) {
            let (atom, width) = (atom(graph, part), graph[part].width);
            let is_exact = graph.is_ones(defined) && self.users.contains_key(&atom);
            if graph.prim(atom).is_none() || self.covered.contains_key(&atom) || self.tried.contains(&atom) || is_exact
            {
                pieces.push(part);
            } else {
                let defined = graph.slice(defined, low, width);
                pieces.push(self.find(graph, prover, part, defined)?);
                new.push(atom);
            }
            low += width;
        }
        let result = graph.concat(&pieces);
        for part in graph.parts(result) {
            self.cover(graph, prover, part);
        }
        self.tried.extend(
            new.into_iter().filter(|&atom| graph.parts(result).iter().any(|&part| self::atom(graph, part) == atom)),
        );
        Ok(result)
    }

    /// A term becomes a free variable of later lemmas only once all of it is a value of the source. Until then the
    /// target may rely on what its other bits are.
    fn cover(&mut self, graph: &Graph, prover: &mut Prover, part: Term) {
        let (atom, low) = graph.as_slice(part);
        if atom != self::atom(graph, part)
            || graph.prim(atom).is_none()
            || !self.users.contains_key(&atom)
            || prover.shared.contains(&atom)
        {
            return;
        }
        let ranges = self.covered.entry(atom).or_default();
        ranges.push((low, low + graph[part].width));
        ranges.sort_unstable();
        ranges.dedup();
        let is_inside = |&user: &Term| {
            let (whole, low) = graph.as_slice(user);
            whole != user && ranges.iter().any(|&(from, to)| from <= low && low + graph[user].width <= to)
        };
        let end = ranges.iter().fold(0, |end, &(low, high)| if low <= end { end.max(high) } else { end });
        if end == graph[atom].width || self.users[&atom].iter().all(is_inside) {
            prover.shared.insert(atom);
        }
    }

    fn find(&mut self, graph: &mut Graph, prover: &Prover, part: Term, defined: Term) -> Result<Term, InternalError> {
        let width = graph[part].width;
        if graph.is_zero(defined) || prover.solver.time_left() < prover.solver.options.timeout / 2 {
            return Ok(part);
        }
        // Only the conditions count here. Those about earlier values would leave few samples defined.
        let (claim, zero) = (Lemma::new(graph, part, part, defined), graph.number(32, 0));
        let is_leaf = |term: Term| prover.shared.contains(&term) || graph.prim(term).is_none();
        let Some(own) = graph.small_cone(part, is_leaf, WINDOW) else { return Ok(part) };
        let leaves: FxHashSet<Term> =
            own.iter().copied().filter(|&term| is_leaf(term) && graph.known(term).is_none()).collect();
        let mut candidates = self.downstream(graph, prover, &leaves);
        // The target may have folded what the source has yet to.
        candidates.push(zero);
        let is_variable = |term| is_leaf(term) && graph.known(term).is_none();
        let conditions = claim.relevant_conditions(graph, &is_variable);
        let roots = candidates.iter().copied().chain([part]).chain(claim.mask);
        let valid = self.sample(graph, prover, roots, &conditions);
        let (mut pieces, mut at) = (Args::new(), 0);
        while at < width {
            let mask = claim.mask.map_or(valid, |mask| self.sampler.window(mask, at));
            let cared: Column = std::array::from_fn(|sample| mask[sample] & valid[sample]);
            let mut found = None;
            for candidate in self.matches(graph, &candidates, &self.sampler.window(part, at), &cared, width - at) {
                let (left, right) = (
                    graph.slice(part, at, candidate.width),
                    graph.slice(candidate.term, candidate.low, candidate.width),
                );
                let mask = claim.mask.map(|mask| graph.slice(mask, at, candidate.width));
                if prover.prove(graph, Lemma { conditions: conditions.clone(), left, right, mask })? {
                    found = Some(right);
                    break;
                }
            }
            let piece = found.unwrap_or_else(|| graph.slice(part, at, (16 - at % 16).min(width - at)));
            at += graph[piece].width;
            pieces.push(piece);
        }
        Ok(graph.concat(&pieces))
    }
}

/// The term whose bits `part` is made of.
fn atom(graph: &Graph, mut part: Term) -> Term {
    while matches!(graph.prim(part), Some(Prim::Extract { .. } | Prim::Repeat(_))) {
        part = graph[part].args[0];
    }
    part
}
