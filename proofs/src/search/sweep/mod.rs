//! Pairs each value of the source with the target's terms for it, bottom-up, as hardware equivalence checkers do.
//!
//! The source is executed again. When it computes a value, samples find terms of the target that agree with it wherever
//! it is defined, a lemma proves that, and the source goes on with the target's terms. Bits under undef or poison mean
//! nothing, so this changes no behaviour. Each lemma is then one instruction's expansion, over operands that both share.

mod candidates;
mod settle;

use mirtv_semantics::{Bits, Prim};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::InternalError;
use crate::kernel::{Agreement, Guide, Prover, Slices};
use crate::search::choices::Picks;
use crate::search::sample::{Column, Sampler};
use crate::terms::graph::{Args, Graph, Term};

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
    picks: Picks,
    may_settle: bool,
}

impl Guide for Sweeper {
    fn replace(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        value: Agreement,
        rests_on_choices: bool,
    ) -> Result<Option<Agreement>, InternalError> {
        match rests_on_choices {
            _ if prover.solver.budget.is_spent() => Ok(None),
            true if self.may_settle => self.settle(graph, prover, value),
            true => Ok(None),
            false => self.pair(graph, prover, value).map(Some),
        }
    }
}

impl Sweeper {
    pub(crate) fn new(graph: &Graph, target: impl IntoIterator<Item = Term>, may_settle: bool) -> Sweeper {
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
        Sweeper { users, shielded, undefs, covered, tried, sampler: Sampler::new(), picks, may_settle }
    }

    /// Bits that agree with `value`, made of the target's terms as far as they can be found.
    fn pair(&mut self, graph: &mut Graph, prover: &mut Prover, value: Agreement) -> Result<Agreement, InternalError> {
        let value = self.pair_inner_products(graph, prover, value)?;
        self.pair_parts(graph, prover, value)
    }

    /// An overflow test hides a wide product inside one instruction. It is paired first, since only algebra can prove it.
    fn pair_inner_products(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        value: Agreement,
    ) -> Result<Agreement, InternalError> {
        let outer: Args = graph.parts(value.bits()).iter().map(|&part| atom(graph, part)).collect();
        let is_old = |term: Term| self.users.contains_key(&term) || self.tried.contains(&term);
        let mut cone = graph.cone([value.bits()], is_old);
        cone.retain(|&term| !is_old(term));
        value.by_inner_terms(graph, cone, |graph, term| {
            if graph.prim(term) != Some(Prim::Mul) || outer.contains(&term) {
                return Ok(None);
            }
            let product = Agreement::trivial(term, graph.constant(Bits::ones(graph[term].width)));
            self.pair_parts(graph, prover, product).map(Some)
        })
    }

    fn pair_parts(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        value: Agreement,
    ) -> Result<Agreement, InternalError> {
        let (is_all_defined, mut sought) = (graph.is_ones(value.defined()), FxHashSet::default());
        let result = value.by_parts(graph, |graph, part| {
            let atom = atom(graph, part.bits());
            let is_exact = is_all_defined && self.users.contains_key(&atom);
            if graph.prim(atom).is_none() || self.covered.contains_key(&atom) || self.tried.contains(&atom) || is_exact
            {
                return Ok(part);
            }
            sought.insert(atom);
            self.find(graph, prover, part)
        })?;
        for part in graph.parts(result.bits()) {
            self.cover(graph, prover, part);
            self.tried.extend(sought.get(&atom(graph, part)));
        }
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

    fn find(&mut self, graph: &mut Graph, prover: &Prover, value: Agreement) -> Result<Agreement, InternalError> {
        let (part, width) = (value.bits(), graph[value.bits()].width);
        if graph.is_zero(value.defined()) || !prover.solver.has_most_of_its_time() {
            return Ok(value);
        }
        let is_leaf = |graph: &Graph, term: Term| prover.shared.contains(&term) || graph.prim(term).is_none();
        let is_variable = |graph: &Graph, term: Term| is_leaf(graph, term) && graph.known(term).is_none();
        let Some(own) = graph.small_cone(part, |term| is_leaf(graph, term), WINDOW) else { return Ok(value) };
        let leaves: FxHashSet<Term> = own.into_iter().filter(|&term| is_variable(graph, term)).collect();
        let mut candidates = self.downstream(graph, prover, &leaves);
        // The target may have folded what the source has yet to.
        candidates.push(graph.number(32, 0));
        // Conditions about earlier values would leave few samples defined.
        let mut slices = Slices::new(graph, value, is_variable);
        let roots = candidates.iter().copied().chain([part]).chain(slices.mask());
        let valid = self.sample(graph, prover, roots, slices.conditions());
        'slices: while slices.done() < width {
            let at = slices.done();
            let mask = slices.mask().map_or(valid, |mask| self.sampler.window(mask, at));
            let cared: Column = std::array::from_fn(|sample| mask[sample] & valid[sample]);
            for found in self.matches(graph, &candidates, &self.sampler.window(part, at), &cared, width - at) {
                let candidate = graph.slice(found.term, found.low, found.width);
                if slices.try_take(graph, prover, candidate)? {
                    continue 'slices;
                }
            }
            if prover.solver.budget.is_spent() {
                break;
            }
            slices.keep(graph, (16 - at % 16).min(width - at));
        }
        Ok(slices.finish(graph))
    }
}

/// The term whose bits `part` is made of.
fn atom(graph: &Graph, mut part: Term) -> Term {
    while matches!(graph.prim(part), Some(Prim::Extract { .. } | Prim::Repeat(_))) {
        part = graph[part].args[0];
    }
    part
}
