//! From gates to decision diagrams, with the variables in an order that keeps those small.
//!
//! Bits that meet in a gate must be neighbours, so that a sum reads its operands' bits in turn. Walking each output
//! along its longest path first, and putting a new variable next to the last one met, gives that (Fujii, Ootomo and
//! Hori, "Interleaving based variable ordering methods", 1993).

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::diagram::{ALWAYS, Diagrams, Edge, Effort, NEVER};
use super::gates::{Bit, Gates};

/// A diagram's depth, which its operations recurse over.
const MOST_VARIABLES: usize = 6000;
const UNSEEN: u32 = u32::MAX;

/// What is known of a good order beyond what the gates show.
#[derive(Default)]
pub(super) struct Order {
    /// Sorted. What steers goes above the data, as a diagram would else have to remember all of the data.
    pub on_top: Vec<Bit>,
    /// If there are any, the others go by these, the highest first.
    pub columns: FxHashMap<Bit, i64>,
}

pub(super) struct Circuit<'a> {
    pub diagrams: Diagrams<'a>,
    /// The gate with no operands at each level.
    pub variables: Vec<Bit>,
    gates: &'a Gates,
    /// By gate.
    edges: Vec<Edge>,
}

impl<'a> Circuit<'a> {
    /// For the gates that `outputs` depend on.
    pub(super) fn new(gates: &'a Gates, outputs: &[Bit], order: &Order, effort: &'a mut Effort) -> Option<Self> {
        effort.spend(gates.len() / 8)?;
        // A carry is cheapest to extend with the latest bit above it.
        let mut variables: Vec<Bit> = interleaved(gates, outputs).into_iter().rev().collect();
        let column = |bit: &Bit| order.columns.get(bit).map(Reverse);
        variables.sort_by_cached_key(|bit| (order.on_top.binary_search(bit).is_err(), column(bit)));
        let (mut diagrams, mut edges) = (Diagrams::new(effort), vec![UNSEEN; gates.len()]);
        edges[0] = NEVER;
        variables.iter().zip(0..).for_each(|(&bit, level)| edges[bit as usize / 2] = diagrams.variable(level));
        (variables.len() <= MOST_VARIABLES).then_some(Circuit { diagrams, variables, gates, edges })
    }

    /// The diagram of one of the outputs.
    pub(super) fn edge(&mut self, output: Bit) -> Option<Edge> {
        let mut stack = vec![output];
        while let Some(&bit) = stack.last() {
            let gate = self.gates.of(bit);
            let edge = |bit: Bit| self.edges[bit as usize / 2] ^ bit & 1;
            if self.edges[bit as usize / 2] != UNSEEN {
                stack.pop();
            } else if let Some(open) = gate.operands().into_iter().find(|&bit| self.edges[bit as usize / 2] == UNSEEN) {
                stack.push(open);
            } else {
                let operands: SmallVec<[Edge; 3]> = gate.operands().into_iter().map(edge).collect();
                self.edges[bit as usize / 2] = self.diagrams.gate(gate, &operands)?;
            }
        }
        Some(self.edges[output as usize / 2] ^ output & 1)
    }

    /// The diagram of all of these outputs being true.
    pub(super) fn all(&mut self, outputs: &[Bit]) -> Option<Edge> {
        outputs.iter().try_fold(ALWAYS, |all, &bit| {
            let edge = self.edge(bit)?;
            self.diagrams.and(all, edge)
        })
    }
}

fn interleaved(gates: &Gates, outputs: &[Bit]) -> Vec<Bit> {
    let mut depths: Vec<u32> = Vec::with_capacity(gates.len());
    for index in 0..gates.len() as u32 {
        depths.push(gates.of(2 * index).operands().iter().map(|&bit| depths[bit as usize / 2] + 1).max().unwrap_or(0));
    }
    // The order is a list linked through `next`, from gate 0. A gate's tail is the variable on which its walk ended.
    let (mut next, mut tails, mut last) = (vec![0; gates.len()], vec![UNSEEN; gates.len()], 0);
    let mut stack: Vec<(u32, bool)> = outputs.iter().rev().map(|bit| (bit / 2, false)).collect();
    while let Some((gate, is_done)) = stack.pop() {
        let mut operands = gates.of(2 * gate).operands();
        match tails[gate as usize] {
            _ if gate == 0 => {}
            _ if is_done => tails[gate as usize] = last,
            UNSEEN if operands.is_empty() => {
                next[gate as usize] = std::mem::replace(&mut next[last as usize], gate);
                (tails[gate as usize], last) = (gate, gate);
            }
            UNSEEN => {
                // Of equally deep operands, one that has its place already leads the way to the other's.
                operands.sort_by_key(|&bit| (Reverse(depths[bit as usize / 2]), tails[bit as usize / 2] == UNSEEN));
                stack.push((gate, true));
                stack.extend(operands.iter().rev().map(|bit| (bit / 2, false)));
            }
            tail => last = tail,
        }
    }
    let after = |gate: &u32| Some(next[*gate as usize]).filter(|&gate| gate != 0);
    std::iter::successors(after(&0), after).map(|gate| 2 * gate).collect()
}
