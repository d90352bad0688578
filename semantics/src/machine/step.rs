//! Running one instruction: its meaning in each lane, then the writes of its results.

use mirtv_ir::target::Rest;
use mirtv_ir::{BlockId, Flags, Function, Inst, Op, Operand, Reg, RegFlags, RegOperand, Target};
use smallvec::SmallVec;

use super::consumed::Consumed;
use super::{Machine, Origin, Side, Slot, Taint};
use crate::domain::{Lane, mix};
use crate::isa::Isa;
use crate::{Bits, Halt, Result, Setting, Value, Variable, Word, generic};

/// An instruction at one point of the execution.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// The instruction's index in the function.
    pub index: usize,
    pub round: u32,
    /// The root of the keys of the variables that arise here.
    pub key: u64,
}

/// Why a site needs keys apart from those of its meaning.
#[derive(Clone, Copy)]
pub(super) enum Aside {
    OtherLane = 1,
    LanePick,
    Write,
    Operand,
    SecondLook,
    Clobber,
    OpenFloat,
}

impl Site {
    pub(super) fn new(index: usize, round: u32) -> Site {
        Site { index, round, key: mix(index as u64 + 1, round.into()) }
    }

    pub(super) fn after(self, count: usize) -> Site {
        Site::new(self.index + count, self.round)
    }

    /// The same place with fresh keys.
    pub(super) fn aside(self, why: Aside, number: usize) -> Site {
        Site { key: mix(mix(!self.key, why as u64), number as u64), ..self }
    }
}

/// What an instruction does, apart from memory and events.
pub(super) struct Effects<'a> {
    /// In each lane, implicit definitions last.
    pub results: SmallVec<[Slot<'a>; 2]>,
    pub branches: Branches<'a>,
}

/// The first that is taken counts.
pub(super) type Branches<'a> = SmallVec<[Branch<'a>; 1]>;

#[derive(Clone, Copy)]
pub(super) struct Branch<'a> {
    pub to: BlockId,
    pub taken: Word<'a>,
    /// Whether `taken` rests on a pick for undef.
    pub is_picked: bool,
}

impl<'a> Machine<'a> {
    /// Runs an instruction that has a meaning, and gives its branches.
    pub(super) fn step(&mut self, inst: &'a Inst, site: Site) -> Result<Branches<'a>> {
        self.guard.expect(inst.defs.first().and_then(|def| self.function.reg(def.vreg()?).ty));
        let Effects { mut results, branches } = self.evaluate(inst, site, 0, &Step::meaning)?;
        // LangRef makes a branch on undef undefined: that is, one that may go either way when undef is picked again.
        if self.config.setting.is_strict && branches.iter().any(|branch| branch.is_picked) {
            let again = self.evaluate(inst, site.aside(Aside::SecondLook, 0), 1, &Step::meaning)?.branches;
            branches.iter().zip(again).for_each(|(first, second)| self.ub_if(first.taken ^ second.taken));
        }
        results.iter_mut().for_each(|slot| self.offer_for_replacement(slot));
        self.commit(inst, site, &results)?;
        Ok(branches)
    }

    fn offer_for_replacement(&self, slot: &mut Slot<'a>) {
        let Some(replace) = self.config.replace.filter(|_| slot.this.lane_bit.is_none()) else { return };
        let differs_in_other_lane = self.out.has_second_lane && slot.taint.divergent;
        if !(differs_in_other_lane && slot.taint.picked)
            && let Some(bits) = replace(&slot.this, slot.taint.picked)
        {
            (slot.this.bits, slot.taint.picked) = (bits, false);
            if !slot.taint.divergent {
                slot.other = slot.this;
            }
        }
    }

    /// Runs `meaning` in each lane. `depth` counts the instructions that wait for this one to be run again.
    pub(super) fn evaluate(
        &mut self,
        inst: &'a Inst,
        site: Site,
        depth: u32,
        meaning: &dyn Fn(&mut Step<'_, 'a>) -> Result<()>,
    ) -> Result<Effects<'a>> {
        if self.lanes.is_some() {
            return self.evaluate_in_wave(inst, site, depth, meaning);
        }
        let start = self.clock;
        let reads_scattered = self.wave().reads_scattered(site.index);
        let mut step = Step::new(self, inst, site, Lane::This, depth);
        if reads_scattered {
            step.take_from_own_lane();
        }
        meaning(&mut step)?;
        step.finish()?;
        let leaves_lane = |def| step.taint.divergent && step.read_per_lane && (step.gathers || step.is_uniform(def));
        let leaves_lane: SmallVec<[bool; 2]> = inst.writes().map(leaves_lane).collect();
        let Step { results: first, mut taint, branches, touched_memory, gathers, .. } = step;
        let mut second = None;
        if self.out.has_second_lane && (taint.divergent || touched_memory) {
            // Both lanes run at one time.
            let end = std::mem::replace(&mut self.clock, start);
            let mut step = Step::new(self, inst, site.aside(Aside::OtherLane, 0), Lane::Other, depth);
            meaning(&mut step)?;
            step.finish()?;
            if reads_scattered {
                step.forget_results();
            }
            taint = taint.join(step.taint);
            second = Some(step.results);
            self.clock = end;
        }
        for vreg in inst.writes().filter_map(RegOperand::vreg).filter(|_| touched_memory) {
            self.uses[vreg.index()].is_from_memory = true;
        }
        let mut results = SmallVec::new();
        for (index, &this) in first.iter().enumerate() {
            let other = second.as_ref().map_or(this, |second| second[index]);
            let is_flag = this.width() == 1 && index >= inst.defs.len();
            let may_be_open = this.undef.is_some() || this.lane_bit.is_some() || is_flag;
            let taint = Taint { has_open_lanes: taint.has_open_lanes && may_be_open, ..taint };
            results.push(if leaves_lane[index] && this.lane_bit.is_none() {
                let value = if self.is_cut() {
                    self.of_first_lane(site.index, site.round, this)
                } else {
                    self.needs_second_lane = true;
                    Value::select(self.reads_other_lane(inst, site, gathers), other, this)
                };
                Slot::uniform(value, Taint { divergent: false, ..taint })
            } else {
                Slot { this, other, taint }
            });
        }
        Ok(Effects { results, branches })
    }

