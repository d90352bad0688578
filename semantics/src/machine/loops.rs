//! Cutting loops at their headers, so that one pass over a function stands for every trip count.
//!
//! At a header the state is forgotten. Memory starts a new epoch, which both functions share. Each phi of the source
//! becomes a variable, and each phi of the target gets the bits of those that the [`Invariant`] names. A path ends when
//! it comes back to a header. Refinement then demands the invariant at every visit, on the same paths.
//!
//! A phi or a byte of the source that is undef or poison may be taken to hold what the target has there, since that is
//! one of its behaviours. So the forgotten state needs no marks.

use std::collections::BTreeMap;

use mirtv_ir::target::{Layout, Piece, Role};
use mirtv_ir::{Cfg, Reg};
use rustc_hash::FxHashMap;

use super::control::Phi;
use super::step::{Aside, Site};
use super::{Loops, Machine, Origin, Side, Slot, Step, Taint};
use crate::domain::{Epoch, Lane};
use crate::{Halt, Header, Result, Value, Variable, Word};

/// What each phi of the target holds at a header, in terms of the source's phis there. One that it leaves out is arbitrary.
#[derive(Clone, Debug, Default)]
pub struct Invariant {
    phis: FxHashMap<(Header, usize), Vec<PhiPiece>>,
}

/// Some bits of a phi of the target. Its pieces follow each other, from the lowest bit up.
#[derive(Clone, Copy, Debug)]
pub struct PhiPiece {
    pub bits: u32,
    /// `None` if they are arbitrary.
    pub equals: Option<PhiBits>,
}

/// Bits of a phi of the source, which has `width` in all, from `low` up.
#[derive(Clone, Copy, Debug)]
pub struct PhiBits {
    pub index: usize,
    pub width: u32,
    pub low: u32,
}

impl Invariant {
    /// Takes the pieces of each phi of the target, by its header and its place there.
    ///
    /// `None` if a bit of the source is named twice: where it is undef, two copies in the target need not agree.
    pub fn new(phis: FxHashMap<(Header, usize), Vec<PhiPiece>>) -> Option<Invariant> {
        let mut ranges = Vec::new();
        for (&(header, _), pieces) in &phis {
            for (piece, from) in pieces.iter().filter_map(|piece| Some((piece, piece.equals?))) {
                let end = Some(from.low + piece.bits).filter(|&end| end <= from.width)?;
                ranges.push(((header, from.index), from.low, end));
            }
        }
        ranges.sort_unstable();
        let are_apart = ranges.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].2 <= pair[1].1);
        are_apart.then_some(Invariant { phis })
    }

    pub(crate) fn pieces(&self, header: Header, phi: usize) -> &[PhiPiece] {
        self.phis.get(&(header, phi)).map_or(&[], Vec::as_slice)
    }
}

/// Control entering a loop's header.
pub struct Visit<'a> {
    pub header: Header,
    /// The edges that close a cycle which were taken before.
    pub round: u32,
    pub guard: Word<'a>,
    /// What the header's phis receive.
    pub phis: Vec<Value<'a>>,
    pub(crate) time: Word<'a>,
    /// How much of the log of memory came before.
    pub(crate) logged: usize,
}

/// A function's loops.
pub(super) struct Nest {
    /// By the position of the block.
    headers: FxHashMap<usize, Header>,
    /// Where loops are cut: the register units that some loop writes, and what each header's phis are taken to depend on.
    written: BTreeMap<mirtv_ir::Name, Piece>,
    assumed: FxHashMap<Header, Vec<Taint>>,
}

impl<'a> Machine<'a> {
    pub(super) fn nest(&mut self, cfg: &Cfg) -> Result<Nest> {
        let mut blocks: Vec<usize> = cfg.back_edges().map(|(_, header)| header).collect();
        blocks.sort_unstable_by_key(|&block| cfg.rank(block));
        blocks.dedup();
        let headers: FxHashMap<usize, Header> = blocks.into_iter().zip((0..).map(Header)).collect();
        let mut nest = Nest { headers, written: BTreeMap::new(), assumed: FxHashMap::default() };
        if nest.headers.is_empty() {
            return Ok(nest);
        }
        // One use in the text may be many in a loop.
        self.uses.iter_mut().for_each(|uses| uses.count += 1);
        if self.is_cut() {
            nest.written = self.units_written_in_loops(cfg)?;
        }
        Ok(nest)
    }

