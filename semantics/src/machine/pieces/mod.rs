//! Running a function piece by piece, so that one pass over it stands for every path and every trip count.
//!
//! A piece starts from any state that the invariant allows. Its memory is a new epoch that both functions share, its phis are
//! as the [`Relation`] says, and its physical registers are shared if they are live. It ends at the next cuts, where
//! refinement demands the same of the state. A call ends a piece, so no undefined behaviour excuses an earlier call.
//! `control/last_call.rs` has the one exception.
//!
//! Other virtual registers need no invariant. They keep the terms that their own piece gave them, and a variable in those
//! means what it held when its piece last ran. That is right as each definition dominates its uses.

mod invariant;
mod loans;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use invariant::{Equality, MISFIT};
pub use invariant::{PhiBits, PhiPart, PhiShape, Relation};
pub use loans::Loans;
use mirtv_ir::{Function, Name, Reg, RegFlags, RegOperand};
use rustc_hash::FxHashMap;

use super::config::{Config, Loops};
use super::control::{Edge, Phi, block_starts};
use super::outcome::{Arrival, Outcome};
use super::site::{Aside, Site};
use super::state::{Clock, Origin, Slot, Taint};
use super::step::Step;
use super::{Foresight, Machine, REDRAWS};
use crate::domain::Epoch;
use crate::{Cut, Cuts, Domain, Halt, Position, Result, Setting, Side, Value, Variable, Word};

/// One function, and the virtual registers that its pieces have set so far.
pub struct Walk<'a> {
    machine: Machine<'a>,
    cuts: &'a Cuts,
    starts: Vec<usize>,
    /// Of the inputs that cannot occur, those that do not depend on the piece.
    impossible: Word<'a>,
    /// For a cut, what its phis receive straight from a piece that dominates it.
    gates: FxHashMap<Cut, Gate<'a>>,
    /// The physical registers that the function sets by name and that have a width.
    named: Vec<(Name, u32)>,
}

struct Gate<'a> {
    from: Cut,
    /// Whether that is the way by which control has come.
    is_taken: Word<'a>,
    phis: Vec<Value<'a>>,
}

impl<'a> Walk<'a> {
    /// `function` must have passed the verifier, and be on the side that `config` says.
    pub fn new(domain: &'a dyn Domain, function: &'a Function, cuts: &'a Cuts, config: Config<'a>) -> Result<Self> {
        if config.setting.is_strict || config.side == Side::StrictTarget {
            return Err(Halt::CannotCut("with --strict, a phi of the target may hold poison"));
        }
        let setting = config.setting;
        let mut machine = Machine::new(domain, function, config, Foresight::default())?;
        machine.check_wave()?;
        if machine.uses.iter().any(|uses| uses.writes > 1) {
            return Err(Halt::CannotCut("a virtual register is written twice"));
        }
        for vreg in cuts.of(machine.config.side).used_in_other_pieces(function) {
            machine.uses[vreg.index()].is_kept = true;
        }

        let named = set_by_name(setting, function);
        let impossible = machine.out.impossible;
        Ok(Walk { impossible, machine, cuts, starts: block_starts(function), gates: FxHashMap::default(), named })
    }