    /// Which lane a move to a shared register reads. The hardware reads the first active lane, the same in every move.
    /// A copy or a generic instruction of the source promises only some lane.
    fn reads_other_lane(&mut self, inst: &Inst, site: Site, gathers: bool) -> Word<'a> {
        let first_active = self.is_other_lane_first(site.index, site.round);
        let key = Site::new(site.index, site.round).aside(Aside::LanePick, 0).key;
        if self.config.side == Side::Source && !inst.is_machine_code() && !gathers {
            self.free(key, first_active)
        } else {
            first_active
        }
    }

    /// A value that the source picks, where `hint` is a likely pick, or one that is arbitrary in a target.
    pub(super) fn free(&self, key: u64, hint: Word<'a>) -> Word<'a> {
        match self.config.side {
            // A pick must not depend on a later trip round a loop, and a hint is known where the pick is made.
            Side::Source if self.is_cut() => hint,
            Side::Source => hint.variable(Variable::Choice { key, hint: hint.id() }, hint.width()),
            Side::Target | Side::StrictTarget => hint.variable(Variable::Arbitrary(key), hint.width()),
        }
    }

    /// The hint for a pick in place of marked `bits`.
    ///
    /// Bits that were replaced may, under their marks, depend on another piece. So they are no pick in
    /// a piece, and what stood at the same place in the plain run is.
    pub(super) fn hint(&mut self, key: u64, bits: Word<'a>) -> Word<'a> {
        if self.config.side != Side::Source || !self.is_cut() {
            return bits;
        }
        if self.config.replace.is_none() {
            self.picks.insert(key, bits);
            return bits;
        }
        let plain = self.picks.get(&key).copied();
        plain.filter(|pick| pick.width() == bits.width()).unwrap_or(bits.number(bits.width(), 0))
    }

    pub(super) fn undef(&self, key: u64, width: u32) -> Value<'a> {
        let zero = self.guard.number(width, 0);
        if self.config.side == Side::Target { self.free(key, zero).into() } else { Value::undefined(zero) }
    }

    pub(super) fn commit(&mut self, inst: &'a Inst, site: Site, results: &[Slot<'a>]) -> Result<()> {
        for (position, def) in self.in_order_of_writing(inst) {
            let Some(&slot) = results.get(position) else { continue };
            match &def.reg {
                Reg::Virtual(vreg) => {
                    self.out.values.extend(self.is_cut().then_some(slot.this.bits));
                    self.out.kept.extend(self.uses[vreg.index()].is_kept.then_some(slot.this.bits));
                    self.define(*vreg, slot)
                }
                // The machine keeps track of the active lanes by itself.
                Reg::Physical(_) if def.flags.contains(RegFlags::IMPLICIT) && self.is_active_lanes(def) => {}
                Reg::Physical(name) => {
                    self.write_physical(name, def.flags, slot, site.aside(Aside::Write, position))?
                }
            }
        }
        if let Some(traced) = self.out.results.get_mut(site.index) {
            *traced = results.iter().take(inst.defs.len()).map(|slot| slot.this).collect();
        }
        Ok(())
    }

    fn is_active_lanes(&self, reg: &RegOperand) -> bool {
        matches!(&reg.reg, Reg::Physical(name) if self.config.setting.description.active_lanes.contains(&name.as_str()))
    }

    pub(super) fn write_physical(
        &mut self,
        name: &mirtv_ir::Name,
        flags: RegFlags,
        mut slot: Slot<'a>,
        site: Site,
    ) -> Result<()> {
        let (layout, width) = (self.config.setting.layout(name)?, slot.this.width());
        let first = &layout.pieces[0];
        if !flags.intersects(RegFlags::IMPLICIT | RegFlags::DEAD) {
            self.out.observed.add(name, width);
        }
        if self.config.trace {
            self.out.register_writes.push((site.index, name.clone(), width));
        }
        // Nothing may read a dead register, and a later pass may delete what writes it.
        if flags.contains(RegFlags::DEAD) {
            slot = Slot::uniform(self.undef(site.key, width), Taint::default());
        }
        let loses_rest = matches!(first.part, Some((_, Rest::Lost))) && !fault!(PartKeepsRest);
        let lost = first.unit_bits.filter(|_| loses_rest).map(|bits| self.undef(site.key, bits));
        self.out.registers.write(&layout, slot, lost, self.guard, self.out.has_second_lane)
    }
}