    /// Fails unless these units, the phis and memory are all the state that a loop carries.
    fn units_written_in_loops(&self, cfg: &Cfg) -> Result<BTreeMap<mirtv_ir::Name, Piece>> {
        if self.config.side == Side::StrictTarget {
            return Err(Halt::CannotCut("with --strict, a phi of the target may hold poison"));
        }
        if self.uses.iter().any(|uses| uses.writes > 1) {
            return Err(Halt::CannotCut("a virtual register is written twice"));
        }
        let mut is_in_loop = vec![false; self.function.blocks.len()];
        for (latch, header) in cfg.back_edges() {
            if !cfg.dominates(header, latch) {
                return Err(Halt::CannotCut("a loop has several entries"));
            }
            let (mut stack, mut seen) = (vec![latch], rustc_hash::FxHashSet::default());
            while let Some(block) = stack.pop() {
                is_in_loop[block] = true;
                if block != header && seen.insert(block) {
                    stack.extend(cfg.predecessors(block).iter().filter(|&&before| cfg.rank(before).is_some()));
                }
            }
            self.guard.check_budget()?;
        }
        let blocks = self.function.blocks.iter().zip(is_in_loop).filter(|(_, is_in_loop)| *is_in_loop);
        let mut units = BTreeMap::new();
        for def in blocks.flat_map(|(block, _)| &block.insts).flat_map(|inst| inst.writes()) {
            let Reg::Physical(name) = &def.reg else { continue };
            let pieces = self.config.setting.layout(name)?.pieces.into_iter().filter(|piece| piece.role != Role::Zero);
            units.extend(pieces.map(|piece| (piece.unit.clone(), piece.whole())));
        }
        Ok(units)
    }

    /// Notes a visit if `block` is a header, and cuts its loop if loops are cut. False if the path ends here.
    pub(super) fn visit(&mut self, nest: &mut Nest, block: usize, phis: &mut [Phi<'a>], site: Site) -> Result<bool> {
        let Some(&header) = nest.headers.get(&block) else { return Ok(true) };
        self.out.visits.push(Visit {
            header,
            round: site.round,
            guard: self.guard,
            phis: phis.iter().map(|phi| phi.slot.this).collect(),
            time: self.clock.now,
            logged: self.out.memory.logged(),
        });
        let Loops::Cut(invariant) = self.config.loops else { return Ok(true) };
        if self.out.has_second_lane {
            return Err(Halt::CannotCut("a value of another lane is read"));
        }
        if site.round > 0 {
            let stays_within = |(phi, assumed): (&Phi<'a>, &Taint)| {
                let joined = assumed.join(phi.slot.taint);
                joined.origin == assumed.origin && joined.divergent == assumed.divergent
            };
            let is_as_assumed = phis.iter().zip(&nest.assumed[&header]).all(stays_within);
            return if is_as_assumed { Ok(false) } else { Err(Halt::CannotCut("a phi points to several objects")) };
        }
        let wraps = fault!(EpochWraps) && self.function.blocks[block].id.0 % 256 == 255;
        self.out.memory.forget(if wraps { Epoch::Entry } else { Epoch::Loop(header) }, self.guard);
        for (index, phi) in phis.iter_mut().enumerate() {
            phi.slot = self.forget_phi(invariant, header, index, phi)?;
        }
        nest.assumed.insert(header, phis.iter().map(|phi| phi.slot.taint).collect());
        for (number, unit) in nest.written.values().enumerate() {
            self.forget_unit(header, unit, site.aside(Aside::LoopState, number).aside(Aside::Write, block))?;
        }
        Ok(true)
    }

    fn forget_phi(&mut self, invariant: &Invariant, header: Header, index: usize, phi: &Phi<'a>) -> Result<Slot<'a>> {
        let width = phi.slot.this.width();
        let source_phi =
            |step: &Step<'_, 'a>, index, width| step.number(1, 0).variable(Variable::Phi { header, index }, width);
        let mut step = Step::new(self, phi.inst, phi.site.aside(Aside::LoopState, 0), Lane::This, 0);
        let mut parts: Vec<Value> = Vec::new();
        if step.side() == Side::Source {
            parts.push(source_phi(&step, index, width).into());
        } else {
            for piece in invariant.pieces(header, index) {
                let equal =
                    piece.equals.map(|from| source_phi(&step, from.index, from.width).slice(from.low, piece.bits));
                parts.push(equal.map_or_else(|| step.undef(piece.bits), Value::from));
            }
        }
        let value = if parts.is_empty() { step.undef(width) } else { Value::concat(&parts) };
        if value.width() != width {
            return Err(Halt::CannotCut("the invariant does not fit the phis"));
        }
        // Later trips may bring what the first does not: a divergent value.
        let divergent = phi.slot.taint.divergent || step.isa().lanes() > 1 && !step.is_uniform(&phi.inst.defs[0]);
        Ok(Slot::uniform(value, Taint { divergent, picked: false, origin: phi.slot.taint.origin }))
    }

    /// Nothing relates the two functions' units, so a proof holds only if each trip writes them before it reads them.
    fn forget_unit(&mut self, header: Header, unit: &Piece, site: Site) -> Result<()> {
        let bits = unit.unit_bits.ok_or(Halt::CannotCut("a loop writes a register of unknown width"))?;
        let variable = match self.config.side {
            Side::Source => Variable::Unit { header, name: unit.unit.clone() },
            Side::Target | Side::StrictTarget => Variable::Arbitrary(site.key),
        };
        let taint = Taint { divergent: self.config.setting.isa.lanes() > 1, picked: false, origin: Origin::Lost };
        let slot = Slot::uniform(self.guard.variable(variable, bits).into(), taint);
        self.out.registers.write(
            &Layout { pieces: [unit.clone()].into_iter().collect() },
            slot,
            None,
            self.guard,
            false,
        )
    }
}
