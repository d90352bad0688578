//! Terms: a graph of bit-vector operations in which equal nodes are one node.

use std::collections::{BTreeSet, BinaryHeap};
use std::ops::Index;

use mirtv_semantics::{Bits, Prim, Symbol, Variable};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub(crate) use super::node::{Args, Head, Node, Term};
use super::notes::{Facts, Floats};

/// A walk starts with room for so many terms.
const USUAL_CONE: usize = 48;

#[derive(Clone, Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    leaves: FxHashMap<(Head, u32, Option<Term>), Term>,
    operations: FxHashMap<(Prim, Args), Term>,
    /// What [`Graph::apply`] has returned, where a rule fired.
    pub rewritten: FxHashMap<(Prim, Args), Term>,
    /// Off, only constants are folded.
    pub rewrites: bool,
    /// The width of the arithmetic that a legalizer may have doubled, if rules are to undo that.
    pub narrow_width: Option<u32>,
    /// Whether a signed division by a power of two is spelled with a shift, as the combiners do.
    pub spells_divisions: bool,
    pub facts: Facts,
    pub floats: Floats,
    /// A measure of the time that has gone into building terms.
    pub work: usize,
    /// How many rules are under way.
    pub depth: u32,
    /// Each rule that fired, with the term before and after.
    #[cfg(test)]
    pub fired: Vec<(&'static str, Term, Term)>,
}

impl Index<Term> for Graph {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.index()]
    }
}

impl Graph {
    pub(crate) fn new(rewrites: bool) -> Graph {
        Graph { rewrites, ..Graph::default() }
    }