/// One instruction in one lane: all that a meaning can do.
///
/// A computing meaning takes its operands through [`Step::plain`] and gives its result through [`Step::computed`],
/// which is poison if anything that was read since the last result was, or if [`Step::poison_if`] said so.
pub(crate) struct Step<'m, 'a> {
    pub(super) machine: &'m mut Machine<'a>,
    pub inst: &'a Inst,
    pub(super) site: Site,
    pub(super) lane: Lane,
    pub(super) depth: u32,
    /// Of all that has been read, which the results inherit.
    pub taint: Taint,
    /// Whether the result points into the object that an operand does, as a copy or an offset from it does.
    pub keeps_origin: bool,
    /// Whether something has been read that each lane has of its own.
    pub(super) read_per_lane: bool,
    /// Whether its results are those of the first active lane.
    pub(super) gathers: bool,
    pub(super) touched_memory: bool,
    /// Whether its accesses are those of an atomic event.
    pub(super) is_atomic: bool,
    pub(super) results: SmallVec<[Value<'a>; 2]>,
    pub(super) poisoned: Option<Word<'a>>,
    /// The operands with the flag `undef` that have been read.
    pub(super) undef_reads: Vec<(Reg, Value<'a>)>,
    pub(super) consumed: Consumed,
    pub(super) branches: Branches<'a>,
    keys: u64,
    /// How many values have been left open about floats.
    pub(super) opened: u64,
}

impl<'m, 'a> Step<'m, 'a> {
    pub(super) fn new(machine: &'m mut Machine<'a>, inst: &'a Inst, site: Site, lane: Lane, depth: u32) -> Self {
        Step {
            machine,
            inst,
            site,
            lane,
            depth,
            taint: Taint::default(),
            keeps_origin: false,
            read_per_lane: false,
            gathers: false,
            touched_memory: false,
            is_atomic: false,
            results: SmallVec::new(),
            poisoned: None,
            undef_reads: Vec::new(),
            consumed: Consumed::nothing_of(inst),
            branches: Branches::new(),
            keys: 0,
            opened: 0,
        }
    }

    pub(super) fn meaning(step: &mut Step<'_, 'a>) -> Result<()> {
        let generic = match step.inst.op() {
            Some(op) => generic::execute(step, op),
            None => generic::execute_named(step),
        };
        match generic {
            Err(Halt::UnknownOpcode) => step.isa().execute(step.isa().decode(step.inst)?, step),
            done => done,
        }
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        if self.inst.flags.intersects(Flags::FAST_MATH) {
            self.heed_flags_on_a_move()?;
        }
        if !self.float_modes().flags().is_empty()
            && self.inst.op() == Some(Op::Select)
            && let Some(ty) = self.inst.defs.first().and_then(|def| self.type_of(def))
        {
            self.doubt_selected_float(self.results[0], ty);
        }
        if !self.keeps_origin && self.taint.origin != Origin::None {
            self.taint.origin = Origin::Lost;
        }
        self.consumed.check(self.function(), self.inst, self.results.len(), self.setting().description)
    }

    /// `nnan` and its kin on a selection, a phi, a copy or a load say that the result is such a float. Once it is selected,
    /// and so has no type, nothing reads them.
    fn heed_flags_on_a_move(&mut self) -> Result<()> {
        let is_move = self.inst.op().is_some_and(|op| !op.is_float() || op == Op::FConstant) && self.results.len() == 1;
        let ty = self.inst.defs.first().and_then(|def| self.type_of(def));
        if let Some(ty) = ty.filter(|_| is_move && !self.consumed.flags.intersects(Flags::FAST_MATH)) {
            self.results[0] = self.moved_float(self.results[0], ty)?;
        }
        Ok(())
    }

    pub(crate) fn side(&self) -> Side {
        self.machine.config.side
    }

    pub(crate) fn target_spells_lists(&self) -> bool {
        self.setting().target_spells_lists
    }

    pub(super) fn setting(&self) -> &'a Setting<'a> {
        self.machine.config.setting
    }

    pub(crate) fn target(&self) -> &'a Target {
        &self.setting().target
    }

    pub(crate) fn isa(&self) -> &'a dyn Isa {
        &*self.setting().isa
    }

