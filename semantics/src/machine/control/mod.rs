//! Control flow: the order of blocks, phis, branches and dead ends.

mod last_call;
mod switches;

use std::collections::BTreeMap;

use last_call::{LastCall, UNPAIRED_CALLS};
use mirtv_ir::target::Control;
use mirtv_ir::{Cfg, Function, Inst, Operand};
use rustc_hash::FxHashMap;

use super::Machine;
use super::config::Loops;
use super::site::{Aside, Site};
use super::state::{Clock, Slot};
use super::step::{Branches, Step};
use crate::{Cut, OrUnsupported, Position, Result, Word, unsupported};

/// An edge into a block.
#[derive(Clone, Copy)]
pub(super) struct Edge<'a> {
    /// `None` for the way into the function.
    pub from: Option<usize>,
    pub taken: Word<'a>,
    pub clock: Clock<'a>,
}

/// A phi, and what it receives.
pub(super) struct Phi<'a> {
    pub inst: &'a Inst,
    pub site: Site,
    pub slot: Slot<'a>,
}

/// For each block, the index in the function of its first instruction.
pub(super) fn block_starts(function: &Function) -> Vec<usize> {
    let sizes = function.blocks.iter().map(|block| block.insts.len());
    sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect()
}

impl<'a> Machine<'a> {
    pub(super) fn run(&mut self) -> Result<()> {
        let function = self.function;
        let cfg = Cfg::new(function);
        let starts = block_starts(function);
        let no_cuts = FxHashMap::default();
        if function.blocks.is_empty() {
            self.dead_end();
            return Ok(());
        }
        if cfg.back_edges().next().is_some() {
            // One use in the text may be many in a loop.
            self.uses.iter_mut().for_each(|uses| uses.count += 1);
        }
        if let (Loops::Unroll(bound), true) = (self.config.loops, self.config.in_wave) {
            return self.run_wave(&cfg, bound);
        }
        self.check_wave()?;
        if let Loops::Along(route) = self.config.loops {
            return self.run_along(&cfg, &starts, route);
        }
        // Keyed by round, then by rank, which is an order in which the unrolled graph has no cycle.
        let entry = Edge { from: None, taken: self.guard, clock: self.clock };
        let mut waiting = BTreeMap::from([((0, 0), vec![entry])]);
        while let Some(((round, rank), edges)) = waiting.pop_first() {
            let block = cfg.order()[rank];
            if matches!(self.config.loops, Loops::Unroll(bound) if round > bound) {
                self.merge(&edges);
                self.out.unfinished = self.out.unfinished | self.guard;
                continue;
            }
            let first = Site::new(starts[block], round);
            let phis = self.receive_all(&cfg, block, &edges, first)?;
            self.commit_phis(phis)?;
            if self.config.trace {
                self.out.path.push(function.blocks[block].id);
            }
            for (next, edge) in self.run_block(&cfg, Position { block, offset: 0 }, first, &no_cuts)? {
                let next_rank = cfg.rank(next).or_unsupported("a branch that leaves the graph of blocks")?;
                waiting.entry((round + u32::from(next_rank <= rank), next_rank)).or_default().push(edge);
            }
        }
        Ok(())
    }

    /// See [`Loops::Along`].
    fn run_along(&mut self, cfg: &Cfg, starts: &[usize], route: &[usize]) -> Result<()> {
        let (truth, mut round) = (self.guard, 0);
        let mut edge = Edge { from: None, taken: truth, clock: self.clock };
        for (index, &block) in route.iter().enumerate() {
            let (first, next) = (Site::new(starts[block], round), route.get(index + 1));
            let phis = self.receive_all(cfg, block, &[edge], first)?;
            self.commit_phis(phis)?;
            if next.is_none() && !cfg.successors(block).is_empty() {
                self.fall_off();
                break;
            }
            let edges = self.run_block(cfg, Position { block, offset: 0 }, first, &FxHashMap::default())?;
            let Some(&next) = next else { break };
            let taken = edges.iter().filter(|(to, _)| *to == next).fold(!truth, |any, (_, edge)| any | edge.taken);
            self.out.unfinished = self.out.unfinished | !taken;
            round += u32::from(cfg.rank(next) <= cfg.rank(block));
            edge = Edge { from: Some(block), taken: truth, clock: self.clock };
        }
        Ok(())
    }

    pub(super) fn commit_phis(&mut self, phis: Vec<Phi<'a>>) -> Result<()> {
        phis.into_iter().try_for_each(|phi| self.commit(phi.inst, phi.site, &[phi.slot]))
    }

