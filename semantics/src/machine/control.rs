//! Control flow: the order of blocks, phis, branches and dead ends.

use std::collections::BTreeMap;

use mirtv_ir::target::Control;
use mirtv_ir::{Cfg, Inst, Operand};

use super::events::Clock;
use super::loops::Nest;
use super::step::{Aside, Branches, Site};
use super::{Loops, Machine, Slot, Step};
use crate::{OrUnsupported, Result, Word, unsupported};

/// An edge into a block.
#[derive(Clone, Copy)]
struct Edge<'a> {
    /// `None` for the way into the function.
    from: Option<usize>,
    taken: Word<'a>,
    clock: Clock<'a>,
}

/// A phi, and what it receives.
pub(super) struct Phi<'a> {
    pub inst: &'a Inst,
    pub site: Site,
    pub slot: Slot<'a>,
}

impl<'a> Machine<'a> {
    pub(super) fn run(&mut self) -> Result<()> {
        let function = self.function;
        let cfg = Cfg::new(function);
        let mut nest = self.nest(&cfg)?;
        let sizes = function.blocks.iter().map(|block| block.insts.len());
        let firsts: Vec<usize> = sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect();
        if function.blocks.is_empty() {
            self.dead_end();
            return Ok(());
        }
        // Keyed by round, then by rank, which is an order in which the unrolled graph has no cycle.
        let entry = Edge { from: None, taken: self.guard, clock: self.clock };
        let mut waiting = BTreeMap::from([((0, 0), vec![entry])]);
        while let Some(((round, rank), edges)) = waiting.pop_first() {
            let block = cfg.order()[rank];
            self.merge(&edges);
            if matches!(self.config.loops, Loops::Unroll(bound) if round > bound) {
                self.out.unfinished = self.out.unfinished | self.guard;
                continue;
            }
            let first = Site::new(firsts[block], round);
            if !self.enter(&cfg, &mut nest, block, &edges, first)? {
                continue;
            }
            if self.config.trace {
                self.out.path.push(function.blocks[block].id);
            }
            let edges = self.run_block(&cfg, block, first)?;
            self.out.registers.end_block();
            for (next, edge) in edges {
                let next_rank = cfg.rank(next).filter(|_| cfg.successors(block).contains(&next));
                let next_rank = next_rank.or_unsupported("a branch that leaves the graph of blocks")?;
                waiting.entry((round + u32::from(next_rank <= rank), next_rank)).or_default().push(edge);
            }
        }
        Ok(())
    }

    fn merge(&mut self, edges: &[Edge<'a>]) {
        (self.guard, self.clock) = (edges[0].taken, edges[0].clock);
        for edge in &edges[1..] {
            self.guard = self.guard | edge.taken;
            self.clock = Clock::select(edge.taken, edge.clock, self.clock);
        }
    }

    /// Runs the phis, which all read before any writes. False if the path ends here, at a loop that is cut.
    fn enter(&mut self, cfg: &Cfg, nest: &mut Nest, block: usize, edges: &[Edge<'a>], first: Site) -> Result<bool> {
        let mut phis = Vec::new();
        for (offset, inst) in self.function.blocks[block].insts.iter().enumerate().filter(|(_, inst)| inst.is_phi()) {
            let site = first.after(offset);
            let slot = self.receive(cfg, inst, site, edges).map_err(|halt| self.named(inst, halt))?;
            phis.push(Phi { inst, site, slot });
        }
        if !self.visit(nest, block, &mut phis, first)? {
            return Ok(false);
        }
        phis.into_iter().try_for_each(|phi| self.commit(phi.inst, phi.site, &[phi.slot]))?;
        Ok(true)
    }

    fn receive(&mut self, cfg: &Cfg, phi: &'a Inst, site: Site, edges: &[Edge<'a>]) -> Result<Slot<'a>> {
        // For each block that has an arm, the index of its register.
        let mut arms = BTreeMap::new();
        for (arm, index) in phi.explicit().chunks(2).zip((0..).step_by(2)) {
            let [value @ Operand::Reg(_), Operand::Block(id)] = arm else { return unsupported("this arm") };
            if phi.operands[*arms.entry(cfg.position(*id)).or_insert(index)] != *value {
                return unsupported("two values from one block");
            }
        }
        let mut merged: Option<Slot> = None;
        for edge in edges {
            let index = *edge.from.and(arms.get(&edge.from)).or_unsupported("no arm for a block that leads to it")?;
            let meaning = |step: &mut Step<'_, 'a>| {
                // The other arms are for other edges.
                (0..phi.explicit().len()).for_each(|index| step.consumed.operand(index));
                step.copy(index)
            };
            let slot = self.evaluate(phi, site.aside(Aside::Operand, index), 0, &meaning)?.results[0];
            merged = Some(merged.map_or(slot, |rest| self.select(edge.taken, slot, rest)));
            self.guard.check_budget()?;
        }
        merged.or_unsupported("no edge")
    }

    /// Returns the edges out of the block that may be taken, each with where it leads.
    fn run_block(&mut self, cfg: &Cfg, block: usize, first: Site) -> Result<Vec<(usize, Edge<'a>)>> {
        let mut edges = Vec::new();
        let mut leave = |machine: &mut Self, next: usize, condition: Word<'a>| {
            let taken = machine.guard & condition;
            if !taken.is_known_zero() {
                edges.push((next, Edge { from: Some(block), taken, clock: machine.clock }));
            }
            machine.guard = machine.guard & !condition;
        };
        let insts = self.function.blocks[block].insts.iter().enumerate();
        for (offset, inst) in insts.filter(|(_, inst)| !inst.is_phi() && !inst.is_debug()) {
            for branch in self.run_inst(inst, first.after(offset)).map_err(|halt| self.named(inst, halt))? {
                leave(self, cfg.position(branch.to).or_unsupported("a branch to no block")?, branch.taken);
            }
            if self.config.trace && self.out.ub.is_known_ones() {
                self.out.first_undefined.get_or_insert(first.index + offset);
            }
            self.guard.check_budget()?;
            if self.guard.is_known_zero() {
                return Ok(edges);
            }
        }
        match Cfg::fallthrough(self.function, block) {
            Some(next) => leave(self, next, self.guard.ones()),
            None => self.dead_end(),
        }
        Ok(edges)
    }

    fn run_inst(&mut self, inst: &'a Inst, site: Site) -> Result<Branches<'a>> {
        match self.config.setting.control(inst) {
            None => return self.step(inst, site),
            Some(Control::Jump) => {
                return Ok(self.evaluate(inst, site, 0, &|step| step.branch_if(step.number(1, 1), 0))?.branches);
            }
            Some(Control::Call) if fault!(CallIsReturn) => self.guard = self.guard.like(0),
            Some(Control::Call) => self.call(inst, site)?,
            Some(Control::TailCall) => self.tail_call(inst, site)?,
            Some(Control::OpenCallFrame) => self.move_stack_pointer(inst, site, -1)?,
            Some(Control::CloseCallFrame) => self.move_stack_pointer(inst, site, 1)?,
            Some(Control::Sink) => self.sink(inst, site)?,
            Some(Control::Return(exit, operands)) => {
                self.leave(inst, site, *exit, operands)?;
                self.guard = self.guard.like(0);
            }
        }
        Ok(Branches::new())
    }

    /// The end of a block with nowhere to go is LLVM's `unreachable`, unless the source is a test that never returns.
    fn dead_end(&mut self) {
        let returns = self.config.setting.dead_ends_return || fault!(DeadEndReturns);
        if returns { self.fall_off() } else { self.reach_unreachable() }
    }
}
