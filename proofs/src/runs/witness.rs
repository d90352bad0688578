//! An input in the interpreter's terms, with the values that the target's undef and poison take.

use mirtv_semantics::{Bits, Inputs, Variable};
use rustc_hash::FxHashMap;

use crate::terms::graph::{Graph, Head, Term};
use crate::terms::point::Point;

/// The target's arbitrary values, by key and width.
pub(crate) type Arbitrary<'a> = dyn Fn(u64, u32) -> Bits + 'a;

/// All that the interpreter needs to repeat a failure.
pub(crate) struct Witness {
    pub inputs: Inputs,
    /// The target's arbitrary values that matter, by key and width.
    pub values: FxHashMap<(u64, u32), Bits>,
    /// The others.
    pub others: Box<Arbitrary<'static>>,
    /// The most edges that close a cycle.
    pub rounds: u32,
    /// Whether two lanes run as a wave.
    pub in_wave: bool,
}

impl Witness {
    /// `root` is true at `point`.
    pub(crate) fn at(point: &Point, graph: &Graph, root: Term, rounds: u32) -> Witness {
        let mut values = FxHashMap::default();
        for (&term, bits) in &point.values {
            if let Head::Variable(Variable::Arbitrary(key)) = graph[term].head {
                values.insert((key, bits.width()), bits.clone());
            }
        }
        let others = Box::new(|_, width| Bits::new(width, 0));
        Witness { inputs: point.inputs(graph, root), values, others, rounds, in_wave: false }
    }

    pub(crate) fn arbitrary(&self, key: u64, width: u32) -> Bits {
        self.values.get(&(key, width)).cloned().unwrap_or_else(|| (self.others)(key, width))
    }
}