    /// Joins the paths of these edges.
    fn merge(&mut self, edges: &[Edge<'a>]) {
        (self.guard, self.clock) = (edges[0].taken, edges[0].clock);
        for edge in &edges[1..] {
            self.guard = self.guard | edge.taken;
            self.clock = Clock::select(edge.taken, edge.clock, self.clock);
        }
    }

    /// Enters a block, and gives what its phis receive. They all read before any writes.
    pub(super) fn receive_all(
        &mut self,
        cfg: &Cfg,
        block: usize,
        edges: &[Edge<'a>],
        first: Site,
    ) -> Result<Vec<Phi<'a>>> {
        self.merge(edges);
        let mut phis = Vec::new();
        for (offset, inst) in self.function.blocks[block].insts.iter().enumerate().filter(|(_, inst)| inst.is_phi()) {
            let site = first.after(offset);
            let slot = self.receive(cfg, inst, site, edges).map_err(|halt| self.with_opcode(inst, halt))?;
            phis.push(Phi { inst, site, slot });
        }
        Ok(phis)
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
                step.copy(index)?;
                step.keep_own_bit()
            };
            let slot = self.evaluate(phi, site.aside(Aside::Operand, index), 0, &meaning)?.results[0];
            merged = Some(merged.map_or(slot, |rest| self.select(edge.taken, slot, rest)));
            self.guard.check_budget()?;
        }
        let merged = merged.or_unsupported("no edge")?;
        Ok(Slot { taint: self.phi_taint(&phi.defs[0], merged.taint), ..merged })
    }

    /// Runs up to the block's end or to a cut. Gives the edges out of it that may be taken, each with where it leads.
    pub(super) fn run_block(
        &mut self,
        cfg: &Cfg,
        Position { block, offset: start }: Position,
        first: Site,
        cuts: &FxHashMap<Position, Cut>,
    ) -> Result<Vec<(usize, Edge<'a>)>> {
        (self.block, self.block_guard) = (block, self.guard);
        let mut edges = Vec::new();
        let mut leave = |machine: &mut Self, next: Option<usize>, condition: Word<'a>| {
            let next = next.filter(|next| cfg.successors(block).contains(next));
            let next = next.or_unsupported("a branch that leaves the graph of blocks")?;
            let taken = machine.guard & condition;
            if !taken.is_known_zero() {
                edges.push((next, Edge { from: Some(block), taken, clock: machine.clock }));
            }
            machine.guard = machine.guard & !condition;
            Ok(())
        };
        let mut last_call: Option<LastCall> = None;
        for (offset, inst) in self.function.blocks[block].insts.iter().enumerate().skip(start) {
            let calls = self.clock.calls.id();
            if !inst.is_phi() && !inst.is_debug() {
                for branch in self.run_inst(inst, first.after(offset)).map_err(|halt| self.with_opcode(inst, halt))? {
                    leave(self, cfg.position(branch.to), branch.taken)?;
                }
            }
            if let Some(call) = &last_call {
                call.hold_to(self)?;
            }
            let has_called = self.clock.calls.id() != calls;
            self.after_inst(first.index + offset, has_called);
            self.guard.check_budget()?;
            if self.is_cut() && !self.guard.is_known_zero() {
                match cuts.get(&Position { block, offset: offset + 1 }) {
                    Some(_) if last_call.is_some() => return Err(UNPAIRED_CALLS),
                    Some(&cut) => self.arrive(cut, Vec::new()),
                    None if has_called => last_call = Some(LastCall::of(self, cfg, inst)?),
                    None => {}
                }
            }
            if self.guard.is_known_zero() {
                break;
            }
        }
        match Cfg::fallthrough(self.function, block) {
            _ if self.guard.is_known_zero() => {}
            Some(next) => leave(self, Some(next), self.guard.ones())?,
            None => self.dead_end(),
        }
        self.out.registers.end_block();
        Ok(edges)
    }

    /// Keeps what reports need of undefined behaviour, and ends the path where the configuration says so.
    fn after_inst(&mut self, index: usize, has_called: bool) {
        if self.config.trace && self.out.ub.is_known_ones() {
            self.out.first_undefined.get_or_insert(index);
        }
        self.out.calls_while_defined += u32::from(has_called && self.out.ub.is_known_zero());
        // A route goes on as if each call returned.
        if matches!(self.config.loops, Loops::Along(_)) && has_called && !self.guard.is_known_zero() {
            self.out.unfinished = self.out.unfinished | !self.guard;
            self.guard = self.guard.ones();
        }
        if self.config.stops_when_undefined && self.out.ub.is_known_ones() {
            self.guard = self.guard.like(0);
        }
    }

    pub(super) fn run_inst(&mut self, inst: &'a Inst, site: Site) -> Result<Branches<'a>> {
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
    pub(super) fn dead_end(&mut self) {
        let returns = self.config.setting.dead_ends_return || fault!(DeadEndReturns);
        if returns { self.fall_off() } else { self.reach_unreachable() }
    }
}