    /// Runs the piece that starts at `cut`. Those that dominate it must have been run, and it may be run again.
    pub fn run(&mut self, cut: Cut, relation: &Relation, config: Config<'a>) -> Result<Outcome<'a>> {
        let (machine, truth) = (&mut self.machine, self.impossible.number(1, 1));
        machine.config = Config { loops: Loops::Cut, ..config };
        machine.out = Outcome::new(machine.function, &machine.config, truth, false);
        machine.out.impossible = self.impossible;
        machine.out.memory.seal_as(cut, &machine.config.seals);
        machine.guard = truth;
        machine.carries.clear();
        machine.clock = Clock::start_at(|bits| truth.variable(Variable::Time(cut), bits));
        // A source's picks are its hints here, so there is nothing to pick anew.
        machine.redraws_left = if machine.config.side == Side::Source { 0 } else { REDRAWS };
        if cut != Cut::ENTRY {
            self.assume_state(cut, relation)?;
        }
        self.run_blocks(cut)?;
        self.note_gates(cut);
        let machine = &mut self.machine;

        let is_lost = |taint: Taint| taint.origin != Origin::None;
        let is_handed_on = |unit| {
            let is_live_at = |cut| self.cuts.units(cut).any(|(other, is_live)| is_live && other == unit);
            machine.out.arrivals.iter().any(|arrival| is_live_at(arrival.cut))
        };
        let keeps_pointer =
            self.cuts.written.iter().any(|unit| is_handed_on(unit) && is_lost(machine.out.registers.unit_taint(unit)));
        if keeps_pointer || is_lost(machine.out.memory.taint) {
            return Err(Halt::CannotCut("a pointer to a slot is kept in memory or in a physical register"));
        }
        if !machine.out.events.returns(truth).is_known_zero() {
            self.named.iter().for_each(|(name, width)| machine.out.observed.add(name, *width));
        }
        machine.out.memory.seal_the_rest();
        machine.finish()?;
        let empty = Outcome::new(machine.function, &machine.config, truth, false);
        Ok(std::mem::replace(&mut machine.out, empty))
    }

    fn note_gates(&mut self, from: Cut) {
        let division = self.cuts.of(self.machine.config.side);
        self.gates.retain(|_, gate| gate.from != from);
        for Arrival { cut, guard, phis, .. } in &self.machine.out.arrivals {
            if !phis.is_empty() && (division.runs_before_each(from, *cut) || fault!(GatesOutliveLoops)) {
                let is_only_way = division.cfg.predecessors(division.positions[cut.0].block).len() == 1;
                let is_taken = if is_only_way { guard.ones() } else { *guard };
                self.gates.insert(*cut, Gate { from, is_taken, phis: phis.clone() });
            }
        }
    }

    /// Starts from any memory, registers and phis that the invariant allows at `cut`.
    fn assume_state(&mut self, cut: Cut, relation: &Relation) -> Result<()> {
        let (side, machine) = (self.machine.config.side, &mut self.machine);
        let truth = machine.guard;
        if !fault!(PiecesShareMemory) {
            machine.out.memory.forget(Epoch::Piece { cut, seals: 0 });
        }
        if let Some(epoch) = relation.memory {
            machine.out.memory.forget_shared(epoch);
        }
        let Position { block, offset } = self.cuts.position(side, cut);
        let setting = machine.config.setting;
        let last = machine.function.blocks[block].insts[..offset].last();
        for (unit, is_live) in self.cuts.units(cut) {
            let is_of_target = !is_live && side != Side::Source && !fault!(DeadUnitsAreShared);
            let variable = Variable::Unit { cut, name: unit.unit.clone(), is_of_target };
            let value = truth.variable(variable, unit.unit_bits.ok_or(MISFIT)?);
            let value = last.map_or(value, |call| setting.left_by(call, &unit.unit, value));
            let taint = Taint::of_bank(unit.bank);
            machine.out.registers.set_unit(unit, Slot::uniform(value.into(), taint));
        }
        let insts = machine.function.blocks[block].insts.iter().enumerate();
        let phis: Vec<_> = insts.filter(|(_, inst)| offset == 0 && inst.is_phi()).collect();
        relation.check()?;
        let mut values = relation.values(side, cut, truth);
        if values.len() != phis.len() {
            return Err(MISFIT);
        }
        // A pass may add or remove a phi that only hands on a value of an earlier piece. No relation says that.
        if let Some(gate) = self.gates.get(&cut) {
            for (index, (value, &received)) in values.iter_mut().zip(&gate.phis).enumerate() {
                if relation.is_lone(side, index) && value.width() == received.width() {
                    *value = Value::select(gate.is_taken, received, *value);
                }
            }
        }
        (machine.block, machine.block_guard) = (block, truth);
        for ((at, phi), mut value) in phis.into_iter().zip(values) {
            let site = Site::new(self.starts[block] + at, cut.0 as u32);
            let mut step = Step::in_this_lane(machine, phi, site.aside(Aside::Write, 0));
            let def = phi.defs.first().filter(|def| def.vreg().is_some() && def.sub.is_none()).ok_or(MISFIT)?;
            let taint = step.machine.phi_taint(def, Taint::default());
            if step.machine.hands_on_own_bit(def) && value.width() == 1 {
                value = step.isa().mask_of_bit(&mut step, value, !taint.divergent);
            }
            if step.width_of(def)? != Some(value.width()) {
                return Err(MISFIT);
            }

            let taint = Taint { has_open_lanes: value.lane_bit.is_some(), ..taint };
            machine.commit(phi, site, &[Slot::uniform(value, taint)])?;
        }
        Ok(())
    }

    fn run_blocks(&mut self, cut: Cut) -> Result<()> {
        let (division, machine) = (self.cuts.of(self.machine.config.side), &mut self.machine);
        let (cfg, start) = (&division.cfg, division.positions[cut.0]);
        machine.start_of_piece = start.block;
        let first = |block: usize| Site::new(self.starts[block], cut.0 as u32);
        // Cuts come after all other blocks, as an edge from any of those may lead to one.
        let key = |block| Some((division.cuts.get(&Position { block, offset: 0 }).copied(), cfg.rank(block)?));
        let mut waiting = BTreeMap::<_, Vec<Edge>>::new();
        let mut next = Some(start).filter(|_| cut != Cut::ENTRY);
        if cut == Cut::ENTRY {
            waiting
                .insert(key(0).ok_or(MISFIT)?, vec![Edge { from: None, taken: machine.guard, clock: machine.clock }]);
        }

        loop {
            if let Some(from) = next.take() {
                for (block, edge) in machine.run_block(cfg, from, first(from.block), &division.cuts)? {
                    waiting.entry(key(block).ok_or(MISFIT)?).or_default().push(edge);
                }
            }
            let Some(((cut, rank), edges)) = waiting.pop_first() else { break };
            let block = cfg.order()[rank];
            let phis = machine.receive_all(cfg, block, &edges, first(block))?;
            if let Some(cut) = cut {
                if phis.iter().any(|phi| phi.slot.taint.origin != Origin::None) {
                    return Err(Halt::CannotCut("a phi points to a private slot"));
                }
                let handed_on = phis.iter().map(|phi| machine.handed_on(phi)).collect::<Result<_>>()?;
                machine.arrive(cut, handed_on);
            } else {
                machine.commit_phis(phis)?;
                next = Some(Position { block, offset: 0 });
            }
        }
        Ok(())
    }
}

fn set_by_name(setting: &Setting, function: &Function) -> Vec<(Name, u32)> {
    let mut names = BTreeSet::new();
    for def in function.insts().flat_map(|inst| inst.writes()) {
        if let Reg::Physical(name) = &def.reg
            && !def.flags.intersects(RegFlags::IMPLICIT | RegFlags::DEAD)
        {
            names.insert(name);
        }
    }
    names.into_iter().filter_map(|name| Some((name.clone(), setting.layout(name).ok()?.width()?))).collect()
}

impl Step<'_, '_> {
    /// A piece is mostly proved by equal terms. So a generic selection is made word by word where its target's must be.
    pub(crate) fn selected_at_once(&self, bits: u32) -> u32 {
        let word =
            self.setting().target_selects_bits.filter(|word| self.machine.is_cut() && bits.is_multiple_of(*word));
        word.unwrap_or(bits)
    }
}

impl Outcome<'_> {
    pub fn has_call(&self) -> bool {
        self.events.has_call()
    }

