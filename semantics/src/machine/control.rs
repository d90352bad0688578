//! Control flow: the order of blocks, branches, phis, loops and sinks.

use std::collections::BTreeMap;

use mirtv_ir::{Cfg, Inst, Op, Operand, Reg, RegFlags};

use super::step::Site;
use super::{Loops, Machine, Sink, Slot, Step, Taint, Visit};
use crate::domain::mix;
use crate::{Result, Unsupported, Value, Word, unsupported};

/// The edges into a block: where each comes from, and whether it is taken.
type Edges<'a> = Vec<(usize, Word<'a>)>;

impl<'a> Machine<'a> {
    pub(super) fn run(&mut self) -> Result<()> {
        let function = self.function;
        let cfg = Cfg::new(function);
        let headers: Vec<usize> = cfg.back_edges().map(|(_, header)| header).collect();
        if !headers.is_empty() {
            self.uses.iter_mut().for_each(|uses| uses.count += 1);
        }
        let sizes = function.blocks.iter().map(|block| block.insts.len());
        let firsts: Vec<usize> = sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect();
        // Keyed by round, then by rank, which is an order in which the unrolled graph has no cycle.
        let mut waiting: BTreeMap<(u32, usize), Edges> = BTreeMap::new();
        waiting.extend(cfg.order().first().map(|_| ((0, 0), vec![(usize::MAX, self.guard)])));
        while let Some(((round, rank), edges)) = waiting.pop_first() {
            let block = cfg.order()[rank];
            self.guard = edges.iter().map(|edge| edge.1).reduce(|a, b| a | b).unwrap_or(self.guard);
            if matches!(self.config.loops, Loops::Unroll(bound) if round > bound) {
                self.out.unfinished = self.out.unfinished | self.guard;
                continue;
            }
            self.enter(
                &cfg,
                block,
                &edges,
                Site::new(firsts[block], round),
                headers.contains(&block).then_some(round),
            )?;
            if matches!(self.config.loops, Loops::Cut(_)) && round > 0 {
                continue;
            }
            for (next, taken) in self.run_block(&cfg, block, firsts[block], round)? {
                if let Some(next_rank) = cfg.rank(next).filter(|_| !taken.is_known_zero()) {
                    waiting.entry((round + u32::from(next_rank <= rank), next_rank)).or_default().push((block, taken));
                }
            }
        }
        Ok(())
    }

    /// Runs the phis, which all read before any writes. `header_round` is set for a loop's header.
    fn enter(
        &mut self,
        cfg: &Cfg,
        block: usize,
        edges: &Edges<'a>,
        first: Site,
        header_round: Option<u32>,
    ) -> Result<()> {
        let body = &self.function.blocks[block];
        let mut phis = Vec::new();
        for (offset, phi) in body.insts.iter().enumerate().filter(|(_, inst)| inst.is_phi()) {
            let site = first.after(offset);
            let mut merged: Option<Slot> = None;
            for &(from, taken) in edges {
                let names_edge =
                    |arm: &[Operand]| matches!(arm, [_, Operand::Block(id)] if cfg.position(*id) == Some(from));
                let Some(arm) = phi.explicit().chunks(2).position(names_edge) else {
                    return unsupported(format!("{} with no arm for a block that leads to it", phi.opcode));
                };
                let site = Site { key: mix(site.key, arm as u64), ..site };
                let slot = self.evaluate(phi, site, 0, &|step| step.copy(2 * arm))?[0];
                merged = Some(merged.map_or(slot, |rest| Slot::select(taken, slot, rest, self.out.lanes)));
            }
            phis.extend(merged.map(|slot| (phi, site, slot)));
        }
        if let Some(round) = header_round {
            let values = phis.iter().map(|(.., slot)| slot.lanes[0]).collect();
            let (accesses, sinks) = (self.out.memory.accesses.len(), self.sink_count);
            self.out.visits.push(Visit { header: body.id, round, guard: self.guard, phis: values, accesses, sinks });
            match self.config.loops {
                Loops::Cut(_) if round > 0 => return Ok(()),
                Loops::Cut(_) if self.out.lanes == 2 => return unsupported("a loop that reads another lane"),
                Loops::Cut(state) => {
                    self.out.memory.forget(body.id, self.guard);
                    for (position, (phi, site, slot)) in phis.iter_mut().enumerate() {
                        let mut step = Step::new(self, phi, Site { key: !site.key, ..*site }, 0, 0);
                        let parts = state(body.id, position, slot.lanes[0].width()).into_iter();
                        let parts: Vec<Value> =
                            parts.map(|(width, word)| word.map_or_else(|| step.undef(width), Value::from)).collect();
                        // Later rounds may bring what the first does not: a divergent value, a pointer to the stack.
                        let taint = Taint { divergent: !step.is_sgpr(&phi.defs[0]), picked: false, ..slot.taint };
                        *slot = Slot { lanes: [Value::concat(&parts); 2], taint };
                    }
                }
                Loops::Unroll(_) => {}
            }
        }
        phis.into_iter().try_for_each(|(phi, site, slot)| self.commit(phi, site, &[slot]))
    }

