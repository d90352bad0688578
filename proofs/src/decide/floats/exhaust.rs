//! Tries each value of the few bits that all operations on floats depend on, as those of one half.
//!
//! Nothing is assumed of any other input or of an uninterpreted function. A value that depends on one is unknown, unless
//! the other operands decide it. The values of the bits at which the root stays unknown are left to the solver.

use std::collections::BTreeMap;
use std::ops::Range;

use mirtv_semantics::{Bits, Prim};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bits::mask;
use crate::budget::Budget;
use crate::terms::graph::{Args, Graph, Term};
use crate::terms::point::Point;

const MOST_BITS: u32 = 16;
/// With more runs of open values than this, the solver has gained nothing.
const MOST_RUNS: usize = 64;

pub(super) enum Exhausted {
    Never,
    At(Point),
    /// A copy of the graph, and a root in it that is also false wherever the first is now known to be.
    Narrowed(Box<Graph>, Term),
}

/// Bits of a variable or a call, and where they lie in the number that is counted up.
struct Field {
    leaf: Term,
    bits: Range<u32>,
    start: u32,
}

/// `None` if the floats depend on too much, or little is gained.
pub(super) fn exhaust(graph: &Graph, root: Term, budget: Budget) -> Option<Exhausted> {
    let cone = graph.cone([root], |term| graph.prim(term).is_none());
    let fields = fields(graph, &cone)?;
    let count: u32 = fields.iter().map(|field| field.bits.len() as u32).sum();
    let mut evaluator = Evaluator::new(graph, &cone, &fields)?;
    let mut open = Vec::<Range<u128>>::new();
    for case in 0..1 << count {
        if case % 256 == 0 && budget.is_spent() || open.len() > MOST_RUNS {
            return None;
        }
        match (evaluator.root(case), open.last_mut()) {
            (Some(0), _) => {}
            (Some(_), _) => return Some(Exhausted::At(point(graph, &fields, case))),
            (None, Some(run)) if run.end == case => run.end += 1,
            (None, _) => open.push(case..case + 1),
        }
    }
    if open.is_empty() || fault!(OpenCasesHold) {
        return Some(Exhausted::Never);
    }
    let mut graph = Box::new(graph.clone());
    let parts: Args = fields.iter().map(|it| graph.slice(it.leaf, it.bits.start, it.bits.len() as u32)).collect();
    let case = graph.concat(&parts);
    let is_in = |run: Range<u128>| {
        let [first, last] = [run.start, run.end - 1].map(|bound| graph.number(count, bound));
        let ways_out = [graph.apply(Prim::Ult, &[case, first]), graph.apply(Prim::Ult, &[last, case])];
        let is_out = graph.any(ways_out);
        graph.not(is_out)
    };
    let runs: Vec<Term> = open.into_iter().map(is_in).collect();
    let is_open = graph.any(runs);
    let root = graph.and(root, is_open);
    Some(Exhausted::Narrowed(graph, root))
}

/// The bits of leaves that interpreted operations on floats depend on, if there are some, and few.
fn fields(graph: &Graph, cone: &[Term]) -> Option<Vec<Field>> {
    let is_of_leaf = |term: Term| graph.is_input(graph.as_slice(term).0);
    let is_interpreted = |&term: &Term| matches!(graph.prim(term), Some(Prim::Float(prim)) if !prim.is_uninterpreted());
    let is_end = |term: Term| is_of_leaf(term) || is_unknown(graph, term);
    let mut spans = BTreeMap::<Term, Range<u32>>::new();
    for term in graph.cone(cone.iter().copied().filter(is_interpreted), is_end) {
        let (leaf, low) = graph.as_slice(term);
        let width = graph[term].width;
        if is_of_leaf(term) && !is_unknown(graph, leaf) {
            let span = spans.entry(leaf).or_insert(low..low);
            *span = span.start.min(low)..span.end.max(low + width);
        }
    }
    let mut fields = Vec::new();
    let mut start = 0;
    for (leaf, bits) in spans {
        fields.push(Field { leaf, bits: bits.clone(), start });
        start += bits.len() as u32;
    }
    (1..=MOST_BITS).contains(&start).then_some(fields)
}

/// An uninterpreted operation, or the NaN that the source picks.
fn is_unknown(graph: &Graph, term: Term) -> bool {
    matches!(graph.prim(term), Some(Prim::Float(prim)) if prim.is_uninterpreted()) || graph.is_made_nan(term)
}

fn point(graph: &Graph, fields: &[Field], case: u128) -> Point {
    let value = |field: &Field| (case >> field.start & mask(field.bits.len() as u32)) << field.bits.start;
    Point { values: fields.iter().map(|it| (it.leaf, Bits::new(graph[it.leaf].width, value(it)))).collect() }
}

enum Step {
    Constant(Option<u128>),
    /// The counted number, from this bit up.
    Case(u32),
    /// Each argument is its place among the steps, and its width.
    Operation(Prim, Vec<(usize, u32)>),
}

struct Evaluator {
    /// Arguments come first, and the root last. Each has its width.
    steps: Vec<(Step, u32)>,
    values: Vec<Option<u128>>,
}

impl Evaluator {
    /// `None` if a term has more than 128 bits.
    fn new(graph: &Graph, cone: &[Term], fields: &[Field]) -> Option<Evaluator> {
        let mut places = FxHashMap::default();
        let mut steps = Vec::new();
        let leaves: FxHashSet<Term> = fields.iter().map(|field| field.leaf).collect();
        for &term in cone {
            let (whole, low) = graph.as_slice(term);
            let width = graph[term].width;
            if width > 128 {
                return None;
            }
            let holds_it = |it: &&Field| it.leaf == whole && it.bits.start <= low && low + width <= it.bits.end;
            let step = match (fields.iter().find(holds_it), graph.prim(term)) {
                (Some(field), _) => Step::Case(field.start + low - field.bits.start),
                (None, Some(prim)) if !is_unknown(graph, term) && !leaves.contains(&whole) => {
                    Step::Operation(prim, graph[term].args.iter().map(|&it| (places[&it], graph[it].width)).collect())
                }
                _ => Step::Constant(graph.known(term).and_then(Bits::to_u128)),
            };
            places.insert(term, steps.len());
            steps.push((step, width));
        }
        Some(Evaluator { steps, values: Vec::new() })
    }

    /// `None` if it rests on something unknown.
    fn root(&mut self, case: u128) -> Option<u128> {
        self.values.clear();
        for (step, width) in &self.steps {
            let value = match step {
                Step::Constant(value) => *value,
                Step::Case(start) => Some(case >> start),
                Step::Operation(prim, args) => operate(*prim, args, &self.values, mask(*width)),
            };
            self.values.push(value.map(|value| value & mask(*width)));
        }
        *self.values.last()?
    }
}

fn operate(prim: Prim, args: &[(usize, u32)], values: &[Option<u128>], ones: u128) -> Option<u128> {
    let arg = |index: usize| values[args[index].0];
    let has = |value: u128| (0..args.len()).any(|index| arg(index) == Some(value));
    match prim {
        Prim::And if has(0) => Some(0),
        Prim::Or if has(ones) => Some(ones),
        Prim::Ite => arg(if arg(0)? == 1 { 1 } else { 2 }),
        _ => (0..args.len())
            .all(|index| arg(index).is_some())
            .then(|| prim.native(args.len(), |index| (arg(index).unwrap_or(0), args[index].1))),
    }
}
