//! Makes the input of a counterexample small.

use mirtv_semantics::{Bits, Variable};

use crate::bits::cleared;
use crate::terms::graph::{Graph, Head, Term};
use crate::terms::point::Point;

/// How many terms may be evaluated, over all tries.
const MOST_WORK: usize = 400_000;

/// Clears bits while `root` stays true, so that the example is easy to read.
pub(super) fn shrink(point: &mut Point, graph: &Graph, root: Term) {
    let cone = graph.full_cone([root]);
    let mut tries = MOST_WORK / cone.len();
    for term in point.values.keys().copied().collect::<Vec<_>>() {
        let width = graph[term].width;
        let is_shown = !matches!(graph[term].head, Head::Variable(Variable::Arbitrary(_)));
        let spans = std::iter::successors(Some(width), |&span| (span > 1 && is_shown).then(|| span.div_ceil(4)));
        let fields =
            spans.flat_map(|span| (0..width).step_by(span as usize).rev().map(move |low| (low, span.min(width - low))));
        // First the value 1, and then zeros in ever smaller fields, from the top down.
        let candidates = [None].into_iter().chain(fields.map(Some));
        for field in candidates {
            let old = point.values[&term].clone();
            let new = match field {
                None if old.is_zero() => break,
                None => Bits::new(width, 1),
                Some((low, span)) => cleared(&old, low, span),
            };
            if new != old && tries > 0 {
                tries -= 1;
                point.values.insert(term, new);
                if !point.satisfies(graph, &cone) {
                    point.values.insert(term, old);
                }
            }
        }
    }
}