    /// Whether each epoch of memory means the same in another run of this piece.
    pub fn is_sealed_as(&self, other: &Outcome) -> bool {
        self.memory.sealed_stores() == other.memory.sealed_stores()
    }

    /// Whether execution may stop in it for good, so that nothing later excuses it.
    pub fn may_stop(&self) -> bool {
        self.has_call() || self.events.has_volatile_store()
    }

    /// For a piece, the epoch that memory is in where it ends, if nothing has changed it since that began.
    pub fn last_epoch(&self) -> Option<Epoch> {
        self.memory.unchanged_epoch().filter(|_| !self.has_call())
    }
}

impl<'a> Machine<'a> {
    /// Of a lane mask, the next piece knows only this lane's bit.
    fn hands_on_own_bit(&self, phi: &RegOperand) -> bool {
        phi.vreg().is_some_and(|vreg| self.wave().is_only_mask(vreg))
    }

    fn handed_on(&mut self, &Phi { inst, site, slot }: &Phi<'a>) -> Result<Value<'a>> {
        let def = &inst.defs[0];
        if slot.taint.divergent && !self.phi_taint(def, Taint::default()).divergent {
            return Err(Halt::CannotCut("it is not known which phis may differ between lanes"));
        }
        if !self.hands_on_own_bit(def) {
            return Ok(slot.this);
        }
        let mut step = Step::in_this_lane(self, inst, site.aside(Aside::Write, 0));
        Ok(step.isa().own_bit(&mut step, slot.this)?.unwrap_or(slot.this))
    }

    /// Ends the path at hand.
    pub(super) fn arrive(&mut self, cut: Cut, phis: Vec<Value<'a>>) {
        self.out.arrivals.push(Arrival { cut, guard: self.guard, phis, time: self.clock.now });
        self.guard = self.guard.like(0);
    }
}
