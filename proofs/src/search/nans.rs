//! Picks the NaNs of the source's operations.
//!
//! A result takes the NaN that the target has in its place. That is allowed only if an operand has its payload, so the
//! operations that lead to the result must hand that payload on.

use mirtv_ir::FloatFormat;
use mirtv_semantics::Prim;

use crate::terms::graph::{Graph, Term};

/// The result of an operation on floats: "this NaN if it is one and allowed, else the number".
#[derive(Clone, Copy)]
pub(super) struct FloatResult {
    pub whole: Term,
    pub nan: Term,
    pub number: Term,
    pub format: FloatFormat,
}

impl FloatResult {
    pub(super) fn of(graph: &Graph, whole: Term) -> Option<FloatResult> {
        let [_, nan, number] = graph.as_op(whole, Prim::Ite)?;
        Some(FloatResult { whole, nan, number, format: graph.format_of_made_nan(nan)? })
    }

    /// The result that `term` is, or may be.
    pub(super) fn within(graph: &Graph, term: Term) -> Option<FloatResult> {
        let inner = |term| graph.as_op(term, Prim::Ite).map(|[_, _, otherwise]| otherwise);
        std::iter::successors(Some(term), |&term| inner(term)).find_map(|term| FloatResult::of(graph, term))
    }

    /// The terms that a lemma may take for free variables and still know that the result is the number, or both are NaNs.
    pub(super) fn free_terms(self, graph: &Graph) -> Vec<Term> {
        let conditions = graph[graph[self.whole].args[0]].args.iter().copied();
        let of_payload = conditions.filter(|&term| graph.prim(term) == Some(Prim::Or));
        let parts = graph.parts(self.number).into_iter().filter(|&part| graph.atom(part) == part);
        of_payload.chain(parts).chain([self.nan]).filter(|&term| graph.prim(term).is_some()).collect()
    }

    /// For each choice of a NaN that leads to this result, a pick by which the result can be `wanted`.
    pub(super) fn inner_picks(self, graph: &mut Graph, wanted: Term) -> Vec<(Term, Term)> {
        let results = |cone: Vec<Term>| Vec::from_iter(cone.into_iter().filter_map(|it| FloatResult::of(graph, it)));
        let ours = results(graph.cone([self.whole], |term| !graph[term].has_choice));
        let theirs = results(graph.full_cone([wanted]));
        let pick = |inner: FloatResult| {
            let alike = || theirs.iter().rev().filter(|it| it.format == inner.format);
            let twin = alike().find(|it| it.number == inner.number);
            // A narrower result has lost some of the payload.
            let twin = twin.or_else(|| alike().next().filter(|_| inner.format.bits() > self.format.bits()));
            (inner.nan, twin.map_or_else(|| converted(graph, wanted, self.format, inner.format), |it| it.whole))
        };
        ours.into_iter().map(pick).collect()
    }
}

/// A NaN with the sign of `nan` and the high bits of its fraction.
fn converted(graph: &mut Graph, nan: Term, from: FloatFormat, to: FloatFormat) -> Term {
    if from == to {
        return nan;
    }
    let kept = from.fraction_bits().min(to.fraction_bits());
    let (fraction, sign) = (graph.slice(nan, from.fraction_bits() - kept, kept), graph.slice(nan, from.bits() - 1, 1));
    let infinity = graph.number(to.bits(), to.infinity());
    let positive = graph.insert(infinity, to.fraction_bits() - kept, fraction);
    graph.insert(positive, to.bits() - 1, sign)
}