    /// Returns the edges out of the block.
    fn run_block(&mut self, cfg: &Cfg, block: usize, first: usize, round: u32) -> Result<Edges<'a>> {
        let mut edges = Edges::new();
        for (offset, inst) in self.function.blocks[block].insts.iter().enumerate() {
            let site = Site::new(first + offset, round);
            let named = |why: Unsupported| match why.0.as_str() {
                "" => Unsupported(inst.opcode.to_string()),
                why => Unsupported(format!("{}: {why}", inst.opcode)),
            };
            if let (Some(Op::Br | Op::BrCond), Some(Operand::Block(id))) = (inst.op(), inst.explicit().last()) {
                let taken = if inst.op() == Some(Op::Br) {
                    self.guard.ones()
                } else {
                    self.condition(inst, site).map_err(named)?
                };
                edges.extend(cfg.position(*id).map(|next| (next, self.guard & taken)));
                self.guard = self.guard & !taken;
                if self.guard.is_known_zero() {
                    return Ok(edges);
                }
            } else if inst.is_return() || inst.opcode.name() == "S_NOP" {
                self.sink(inst, site).map_err(named)?;
                if inst.is_return() {
                    return Ok(edges);
                }
            } else if !inst.is_phi() && !inst.is_debug() {
                self.step(inst, site).map_err(named)?;
            }
            if self.domain.out_of_time() {
                return unsupported("out of time");
            }
        }
        edges.extend(Cfg::fallthrough(self.function, block).map(|next| (next, self.guard)));
        Ok(edges)
    }

    fn condition(&mut self, inst: &'a Inst, site: Site) -> Result<Word<'a>> {
        let mut step = Step::new(self, inst, site, 0, 0);
        let value = step.arg(0)?;
        let taken = step.truth_of(value, false)?;
        step.poison_is_ub();
        Ok(taken)
    }

    fn sink(&mut self, inst: &'a Inst, site: Site) -> Result<()> {
        for (index, operand) in inst.operands.iter().enumerate() {
            let Some(reg) = operand.reg().filter(|reg| !reg.flags.contains(RegFlags::DEF)) else { continue };
            let mut step = Step::new(self, inst, Site { key: mix(site.key, index as u64), ..site }, 0, 0);
            match &reg.reg {
                Reg::Physical(name) if reg.flags.contains(RegFlags::UNDEF) || name == "noreg" => continue,
                Reg::Physical(name) if inst.is_return() => {
                    step.observe(name, None)?;
                    continue;
                }
                _ => {}
            }
            let mut value = step.read(reg, None)?;
            if step.side() == crate::Side::StrictTarget {
                value = Value { bits: step.pick(value), undef: None, ..value };
            }
            let is_lane_bit = step.is_lane_bit(reg);
            let as_lane_bit =
                (step.is_sgpr(reg) && step.type_of(reg).is_none()).then(|| step.lane_bit(value)).transpose()?;
            let name = format!("{} operand {index}", inst.opcode);
            self.out.sinks.push(Sink {
                guard: self.guard,
                position: self.sink_count,
                name,
                value,
                is_lane_bit,
                as_lane_bit,
            });
            self.sink_count = self.sink_count + self.guard.zext(32);
        }
        Ok(())
    }
}