    pub(crate) fn function(&self) -> &'a Function {
        self.machine.function
    }

    pub(crate) fn constant(&self, bits: Bits) -> Word<'a> {
        self.machine.guard.beside(bits)
    }

    pub(crate) fn number(&self, width: u32, value: u128) -> Word<'a> {
        self.constant(Bits::new(width, value))
    }

    /// Whether the instruction has `flag`, which the meaning hereby takes care of.
    pub(crate) fn flag(&mut self, flag: Flags) -> bool {
        self.consumed.flags |= flag;
        self.inst.flags.intersects(flag)
    }

    /// Each call takes a key, needed or not, so that keys do not depend on what the domain knows.
    pub(super) fn key(&mut self) -> u64 {
        self.keys += 1;
        mix(self.site.key, self.keys)
    }

    /// Outside a wave, the second lane's behaviour is covered when it is the first.
    /// An instruction run again has had its effect.
    fn has_effect(&self) -> bool {
        (self.lane == Lane::This || self.is_in_wave()) && self.depth == 0
    }

    pub(crate) fn ub_if(&mut self, condition: Word<'a>) {
        if self.has_effect() {
            self.machine.ub_if(condition);
        }
    }

    /// Says that no input makes `condition` hold.
    pub(crate) fn rule_out(&mut self, condition: Word<'a>) {
        self.machine.rule_out(condition);
    }

    /// Says that this instruction is held to more than LLVM may promise. See [`Doubt`](super::Doubt).
    pub(crate) fn doubt(&mut self, what: &'static str) {
        self.machine.out.doubt(what, self.machine.guard);
    }

    /// The same only where `condition` holds.
    pub(crate) fn doubt_if(&mut self, what: &'static str, condition: Word<'a>) {
        self.machine.out.doubt(what, self.machine.guard & condition);
    }

    /// Goes to the block of operand `index` if `taken` holds. It is undefined if what was read for it is poison.
    pub(crate) fn branch_if(&mut self, taken: Word<'a>, index: usize) -> Result<()> {
        let Operand::Block(to) = *self.operand(index)? else {
            return Err(self.odd_operand(index, "is no block"));
        };
        self.branch_to(taken, to);
        Ok(())
    }

    /// The same for a block that no operand names. Of several branches, the first that is taken counts.
    pub(crate) fn branch_to(&mut self, taken: Word<'a>, to: BlockId) {
        self.poison_is_ub();
        self.branches.push(Branch { to, taken, is_picked: self.taint.picked });
    }

    /// Does `work` with its accesses and its undefined behaviour only where `condition` holds.
    pub(crate) fn only_if<T>(&mut self, condition: Word<'a>, work: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, before) = (self.machine.guard, self.machine.clock);
        self.machine.guard = outer & condition;
        let result = work(self);
        // An event that does not happen takes no time, which is how one too many is seen.
        let after = self.machine.clock;
        if after.now.id() != before.now.id() && !condition.is_known_ones() {
            self.machine.clock = super::events::Clock::select(condition, after, before);
            self.machine.clock.calls = after.calls;
        }
        self.machine.guard = outer;
        result
    }
}
