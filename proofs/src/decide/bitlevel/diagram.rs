//! Binary decision diagrams: a form in which equal functions of bits are one edge.
//!
//! Sums, comparisons, bit counts and remainders by small constants all have small diagrams, at any width. Products do
//! not, so each operation gives `None` once its [`Effort`] is spent.

use std::hash::BuildHasher;
use std::time::Instant;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::gates::Gate;
use super::literal::{ALWAYS, Edge, NEVER};

/// No selection is looked up with a constant condition.
const NO_RESULT: ([Edge; 3], Edge) = ([NEVER; 3], NEVER);
const FIRST_SLOTS: usize = 256;

/// How many more steps may be taken, and until when.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub steps: usize,
    pub deadline: Instant,
}

impl Effort {
    pub(super) fn spend(&mut self, steps: usize) -> Option<()> {
        const BETWEEN_LOOKS: usize = 4096;
        let left = self.steps.checked_sub(steps);
        let is_due = left.is_some_and(|left| left / BETWEEN_LOOKS != self.steps / BETWEEN_LOOKS);
        let left = left.filter(|_| !is_due || Instant::now() < self.deadline);
        self.steps = left.unwrap_or(0);
        left.map(drop)
    }
}

/// `high` if the variable at `level` is set, else `low`, which is never negated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    level: u32,
    low: Edge,
    high: Edge,
}

pub(super) struct Diagrams<'e> {
    nodes: Vec<Node>,
    unique: FxHashMap<Node, Edge>,
    /// Some results of [`Diagrams::select`], each in the one slot that its operands hash to. It grows with the nodes.
    computed: Vec<([Edge; 3], Edge)>,
    effort: &'e mut Effort,
    /// The steps that [`Diagrams::limit`] has left.
    allowed: usize,
}

