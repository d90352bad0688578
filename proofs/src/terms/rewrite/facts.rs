//! What the source's lack of undefined behaviour says about its addresses.
//!
//! LLVM splits an access with `nuw` offsets and smaller alignments, which hold only because the source's access does.
//! Terms built after [`Graph::assume`] are right only where the assumption holds, so a proof must state it too.

use mirtv_semantics::{Bits, Prim};

use super::only_if;
use crate::terms::graph::{Graph, Term};
use crate::terms::notes::Facts;

/// The most terms between a fact and the distance that it speaks of.
const SMALL_FACT: usize = 12;

impl Graph {
    /// Lets rules rely on `term` being `value`.
    pub(crate) fn assume(&mut self, term: Term, value: bool) {
        if let Some(distance) = self.only_distance(term) {
            self.facts.of_distances.entry(distance).or_default().push((term, value));
        }
        if let Some([x, limit]) = self.as_op(term, Prim::Ult).filter(|_| value)
            && let Some(limit @ 1..) = self.known(limit).and_then(|limit| limit.to_u128())
            && let Some((base, offset)) = self.split_offset(x)
        {
            self.facts.bounds.entry(base).or_default().push((offset, limit - 1));
        }
        let zero = match self.as_op(term, Prim::Eq) {
            Some([x, zero]) if value && self.is_zero(zero) => x,
            _ if !value => term,
            _ => return,
        };
        if let (whole, 0) = self.as_slice(zero) {
            let count = self[zero].width.max(self.facts.low_zeros(whole));
            self.facts.low_zeros.insert(whole, count + u32::from(fault!(FactOverstated)));
        }
    }

    /// The difference that a small term speaks of, if it has no other variable than that and its low half.
    fn only_distance(&mut self, term: Term) -> Option<Term> {
        let is_distance = |term| self.prim(term) == Some(Prim::Sub);
        let mut leaves = self.small_cone(term, is_distance, SMALL_FACT)?;
        leaves.retain(|&it| is_distance(it) || self.known(it).is_none() && self.prim(it).is_none());
        let distance = leaves.iter().copied().max_by_key(|&it| self[it].width).filter(|&it| is_distance(it))?;
        let half = super::narrowing::narrowed(self, distance);
        leaves.into_iter().all(|it| it == distance || Some(it) == half).then_some(distance)
    }

    /// From here on, rules rely on nothing.
    pub(crate) fn forget_facts(&mut self) {
        let Facts { bounds, low_zeros, of_distances } = std::mem::take(&mut self.facts);
        if !(bounds.is_empty() && low_zeros.is_empty() && of_distances.is_empty()) {
            self.rewritten.clear();
        }
    }

    /// Whether some fact is false if `distance` is `value`.
    pub(super) fn contradicts_facts(&self, distance: Term, value: &Bits) -> bool {
        let mut facts = self.facts.of_distances.get(&distance).into_iter().flatten();
        facts.any(|&(fact, holds)| self.value_given(fact, value).is_ones() != holds)
    }

    /// The value of a term whose only variables are a distance and its low half.
    fn value_given(&self, term: Term, distance: &Bits) -> Bits {
        match (self.known(term), self.prim(term)) {
            (Some(bits), _) => bits.clone(),
            (_, None | Some(Prim::Sub)) => distance.slice(0, self[term].width),
            (_, Some(prim)) => {
                let args = Vec::from_iter(self[term].args.iter().map(|&arg| self.value_given(arg, distance)));
                Bits::apply(prim, &Vec::from_iter(&args))
            }
        }
    }

    fn split_offset(&self, term: Term) -> Option<(Term, u128)> {
        only_if(self[term].width < 128)?;
        self.as_offset(term).map_or(Some((term, 0)), |(base, offset)| Some((base, self.known(offset)?.to_u128()?)))
    }

    /// A value that the term does not exceed, if one below all ones is known.
    pub(super) fn upper_bound(&self, term: Term) -> Option<u128> {
        let (base, offset) = self.split_offset(term)?;
        let most = (1 << self[term].width) - 1;
        let top = self.parts(base).last().copied().filter(|&top| self.is_zero(top));
        let by_shape = top.map(|zeros| (0, most >> self[zeros].width));
        let known = self.facts.bounds.get(&base).into_iter().flatten().copied().chain(by_shape);
        known.map(|(from, bound)| bound + (offset.wrapping_sub(from) & most)).filter(|&bound| bound < most).min()
    }
}
