//! From gates to decision diagrams, with the variables in an order that keeps those small.
//!
//! Bits that meet in a gate must be neighbours, so that a sum reads its operands' bits in turn. Walking each output
//! along its longest path first, and putting a new variable next to the last one met, gives that (Fujii, Ootomo and
//! Hori, "Interleaving based variable ordering methods", 1993).

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::diagram::{Diagrams, Effort};
use super::gates::Gates;
use super::literal::{ALWAYS, Bit, Edge, FALSE, NEVER};

/// A diagram's depth, which its operations recurse over.
const MOST_VARIABLES: usize = 6000;

/// What is known of a good order beyond what the gates show.
#[derive(Default)]
pub(super) struct Order {
    /// Sorted. The inputs of controls go above the data, as a diagram would else have to remember all of the data.
    pub on_top: Vec<Bit>,
    /// If there are any, the others go by these, the highest first.
    pub columns: FxHashMap<Bit, i64>,
}

pub(super) struct Circuit<'a> {
    pub diagrams: Diagrams<'a>,
    /// The gate with no operands at each level.
    pub variables: Vec<Bit>,
    gates: &'a Gates,
    /// By gate, once it has been built.
    edges: Vec<Option<Edge>>,
}

impl<'a> Circuit<'a> {
    /// For the gates that `outputs` depend on.
    pub(super) fn new(gates: &'a Gates, outputs: &[Bit], order: &Order, effort: &'a mut Effort) -> Option<Self> {
        effort.spend(gates.len() / 8)?;
        // A carry is cheapest to extend with the latest bit above it.
        let mut variables: Vec<Bit> = interleaved(gates, outputs).into_iter().rev().collect();
        let column = |bit: &Bit| order.columns.get(bit).map(Reverse);
        variables.sort_by_cached_key(|bit| (order.on_top.binary_search(bit).is_err(), column(bit)));
        let mut diagrams = Diagrams::new(effort);
        let mut edges = vec![None; gates.len()];
        edges[0] = Some(NEVER);
        for (bit, level) in variables.iter().zip(0..) {
            edges[bit.index()] = Some(diagrams.variable(level));
        }
        (variables.len() <= MOST_VARIABLES).then_some(Circuit { diagrams, variables, gates, edges })
    }

    /// The diagram of one of the outputs.
    pub(super) fn edge(&mut self, output: Bit) -> Option<Edge> {
        let mut stack = vec![output];
        while let Some(&bit) = stack.last() {
            let gate = self.gates.of(bit);
            if self.built(bit).is_some() {
                stack.pop();
            } else if let Some(open) = gate.operands().into_iter().find(|&bit| self.built(bit).is_none()) {
                stack.push(open);
            } else {
                let operands: SmallVec<[Edge; 3]> =
                    gate.operands().into_iter().filter_map(|bit| self.built(bit)).collect();
                self.edges[bit.index()] = Some(self.diagrams.gate(gate, &operands)?);
            }
        }
        self.built(output)
    }

    fn built(&self, bit: Bit) -> Option<Edge> {
        self.edges[bit.index()].map(|edge| edge.negated_if(bit.is_negated()))
    }

    /// The diagram of all of these outputs being true.
    pub(super) fn all(&mut self, outputs: &[Bit]) -> Option<Edge> {
        outputs.iter().try_fold(ALWAYS, |all, &bit| {
            let edge = self.edge(bit)?;
            self.diagrams.and(all, edge)
        })
    }
}

/// The gates with no operands that `outputs` depend on, in the order that the header describes.
fn interleaved(gates: &Gates, outputs: &[Bit]) -> Vec<Bit> {
    let mut depths: Vec<u32> = Vec::with_capacity(gates.len());
    for gate in (0..gates.len()).map(Bit::at) {
        depths.push(gates.of(gate).operands().iter().map(|bit| depths[bit.index()] + 1).max().unwrap_or(0));
    }
    // The order is a list linked through `next`, from the constant and back to it.
    let mut next = vec![FALSE; gates.len()];
    // A gate's tail is the variable on which its walk ended.
    let mut tails: Vec<Option<Bit>> = vec![None; gates.len()];
    let mut last = FALSE;
    let mut stack: Vec<(Bit, bool)> = outputs.iter().rev().map(|bit| (bit.plain(), false)).collect();
    while let Some((gate, is_done)) = stack.pop() {
        let mut operands = gates.of(gate).operands();
        match tails[gate.index()] {
            _ if gate.is_constant() => {}
            _ if is_done => tails[gate.index()] = Some(last),
            None if operands.is_empty() => {
                next[gate.index()] = std::mem::replace(&mut next[last.index()], gate);
                (tails[gate.index()], last) = (Some(gate), gate);
            }
            None => {
                // Of equally deep operands, one that has its place already leads the way to the other's.
                operands.sort_by_key(|bit| (Reverse(depths[bit.index()]), tails[bit.index()].is_none()));
                stack.push((gate, true));
                stack.extend(operands.iter().rev().map(|bit| (bit.plain(), false)));
            }
            Some(tail) => last = tail,
        }
    }
    let after = |gate: &Bit| Some(next[gate.index()]).filter(|gate| !gate.is_constant());
    std::iter::successors(after(&FALSE), after).collect()
}
