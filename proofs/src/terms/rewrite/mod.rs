//! Rewriting to a normal form of bit slices.
//!
//! Merges, unmerges, masks and constant shifts all become concatenations of slices, so they cancel. Each rule has a
//! name, returns a term equal to the one asked for, and is proved with Z3 in `tests`.
//! Those on floats are too hard for that, and are tried on edge values.

mod arithmetic;
mod extension;
mod facts;
mod floats;
mod logic;
mod multiples;
mod narrowing;
mod slices;
#[cfg(test)]
mod tests;

use mirtv_semantics::{Bits, Prim};
use smallvec::SmallVec;

use crate::terms::graph::{Args, Graph, Term};

/// A name, and a function of the graph `g`, the operation and its arguments `x` that gives an equal term if it applies.
/// The arguments are in normal form, and not all constants. If their order is free, a constant comes last.
type Rule = (&'static str, fn(&mut Graph, Prim, &[Term]) -> Option<Term>);

/// The ends of the parts of a word, its top among them.
type Boundaries = SmallVec<[u32; 8]>;

/// Rules that call rules stop here, so that a long chain cannot overflow the stack.
const DEEPEST: u32 = 64;

fn rules(prim: Prim) -> &'static [Rule] {
    match prim {
        Prim::Extract { .. } => slices::EXTRACT,
        Prim::Concat => slices::CONCAT,
        Prim::Shl | Prim::LShr | Prim::AShr => slices::SHIFT,
        Prim::Not => logic::NOT,
        Prim::And | Prim::Or | Prim::Xor => logic::BINARY,
        Prim::Ite => logic::ITE,
        Prim::Add | Prim::Sub => arithmetic::SUM,
        Prim::Mul | Prim::UDiv | Prim::URem | Prim::SDiv | Prim::SRem => arithmetic::PRODUCT,
        Prim::Eq => arithmetic::EQUAL,
        Prim::Ult | Prim::Slt => arithmetic::LESS,
        Prim::Repeat(_) => &[],
        Prim::Float(_) => floats::FLOAT,
    }
}

/// For a rule to end with `?` where it does not apply.
fn only_if(applies: bool) -> Option<()> {
    applies.then_some(())
}

/// Those of `count` arguments whose order does not matter.
pub(crate) fn commuting(prim: Prim, count: usize) -> std::ops::Range<usize> {
    match prim {
        Prim::And | Prim::Or | Prim::Xor | Prim::Add | Prim::Mul | Prim::Eq => 0..2,
        Prim::Float(prim) => prim.commuting(count),
        _ => 0..0,
    }
}

impl Graph {
    /// The operation, in normal form.
    pub(crate) fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        self.work += args.iter().map(|&arg| 1 + self[arg].args.len()).sum::<usize>();
        let values = args.iter().map(|&arg| self.known(arg)).collect::<Option<SmallVec<[&Bits; 4]>>>();
        if let Some(value) = values.map(|values| Bits::apply(prim, &values)) {
            return self.constant(value);
        }
        let mut args: Args = args.into();
        if !self.rewrites || self.depth > DEEPEST {
            return self.operation(prim, &args);
        }
        let unordered = commuting(prim, args.len());
        args[unordered].sort_by_key(|&arg| (self.known(arg).is_some(), arg));
        let key = (prim, args);
        if let Some(&known) = self.rewritten.get(&key) {
            return known;
        }
        self.depth += 1;
        let fired = rules(prim).iter().find_map(|(name, rule)| Some((name, rule(self, prim, &key.1)?)));
        self.depth -= 1;
        let Some((_name, result)) = fired else { return self.operation(prim, &key.1) };
        #[cfg(test)]
        {
            let before = self.operation(prim, &key.1);
            self.fired.push((_name, before, result));
        }
        self.rewritten.insert(key, result);
        result
    }

    /// The bit that every bit of the term equals.
    pub(crate) fn as_repeat(&mut self, term: Term) -> Option<Term> {
        match self.prim(term) {
            Some(Prim::Repeat(_)) => Some(self[term].args[0]),
            _ if self[term].width == 1 => Some(term),
            _ if self.is_zero(term) || self.is_ones(term) => Some(self.slice(term, 0, 1)),
            _ => None,
        }
    }

    /// Applies `each` to the slices of `terms` between the boundaries of those that are concatenations.
    fn by_parts(&mut self, terms: &[Term], each: impl FnMut(&mut Graph, &[Term]) -> Term) -> Option<Args> {
        self.by_boundaries(terms, self.boundaries(terms), each)
    }

    /// Where the parts of those that are concatenations end.
    fn boundaries(&self, terms: &[Term]) -> Boundaries {
        let mut boundaries = Boundaries::new();
        for &term in terms.iter().filter(|&&term| self.prim(term) == Some(Prim::Concat)) {
            boundaries.extend(self.ends_of_parts(term));
        }
        boundaries
    }

    /// `None` unless there is a boundary below the top.
    fn by_boundaries(
        &mut self,
        terms: &[Term],
        mut boundaries: Boundaries,
        mut each: impl FnMut(&mut Graph, &[Term]) -> Term,
    ) -> Option<Args> {
        boundaries.sort_unstable();
        boundaries.dedup();
        let mut low = 0;
        let piece = |&high: &u32| {
            let slices: Args = terms.iter().map(|&term| self.slice(term, low, high - low)).collect();
            low = high;
            each(self, &slices)
        };
        (boundaries.len() > 1).then(|| boundaries.iter().map(piece).collect())
    }

    /// The term as `base + offset`.
    pub(crate) fn as_offset(&self, term: Term) -> Option<(Term, Term)> {
        self.as_op(term, Prim::Add)
            .map(|[base, offset]| (base, offset))
            .filter(|&(_, offset)| self.known(offset).is_some())
    }

    /// `n`, if the term is the constant `2^n`.
    fn as_power_of_two(&self, term: Term) -> Option<u32> {
        self.known(term)
            .filter(|bits| bits.count_ones() == 1)
            .map(|bits| if bits.bit(0) { 0 } else { bits.run_length(0) })
    }
}