    /// Makes room for so many terms, of the usual kinds.
    pub(super) fn reserve(&mut self, terms: usize) {
        self.nodes.reserve(terms);
        self.leaves.reserve(terms / 4);
        self.operations.reserve(terms);
        self.rewritten.reserve(terms);
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = Term> + use<> {
        (0..self.nodes.len() as u32).map(Term)
    }

    fn leaf(&mut self, head: Head, width: u32, arg: Option<Term>) -> Term {
        let nodes = &mut self.nodes;
        *self.leaves.entry((head, width, arg)).or_insert_with_key(|(head, ..)| {
            let has_choice = matches!(head, Head::Variable(Variable::Choice { .. }))
                || arg.is_some_and(|arg| nodes[arg.index()].has_choice);
            nodes.push(Node { head: head.clone(), args: arg.into_iter().collect(), width, has_choice });
            Term(nodes.len() as u32 - 1)
        })
    }

    pub(crate) fn constant(&mut self, bits: Bits) -> Term {
        let width = bits.width();
        self.leaf(Head::Constant(bits), width, None)
    }

    pub(crate) fn number(&mut self, width: u32, value: u128) -> Term {
        self.constant(Bits::new(width, value))
    }

    pub(crate) fn variable(&mut self, variable: Variable, width: u32) -> Term {
        self.leaf(Head::Variable(variable), width, None)
    }

    pub(crate) fn call(&mut self, symbol: Symbol, argument: Term) -> Term {
        self.leaf(Head::Call(symbol), symbol.width(), Some(argument))
    }

    /// The operation as it is given, with no rewriting.
    pub(crate) fn operation(&mut self, prim: Prim, args: &[Term]) -> Term {
        if let Prim::Float(prim) = prim {
            self.floats.meet(prim.from);
            self.floats.meet(prim.to);
        }
        let nodes = &mut self.nodes;
        *self.operations.entry((prim, args.into())).or_insert_with(|| {
            let width = prim.width(args.iter().map(|arg| nodes[arg.index()].width));
            let has_choice = args.iter().any(|arg| nodes[arg.index()].has_choice);
            nodes.push(Node { head: Head::Prim(prim), args: args.into(), width, has_choice });
            Term(nodes.len() as u32 - 1)
        })
    }

    /// The term's value, if it is a constant.
    pub(crate) fn known(&self, term: Term) -> Option<&Bits> {
        match &self[term].head {
            Head::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub(crate) fn is_zero(&self, term: Term) -> bool {
        self.known(term).is_some_and(Bits::is_zero)
    }

    pub(crate) fn is_ones(&self, term: Term) -> bool {
        self.known(term).is_some_and(Bits::is_ones)
    }

    pub(crate) fn prim(&self, term: Term) -> Option<Prim> {
        match self[term].head {
            Head::Prim(prim) => Some(prim),
            _ => None,
        }
    }

    /// Whether an input gives the term its value: it is a variable, or a call of an uninterpreted function.
    pub(crate) fn is_input(&self, term: Term) -> bool {
        matches!(self[term].head, Head::Variable(_) | Head::Call(_))
    }

    pub(crate) fn is_float(&self, term: Term) -> bool {
        matches!(self.prim(term), Some(Prim::Float(_)))
    }

    pub(crate) fn is_quotient(&self, term: Term) -> bool {
        matches!(self.prim(term), Some(Prim::UDiv | Prim::SDiv))
    }

    /// The arguments, if the term is this operation.
    pub(crate) fn as_op<const N: usize>(&self, term: Term, prim: Prim) -> Option<[Term; N]> {
        (self.prim(term) == Some(prim)).then(|| self[term].args[..].try_into().ok())?
    }

    /// The term that this is a slice of, and from which bit: itself from 0, if it is no slice.
    pub(crate) fn as_slice(&self, term: Term) -> (Term, u32) {
        match self.prim(term) {
            Some(Prim::Extract { low, .. }) => (self[term].args[0], low),
            _ => (term, 0),
        }
    }

    /// The term whose bits `part` is made of: itself, unless it is a slice or a run.
    pub(crate) fn atom(&self, mut part: Term) -> Term {
        while matches!(self.prim(part), Some(Prim::Extract { .. } | Prim::Repeat(_))) {
            part = self[part].args[0];
        }
        part
    }

    /// Whether the term is one of the target's arbitrary values, or a slice of one.
    pub(crate) fn is_arbitrary(&self, term: Term) -> bool {
        matches!(self[self.as_slice(term).0].head, Head::Variable(Variable::Arbitrary(_)))
    }

    /// What the term is unless it is poison, if it is the target's "an arbitrary value if poison, else this".
    pub(crate) fn unless_poison(&self, term: Term) -> Option<Term> {
        let [_, a, b] = self.as_op(term, Prim::Ite)?;
        if self.is_arbitrary(a) { Some(b) } else { self.is_arbitrary(b).then_some(a) }
    }

    /// The parts of a concatenation, or the term itself.
    pub(crate) fn parts(&self, term: Term) -> Args {
        if self.prim(term) == Some(Prim::Concat) { self[term].args.clone() } else { [term][..].into() }
    }

    /// Where each of the term's parts ends, the lowest first.
    pub(crate) fn ends_of_parts(&self, term: Term) -> impl Iterator<Item = u32> {
        self.parts(term).into_iter().scan(0, |end, part| {
            *end += self[part].width;
            Some(*end)
        })
    }

    /// The width of the term's top part, if that is zero.
    pub(crate) fn high_zeros(&self, term: Term) -> u32 {
        self.parts(term).last().filter(|&&top| self.is_zero(top)).map_or(0, |&top| self[top].width)
    }

    /// All that `roots` depend on, themselves included, arguments first.
    pub(crate) fn full_cone(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        self.cone(roots, |_| false)
    }

    /// The same without what lies below a term for which `stop` holds.
    pub(crate) fn cone(&self, roots: impl IntoIterator<Item = Term>, stop: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::with_capacity_and_hasher(USUAL_CONE, FxBuildHasher);
        let (mut cone, mut stack) = (Vec::with_capacity(USUAL_CONE), Vec::with_capacity(USUAL_CONE));
        stack.extend(roots.into_iter().map(|root| (root, false)));
        while let Some((term, is_ready)) = stack.pop() {
            if is_ready {
                cone.push(term);
            } else if seen.insert(term) {
                stack.push((term, true));
                if !stop(term) {
                    stack.extend(self[term].args.iter().filter(|arg| !seen.contains(*arg)).map(|&arg| (arg, false)));
                }
            }
        }
        cone
    }

    /// The cone of `root`, unless more than `most` terms are between it and those at which it stops.
    pub(crate) fn small_cone(&self, root: Term, stop: impl Fn(Term) -> bool, most: usize) -> Option<Vec<Term>> {
        let size = std::cell::Cell::new(0);
        let cone = self.cone([root], |term| stop(term) || size.replace(size.get() + 1) > most);
        (size.get() <= most).then_some(cone)
    }

    /// Splits "`term` is `value`" into simple claims of that form, the latest terms first, and stops at `limit`.
    pub(crate) fn conjuncts(&self, term: Term, value: bool, limit: usize) -> Vec<(Term, bool)> {
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        let mut waiting = BinaryHeap::from([(term, value)]);
        while let Some((term, value)) = waiting.pop().filter(|_| found.len() < limit) {
            match (self.prim(term), value) {
                _ if !seen.insert((term, value)) || self.known(term).is_some_and(|bit| bit.is_ones() == value) => {}
                (Some(Prim::Not), _) => waiting.push((self[term].args[0], !value)),
                (Some(Prim::And), true) | (Some(Prim::Or), false) => {
                    waiting.extend(self[term].args.iter().map(|&arg| (arg, value)))
                }
                _ => found.push((term, value)),
            }
        }
        found
    }
}

/// The widths of the parts of a word that end at these bits, in any order.
pub(crate) fn widths_between(ends: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let ends: BTreeSet<u32> = ends.into_iter().collect();
    let starts = [0].iter().chain(&ends);
    ends.iter().zip(starts).map(|(end, start)| end - start).collect()
}
