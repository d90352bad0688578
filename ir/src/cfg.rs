//! The control-flow graph, read from the branches.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::jump_tables::is_indirect_branch;
use crate::target::Control;
use crate::{BlockId, Function, Inst, JumpTables, Op, Opcode, Operand};

/// Edges, order and dominators. Blocks are named by their position in [`Function::blocks`].
#[derive(Clone, Debug)]
pub struct Cfg {
    positions: FxHashMap<BlockId, usize>,
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
    order: Vec<usize>,
    /// Each block's place in `order`; `None` if it cannot be reached.
    ranks: Vec<Option<usize>>,
    /// Each block's immediate dominator.
    parents: Vec<usize>,
    /// The numbers that each block and those that it dominates have in a preorder of the dominator tree.
    subtrees: Vec<Range<usize>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut cfg = Cfg {
            positions: function.blocks.iter().enumerate().map(|(position, block)| (block.id, position)).collect(),
            successors: Vec::new(),
            predecessors: vec![Vec::new(); count],
            order: Vec::new(),
            ranks: vec![None; count],
            parents: vec![0; count],
            subtrees: vec![0..1; count],
        };
        let tables = function.jump_tables().unwrap_or_default();
        cfg.successors = (0..count).map(|block| cfg.read_successors(function, &tables, block)).collect();
        for (block, successors) in cfg.successors.iter().enumerate() {
            successors.iter().for_each(|&successor| cfg.predecessors[successor].push(block));
        }
        cfg.sort();
        cfg.find_dominators();
        cfg.number_subtrees();
        cfg
    }

    pub fn position(&self, id: BlockId) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    pub fn successors(&self, block: usize) -> &[usize] {
        &self.successors[block]
    }

    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.predecessors[block]
    }

    /// The blocks that can be reached, in reverse postorder.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// The block's place in [`Cfg::order`].
    pub fn rank(&self, block: usize) -> Option<usize> {
        self.ranks[block]
    }

    /// The edges that close a cycle, as (from, to).
    pub fn back_edges(&self) -> impl Iterator<Item = (usize, usize)> {
        let edges = self.order.iter().flat_map(|&from| self.successors[from].iter().map(move |&to| (from, to)));
        edges.filter(|&(from, to)| self.ranks[to] <= self.ranks[from])
    }

    /// Whether every path to `block` passes `dominator`. True of a block that cannot be reached.
    pub fn dominates(&self, dominator: usize, block: usize) -> bool {
        self.ranks[block].is_none()
            || self.ranks[dominator].is_some() && self.subtrees[dominator].contains(&self.subtrees[block].start)
    }

    /// The block that control falls into from the end of `block`, if it can.
    pub fn fallthrough(function: &Function, block: usize) -> Option<usize> {
        let next = function.blocks.get(block + 1)?;
        let this = &function.blocks[block];
        let leaves = |inst: &Inst| match &inst.opcode {
            Opcode::Known(op) => *op == Op::Br,
            Opcode::Other(name) => {
                matches!(function.target.control(name), Some(Control::Jump | Control::Return(..) | Control::TailCall))
                    || is_indirect_branch(function, inst)
            }
        };
        let listed = this.successors.as_ref().is_none_or(|list| list.iter().any(|(id, _)| *id == next.id));
        (listed && !this.insts.iter().any(leaves)).then_some(block + 1)
    }

    fn read_successors(&self, function: &Function, tables: &JumpTables, block: usize) -> Vec<usize> {
        let operands =
            function.blocks[block].insts.iter().filter(|inst| !inst.is_phi()).flat_map(|inst| &inst.operands);
        let named = operands.filter_map(|operand| match operand {
            Operand::Block(id) => self.position(*id),
            _ => None,
        });
        let indirect = tables.destinations(function, &function.blocks[block]).into_iter();
        let indirect = indirect.filter_map(|id| self.position(id));
        let mut successors: Vec<usize> = named.chain(indirect).chain(Cfg::fallthrough(function, block)).collect();
        successors.sort_unstable();
        successors.dedup();
        successors
    }

    /// Fills `order` and `ranks`.
    fn sort(&mut self) {
        let mut seen = vec![false; self.successors.len()];
        let mut stack = Vec::new();
        if let Some(entry) = seen.first_mut() {
            *entry = true;
            stack.push((0, self.successors[0].iter().rev()));
        }
        while let Some((block, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&next| !seen[next]) {
                seen[next] = true;
                stack.push((next, self.successors[next].iter().rev()));
            } else {
                self.order.push(*block);
                stack.pop();
            }
        }
        self.order.reverse();
        for (rank, &block) in self.order.iter().enumerate() {
            self.ranks[block] = Some(rank);
        }
    }

    /// A dominator comes earlier in `order`, so sizes add up backwards and numbers are dealt out forwards.
    fn number_subtrees(&mut self) {
        for &block in self.order.iter().skip(1).rev() {
            self.subtrees[self.parents[block]].end += self.subtrees[block].len();
        }
        let mut next = vec![1; self.parents.len()];
        for &block in self.order.iter().skip(1) {
            let (start, size) = (next[self.parents[block]], self.subtrees[block].len());
            self.subtrees[block] = start..start + size;
            next[self.parents[block]] += size;
            next[block] = start + 1;
        }
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self) {
        let mut known: Vec<bool> = (0..self.parents.len()).map(|block| block == 0).collect();
        let mut walks = Walks { last_search: vec![0; self.parents.len()], search: 0 };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in self.order.iter().skip(1) {
                walks.search += 1;
                let predecessors = self.predecessors[block].iter().copied().filter(|&predecessor| known[predecessor]);
                let parent = predecessors.reduce(|a, b| self.common_dominator(a, b, &mut walks)).unwrap_or(0);
                changed |= !known[block] || self.parents[block] != parent;
                (known[block], self.parents[block]) = (true, parent);
            }
        }
    }

    /// The nearest block that dominates both. `so_far` is that of the blocks which this search has had.
    fn common_dominator(&self, mut so_far: usize, mut block: usize, walks: &mut Walks) -> usize {
        while so_far != block {
            if self.ranks[so_far] > self.ranks[block] {
                walks.pass(so_far);
                so_far = self.parents[so_far];
            } else if walks.pass(block) {
                block = self.parents[block];
            } else {
                // The walk that passed it went on to `so_far`.
                break;
            }
        }
        so_far
    }
}

/// The blocks that the search for one block's dominator has passed. Without them, a join of many edges takes quadratic time.
struct Walks {
    last_search: Vec<usize>,
    search: usize,
}

impl Walks {
    /// Notes a block, and tells whether it is new to this search.
    fn pass(&mut self, block: usize) -> bool {
        std::mem::replace(&mut self.last_search[block], self.search) != self.search
    }
}
