//! One input: a value for each variable and each call of an uninterpreted function in a term.

use std::collections::BTreeMap;

use mirtv_semantics::{Bits, Inputs, Symbol, Variable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::bits::word_at;
use crate::terms::graph::{Graph, Head, Term};

/// What is not listed is zero. Of two calls with one argument, the first that is evaluated counts.
#[derive(Clone, Default)]
pub(crate) struct Point {
    pub values: BTreeMap<Term, Bits>,
}

type Calls = BTreeMap<(Symbol, u128), Bits>;

impl Point {
    /// Whether the last term of `cone`, which has one bit, is true here.
    pub(crate) fn satisfies(&self, graph: &Graph, cone: &[Term]) -> bool {
        let (value, _) = self.evaluate(graph, cone);
        value.is_ones()
    }

    /// The value of the last term of `cone`, and those of the calls.
    pub(crate) fn evaluate(&self, graph: &Graph, cone: &[Term]) -> (Bits, Calls) {
        let mut values = FxHashMap::<Term, Bits>::default();
        let mut calls = Calls::new();
        for &term in cone {
            let node = &graph[term];
            let own = || self.values.get(&term).cloned().unwrap_or_else(|| Bits::new(node.width, 0));
            let value = match &node.head {
                Head::Constant(bits) => bits.clone(),
                Head::Variable(_) => own(),
                Head::Call(symbol) => {
                    calls.entry((*symbol, word_at(&values[&node.args[0]], 0))).or_insert_with(own).clone()
                }
                Head::Prim(prim) => {
                    Bits::apply(*prim, &node.args.iter().map(|arg| &values[arg]).collect::<SmallVec<[_; 4]>>())
                }
            };
            values.insert(term, value);
        }
        (cone.last().and_then(|root| values.remove(root)).unwrap_or(Bits::new(1, 0)), calls)
    }

    /// The input for the interpreter that this point stands for in `root`.
    pub(crate) fn inputs(&self, graph: &Graph, root: Term) -> Inputs {
        let named = self.values.iter().filter_map(|(&term, bits)| match &graph[term].head {
            Head::Variable(Variable::Input(name)) => Some((name.clone(), bits.clone())),
            _ => None,
        });
        let mut inputs = Inputs { variables: named.collect(), ..Inputs::default() };
        for ((symbol, argument), value) in self.calls(graph, root) {
            inputs.set_call(symbol, argument, value);
        }
        inputs
    }

    fn calls(&self, graph: &Graph, root: Term) -> Calls {
        self.evaluate(graph, &graph.full_cone([root])).1
    }

    /// `term` at this point, with only the source's choices left open. `root` is the term that the point satisfies.
    pub(crate) fn fix(&self, graph: &mut Graph, term: Term, root: Term) -> Term {
        let calls = self.calls(graph, root);
        let value = |graph: &mut Graph, leaf: Term| match graph[leaf].head {
            Head::Variable(Variable::Choice { .. }) => None,
            Head::Call(symbol) => {
                let value = calls.get(&(symbol, word_at(graph.known(graph[leaf].args[0])?, 0)));
                Some(graph.constant(value.cloned().unwrap_or(Bits::new(symbol.width(), 0))))
            }
            _ => Some(graph.constant(self.values.get(&leaf).cloned().unwrap_or(Bits::new(graph[leaf].width, 0)))),
        };
        graph.substitute(term, |_| false, value)
    }
}