impl<'e> Diagrams<'e> {
    pub(super) fn new(effort: &'e mut Effort) -> Self {
        let nodes = vec![Node { level: u32::MAX, low: NEVER, high: NEVER }];
        Diagrams {
            nodes,
            unique: FxHashMap::default(),
            computed: vec![NO_RESULT; FIRST_SLOTS],
            effort,
            allowed: usize::MAX,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Forgets every diagram.
    pub(super) fn clear(&mut self) {
        self.nodes.truncate(1);
        self.unique.clear();
        self.computed.clear();
        self.computed.resize(FIRST_SLOTS, NO_RESULT);
    }

    /// Pays for other work from the same effort.
    pub(super) fn spend(&mut self, steps: usize) -> Option<()> {
        self.effort.spend(steps)
    }

    /// Allows no more than `steps` from now on.
    pub(super) fn limit(&mut self, steps: usize) {
        self.allowed = steps;
    }

    /// Level 0 is decided first.
    pub(super) fn variable(&mut self, level: u32) -> Edge {
        self.node(level, NEVER, ALWAYS)
    }

    pub(super) fn and(&mut self, a: Edge, b: Edge) -> Option<Edge> {
        self.select(a.min(b), a.max(b), NEVER)
    }

    pub(super) fn xor(&mut self, a: Edge, b: Edge) -> Option<Edge> {
        self.select(a.min(b), !a.max(b), a.max(b))
    }

    /// The operation ITE, of which the others are cases.
    pub(super) fn select(&mut self, condition: Edge, then: Edge, otherwise: Edge) -> Option<Edge> {
        if condition.is_negated() {
            return self.select(!condition, otherwise, then);
        }
        // Within an arm, the condition is known.
        let then = if then.plain() == condition { Edge::constant(then == condition) } else { then };
        let otherwise = if otherwise.plain() == condition { Edge::constant(otherwise != condition) } else { otherwise };
        if condition == NEVER || then == otherwise {
            return Some(otherwise);
        }
        // A selection and its negation share one entry.
        let flip = otherwise.is_negated();
        let key = [condition, then.negated_if(flip), otherwise.negated_if(flip)];
        if key[1..] == [ALWAYS, NEVER] {
            return Some(condition.negated_if(flip));
        }
        let (operands, known) = self.computed[self.slot(key)];
        if operands == key {
            return Some(known.negated_if(flip));
        }
        self.allowed = self.allowed.checked_sub(1)?;
        self.effort.spend(1)?;
        let level = self.level(key[0]).min(self.level(key[1])).min(self.level(key[2]));
        let [a, b, c] = key.map(|edge| self.branches(edge, level));
        let (low, high) = (self.select(a[0], b[0], c[0])?, self.select(a[1], b[1], c[1])?);
        let result = self.node(level, low, high);
        self.remember(key, result);
        Some(result.negated_if(flip))
    }

    fn slot(&self, operands: [Edge; 3]) -> usize {
        FxBuildHasher.hash_one((operands[0], operands[1], operands[2])) as usize & (self.computed.len() - 1)
    }

    fn remember(&mut self, operands: [Edge; 3], result: Edge) {
        if self.computed.len() < 2 * self.nodes.len() {
            let larger = vec![NO_RESULT; 4 * self.computed.len()];
            for (operands, result) in std::mem::replace(&mut self.computed, larger) {
                let slot = self.slot(operands);
                self.computed[slot] = (operands, result);
            }
        }
        let slot = self.slot(operands);
        self.computed[slot] = (operands, result);
    }

    /// What `gate` makes of these operands in place of its own. `None` too for a gate that has none.
    pub(super) fn gate(&mut self, gate: Gate, operands: &[Edge]) -> Option<Edge> {
        match (gate, operands) {
            (Gate::And(..), &[a, b]) => self.and(a, b),
            (Gate::Xor(..), &[a, b]) => self.xor(a, b),
            (Gate::Mux(..), &[a, b, c]) => self.select(a, b, c),
            (Gate::Majority(..), &[a, b, c]) => {
                let differ = self.xor(a, b)?;
                self.select(differ, c, a)
            }
            _ => None,
        }
    }

    /// The first level that `edge` asks about, and what it is where that is clear and set. `None` for a constant.
    pub(super) fn top(&self, edge: Edge) -> Option<(u32, [Edge; 2])> {
        (!edge.is_constant()).then(|| (self.level(edge), self.branches(edge, self.level(edge))))
    }

    /// What is true whatever values the variables have whose levels `is_bound` names.
    pub(super) fn for_all(&mut self, edge: Edge, is_bound: &[bool]) -> Option<Edge> {
        self.for_all_with(edge, is_bound, &mut FxHashMap::default())
    }

    fn for_all_with(&mut self, edge: Edge, is_bound: &[bool], done: &mut FxHashMap<Edge, Edge>) -> Option<Edge> {
        if edge.is_constant() {
            return Some(edge);
        }
        if let Some(&known) = done.get(&edge) {
            return Some(known);
        }
        self.effort.spend(1)?;
        let level = self.level(edge);
        let [low, high] = self.branches(edge, level);
        let (low, high) = (self.for_all_with(low, is_bound, done)?, self.for_all_with(high, is_bound, done)?);
        let result = if is_bound[level as usize] { self.and(low, high)? } else { self.node(level, low, high) };
        done.insert(edge, result);
        Some(result)
    }

    /// The levels at the top that have one value wherever `edge` is true, with that value.
    pub(super) fn forced(&self, mut edge: Edge) -> Vec<(u32, bool)> {
        let mut forced = Vec::new();
        while let Some((level, branches)) = self.top(edge) {
            let Some(dead) = branches.iter().position(|&branch| branch == NEVER) else { break };
            forced.push((level, dead == 0));
            edge = branches[1 - dead];
        }
        forced
    }

    fn level(&self, edge: Edge) -> u32 {
        self.nodes[edge.index()].level
    }

    /// What `edge` is where the variable at `level` is clear, and where it is set.
    fn branches(&self, edge: Edge, level: u32) -> [Edge; 2] {
        let node = self.nodes[edge.index()];
        if node.level == level {
            [node.low, node.high].map(|branch| branch.negated_if(edge.is_negated()))
        } else {
            [edge; 2]
        }
    }

    fn node(&mut self, level: u32, low: Edge, high: Edge) -> Edge {
        if low == high {
            return low;
        }
        let (flip, nodes) = (low.is_negated(), &mut self.nodes);
        let node = Node { level, low: low.negated_if(flip), high: high.negated_if(flip) };
        let edge = self.unique.entry(node).or_insert_with(|| {
            nodes.push(node);
            Edge::at(nodes.len() - 1)
        });
        edge.negated_if(flip)
    }
}
