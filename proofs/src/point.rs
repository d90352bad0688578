//! One input: a value for each variable and each byte that a term reads.

use std::collections::BTreeMap;

use mirtv_semantics::{Bits, Inputs, Prim, Variable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::graph::{Graph, Head, Term};

/// What is not listed is zero. Of two bytes at one address, the first that is evaluated counts.
#[derive(Clone, Default)]
pub(crate) struct Point {
    pub values: BTreeMap<Term, Bits>,
}

type Memory = BTreeMap<(u32, u128), u8>;

impl Point {
    /// The value of the last term of `cone`, and the bytes that were read.
    fn evaluate(&self, graph: &Graph, cone: &[Term]) -> (Bits, Memory) {
        let (mut values, mut memory) = (FxHashMap::<Term, Bits>::default(), Memory::new());
        for &term in cone {
            let node = &graph[term];
            let own = || self.values.get(&term).cloned().unwrap_or_else(|| Bits::new(node.width, 0));
            let value = match &node.head {
                Head::Constant(bits) => bits.clone(),
                Head::Variable(_) => own(),
                Head::Byte(space) => {
                    let place = (*space, address(&values[&node.args[0]]));
                    Bits::new(8, (*memory.entry(place).or_insert_with(|| own().to_u128().unwrap_or(0) as u8)).into())
                }
                Head::Prim(prim) => {
                    Bits::apply(*prim, &node.args.iter().map(|arg| &values[arg]).collect::<SmallVec<[_; 4]>>())
                }
            };
            values.insert(term, value);
        }
        (cone.last().and_then(|root| values.remove(root)).unwrap_or(Bits::new(1, 0)), memory)
    }

    /// The input for the interpreter that this point stands for in `root`.
    pub(crate) fn inputs(&self, graph: &Graph, root: Term) -> Inputs {
        let named = self.values.iter().filter_map(|(&term, bits)| match &graph[term].head {
            Head::Variable(Variable::Input(name)) => Some((name.clone(), bits.clone())),
            _ => None,
        });
        Inputs { variables: named.collect(), memory: self.evaluate(graph, &graph.cone([root], |_| false)).1 }
    }

    /// `term` at this point, with only the source's choices left open. `root` is the term that the point satisfies.
    pub(crate) fn fix(&self, graph: &mut Graph, term: Term, root: Term) -> Term {
        let memory = self.inputs(graph, root).memory;
        let value = |graph: &mut Graph, leaf: Term| match graph[leaf].head {
            Head::Variable(Variable::Choice { .. }) => None,
            Head::Byte(space) => {
                let place = (space, address(graph.known(graph[leaf].args[0])?));
                Some(graph.number(8, memory.get(&place).copied().unwrap_or(0).into()))
            }
            _ => Some(graph.constant(self.values.get(&leaf).cloned().unwrap_or(Bits::new(graph[leaf].width, 0)))),
        };
        graph.substitute(term, |_| false, value)
    }

    /// Clears bits while `root` stays true, so that the example is easy to read.
    pub(crate) fn shrink(&mut self, graph: &Graph, root: Term) {
        let cone = graph.cone([root], |_| false);
        let mut tries = 400_000 / cone.len();
        for term in self.values.keys().copied().collect::<Vec<_>>() {
            let width = graph[term].width;
            let is_shown = !matches!(graph[term].head, Head::Variable(Variable::Arbitrary(_)));
            let spans = std::iter::successors(Some(width), |&span| (span > 1 && is_shown).then(|| span.div_ceil(4)));
            let fields = spans
                .flat_map(|span| (0..width).step_by(span as usize).rev().map(move |low| (low, span.min(width - low))));
            let candidates = [None].into_iter().chain(fields.map(Some));
            for field in candidates {
                let old = self.values[&term].clone();
                let new = match field {
                    None if old.is_zero() => break,
                    None => Bits::new(width, 1),
                    Some((low, span)) => cleared(&old, low, span),
                };
                if new != old && tries > 0 {
                    tries -= 1;
                    self.values.insert(term, new);
                    if self.evaluate(graph, &cone).0.is_zero() {
                        self.values.insert(term, old);
                    }
                }
            }
        }
    }
}

/// `bits` with `count` zeros from bit `low` up.
pub(crate) fn cleared(bits: &Bits, low: u32, count: u32) -> Bits {
    let width = bits.width();
    let field = Bits::apply(Prim::Shl, &[&Bits::ones(count).slice(0, width), &Bits::new(width, low.into())]);
    Bits::apply(Prim::And, &[bits, &Bits::apply(Prim::Not, &[&field])])
}

fn address(bits: &Bits) -> u128 {
    bits.slice(0, 128).to_u128().unwrap_or(0)
}
