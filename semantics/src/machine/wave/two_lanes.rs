//! Running two lanes as a wave does, in a domain that knows its values.
//!
//! The wave runs a block if either lane needs it. A lane that waits keeps its own registers and makes no access, while the
//! registers that both share change under it. Nothing here rests on the analysis of what waiting does, so these runs both
//! refute what that cannot prove and check what it can.

use mirtv_ir::target::{Bank, Control, Exit};
use mirtv_ir::{Cfg, Inst, Reg, RegOperand};
use smallvec::SmallVec;

use crate::domain::Lane;
use crate::machine::Machine;
use crate::machine::control::{Edge, Phi, block_starts};
use crate::machine::site::{Aside, Site};
use crate::machine::state::{Pointer, Slot, Taint};
use crate::machine::step::{Branches, Effects, Step};
use crate::value::either;
use crate::{OrUnsupported, Result, Side, Value, Word, unsupported};

const BOTH: [Lane; 2] = [Lane::This, Lane::Other];

pub(in crate::machine) struct Lanes<'a> {
    active: [bool; 2],
    /// Whether the second lane has taken a way from which nothing says where it comes back.
    has_lost_one: bool,
    /// The branches of the last instruction, as the second lane takes them.
    branches_of_other: Branches<'a>,
    /// What the second lane has loaded from shared memory in the instruction at hand.
    loads_of_other: Vec<(Pointer<'a>, Word<'a>)>,
}

impl Lanes<'_> {
    pub(in crate::machine) fn new() -> Self {
        Lanes { active: [true; 2], has_lost_one: false, branches_of_other: Branches::new(), loads_of_other: Vec::new() }
    }

    pub(super) fn is_active(&self, lane: Lane) -> bool {
        self.active[lane as usize]
    }

    pub(super) fn has_lost_one(&self) -> bool {
        self.has_lost_one
    }

    /// The lane whose run of a scalar instruction counts.
    fn leader(&self) -> Lane {
        if self.active == [false, true] { Lane::Other } else { Lane::This }
    }
}

/// What one lane's run of an instruction gave.
struct LaneRun<'a> {
    results: SmallVec<[Value<'a>; 2]>,
    branches: Branches<'a>,
    read_per_lane: bool,
    gathers: bool,
    taint: Taint,
}

/// The block that a lane goes to next, and what it brings for the phis there.
type Bound<'a> = Option<(usize, Vec<Phi<'a>>)>;

impl<'a> Machine<'a> {
    fn lanes(&mut self) -> &mut Lanes<'a> {
        self.lanes.get_or_insert_with(Lanes::new)
    }

    /// Takes at most `bound` edges that close a cycle.
    pub(in crate::machine) fn run_wave(&mut self, cfg: &Cfg, bound: u32) -> Result<()> {
        let starts = block_starts(self.function);
        let mut round = 0;
        let (mut block, mut from) = (0, None);
        let mut bounds = [None, None];
        loop {
            let first = Site::new(starts[block], round);
            self.enter(cfg, block, from, first, &mut bounds)?;
            let Some(wishes) = self.run_for_both(cfg, block, first)? else { return Ok(()) };
            for lane in BOTH {
                if self.lanes().is_active(lane) {
                    let next = wishes[lane as usize];
                    let phis = self.receive_from(cfg, next, Some(block), Site::new(starts[next], round))?;
                    bounds[lane as usize] = Some((next, phis));
                }
            }
            let next = self.part(block, wishes);
            round += u32::from(cfg.rank(next) <= cfg.rank(block));
            if round > bound {
                self.out.unfinished = self.guard;
                return Ok(());
            }
            (block, from) = (next, Some(block));
        }
    }

    fn receive_from(&mut self, cfg: &Cfg, block: usize, from: Option<usize>, first: Site) -> Result<Vec<Phi<'a>>> {
        self.receive_all(cfg, block, &[Edge { from, taken: self.guard, clock: self.clock }], first)
    }

    /// A shared phi goes by the wave's edge, and any other by each lane's own.
    fn enter(
        &mut self,
        cfg: &Cfg,
        block: usize,
        from: Option<usize>,
        first: Site,
        bounds: &mut [Bound<'a>; 2],
    ) -> Result<()> {
        let brought = bounds.each_mut().map(|bound| bound.take_if(|(to, _)| *to == block));
        for (number, mut phi) in self.receive_from(cfg, block, from, first)?.into_iter().enumerate() {
            let def = phi.inst.defs.first().or_unsupported("a phi with no result")?;
            if !self.is_for_all(def) {
                let own = |lane: Lane| match &brought[lane as usize] {
                    Some((_, phis)) => phis[number].slot.lane(lane),
                    None => self.kept(def, lane, phi.slot.this),
                };
                phi.slot = Slot::from_fn(true, phi.slot.taint, own);
            }
            self.commit(phi.inst, phi.site, &[phi.slot])?;
        }
        if self.config.trace {
            self.out.path.push(self.function.blocks[block].id);
        }
        for (offset, inst) in self.function.blocks[block].insts.iter().enumerate() {
            let role = self.config.setting.isa.lane_role(inst);
            let is_ready = |vreg: mirtv_ir::VReg| self.vregs[vreg.index()].is_some();
            if role.wakes_at_start(inst, &self.function.blocks[block])
                && inst.reads().filter_map(RegOperand::vreg).all(is_ready)
            {
                self.wake(inst, first.after(offset))?;
            }
        }
        Ok(())
    }

    fn wake(&mut self, inst: &'a Inst, site: Site) -> Result<()> {
        let Some(index) = self.config.setting.isa.lane_role(inst).woken() else { return Ok(()) };
        for lane in BOTH {
            let mut step = Step::new(self, inst, site.aside(Aside::Operand, index), lane, 0);
            let mask = step.arg(index)?;
            let bit = if mask.width() == 1 { Some(mask) } else { step.isa().own_bit(&mut step, mask)? };
            let lanes = self.lanes();
            lanes.active[lane as usize] |= bit.is_some_and(|bit| bit.bits.is_known_ones());
            lanes.active[Lane::Other as usize] &= !lanes.has_lost_one;
        }
        Ok(())
    }

    /// Gives the block that each lane wants next, unless the function has ended.
    fn run_for_both(&mut self, cfg: &Cfg, block: usize, first: Site) -> Result<Option<[usize; 2]>> {
        let mut wishes = [None; 2];
        for (offset, inst) in self.function.blocks[block].insts.iter().enumerate() {
            if inst.is_phi() || inst.is_debug() {
                continue;
            }
            let site = first.after(offset);
            let ours = self.run_one(inst, site).map_err(|halt| self.with_opcode(inst, halt))?;
            let theirs = std::mem::take(&mut self.lanes().branches_of_other);
            for (wish, branches) in wishes.iter_mut().zip([ours, theirs]) {
                let taken = branches.iter().find(|branch| branch.taken.is_known_ones());
                *wish = wish.or(taken.and_then(|branch| cfg.position(branch.to)));
            }
            if self.config.trace && self.out.ub.is_known_ones() {
                self.out.first_undefined.get_or_insert(site.index);
            }
            self.guard.check_budget()?;
            if self.guard.is_known_zero() || self.config.stops_when_undefined && self.out.ub.is_known_ones() {
                return Ok(None);
            }
        }
        match wishes.map(|wish| wish.or(Cfg::fallthrough(self.function, block))) {
            [Some(ours), Some(theirs)] => Ok(Some([ours, theirs])),
            _ => {
                self.dead_end();
                Ok(None)
            }
        }
    }

    fn run_one(&mut self, inst: &'a Inst, site: Site) -> Result<Branches<'a>> {
        self.wake(inst, site)?;
        match self.config.setting.control(inst) {
            Some(Control::Sink) if !self.lanes().is_active(Lane::This) => return Ok(Branches::new()),
            // The caller would go on without it.
            Some(Control::Return(exit, _)) if *exit != Exit::End && !self.lanes().is_active(Lane::This) => {
                self.ub_if(self.guard)
            }
            Some(Control::Call | Control::TailCall) => return unsupported("a call in a run of two lanes"),
            _ => {}
        }
        self.run_inst(inst, site)
    }

    /// Gives the block that the wave goes to, and leaves the lanes that want another behind.
    fn part(&mut self, block: usize, wishes: [usize; 2]) -> usize {
        let join = self.wave().waits_at.get(&block).copied();
        let lanes = self.lanes();
        if let Some(join) = join {
            (0..2).for_each(|lane| lanes.active[lane] &= wishes[lane] != join);
            return if lanes.active.contains(&true) { wishes[lanes.leader() as usize] } else { join };
        }
        if lanes.active == [true; 2] && wishes[0] != wishes[1] {
            (lanes.active[Lane::Other as usize], lanes.has_lost_one) = (false, true);
        }
        let (leader, has_lost_one) = (lanes.leader(), lanes.has_lost_one);
        self.out.has_lost_lane = has_lost_one;
        wishes[leader as usize]
    }

    /// Runs `meaning` in both lanes. In one that waits it has no effect.
    pub(in crate::machine) fn evaluate_in_wave(
        &mut self,
        inst: &'a Inst,
        site: Site,
        depth: u32,
        meaning: &dyn Fn(&mut Step<'_, 'a>) -> Result<()>,
    ) -> Result<Effects<'a>> {
        self.lanes().loads_of_other.clear();
        let mut run = |lane: Lane, site: Site| -> Result<LaneRun<'a>> {
            let ub = self.out.ub;
            let mut step = Step::new(self, inst, site, lane, depth);
            step.only_if(step.is_active(lane), |step| meaning(step).and_then(|()| step.finish()))?;
            if lane == Lane::Other && step.machine.config.source_lost_lane {
                step.machine.out.ub = ub;
            }
            let Step { results, branches, read_per_lane, gathers, taint, .. } = step;
            Ok(LaneRun { results, branches, read_per_lane, gathers, taint })
        };
        // The second lane goes first, as only the observed one moves the clock.
        let other = run(Lane::Other, site.aside(Aside::OtherLane, 0))?;
        let this = run(Lane::This, site)?;
        let taint = Taint { divergent: true, ..other.taint.join(this.taint) };
        let mut results = SmallVec::new();
        for (index, def) in inst.writes().enumerate() {
            let values = [this.results[index], other.results[index]];
            let is_for_all = this.gathers || self.is_for_all(def);
            // Of a shared boolean, each lane keeps its own bit.
            let is_boolean = values[0].width() == 1 && def.vreg().is_some() && !self.is_uniform(def);
            if this.gathers || is_for_all && !is_boolean {
                let may_be_any = this.read_per_lane && !this.gathers;
                results.push(Slot::uniform(self.for_all(inst, site, values, may_be_any), taint));
                continue;
            }
            let is_written = BOTH.map(|lane| is_for_all || inst.is_phi() || self.lanes().is_active(lane));
            let value = |lane: Lane| {
                if is_written[lane as usize] { values[lane as usize] } else { self.kept(def, lane, values[0]) }
            };
            results.push(Slot::from_fn(true, taint, value));
        }
        self.lanes().branches_of_other = other.branches;
        Ok(Effects { results, branches: this.branches })
    }

    /// Each lane sees only its own stores here, but a wave's lanes that load from one address get one value. So a run in
    /// which they do not, after a race, is one that no GPU makes.
    pub(in crate::machine) fn rule_out_race(&mut self, lane: Lane, pointer: Pointer<'a>, bits: Word<'a>) {
        let Some(lanes) = &mut self.lanes else { return };
        if lanes.active != [true; 2] || self.guard.is_known_zero() {
            return;
        }
        if lane == Lane::Other {
            return lanes.loads_of_other.push((pointer, bits));
        }
        for &(theirs, their_bits) in &lanes.loads_of_other {
            if theirs.region == pointer.region && their_bits.width() == bits.width() {
                let has_raced = theirs.address.eq(pointer.address) & !their_bits.eq(bits);
                self.out.impossible = self.out.impossible | has_raced;
            }
        }
    }

    fn is_uniform(&self, def: &RegOperand) -> bool {
        self.bank(def) == Some(Bank::Uniform)
    }

    fn is_for_all(&self, def: &RegOperand) -> bool {
        self.is_uniform(def) || def.vreg().is_some_and(|vreg| self.wave().is_shared(vreg))
    }

    /// The one value that comes of each lane's: a mask of their bits, or what the first active lane has.
    fn for_all(&mut self, inst: &'a Inst, site: Site, values: [Value<'a>; 2], may_be_any: bool) -> Value<'a> {
        let numbers = BOTH.map(|lane| self.config.setting.isa.lane_number(self.guard, lane));
        let (active, leader) = (self.lanes().active, self.lanes().leader());
        if let [Some(ours), Some(theirs)] = values.map(|value| value.lane_bit) {
            let place =
                |bit: Word<'a>, lane: usize| bit.zext(values[0].width()) << numbers[lane].zext(values[0].width());
            let poison = |lane: usize| values[lane].poison.filter(|_| active[lane]);
            return Value { poison: either(poison(0), poison(1)), ..(place(ours, 0) | place(theirs, 1)).into() };
        }
        if active != [true; 2] {
            return values[leader as usize];
        }
        let mut is_other = numbers[1].ult(numbers[0]);
        let differ = values[0].bits.known() != values[1].bits.known();
        if may_be_any && differ && self.config.side == Side::Source && !inst.is_machine_code() {
            is_other = self.free(site.aside(Aside::LanePick, 0).key, is_other);
        }
        Value::select(is_other, values[1], values[0])
    }

    /// What a register of the width of `like` holds for a lane that does not write it.
    fn kept(&self, def: &RegOperand, lane: Lane, like: Value<'a>) -> Value<'a> {
        let old = match &def.reg {
            Reg::Virtual(vreg) => self.vregs[vreg.index()].map(|slot| slot.lane(lane)),
            Reg::Physical(name) => {
                self.config.setting.layout(name).ok().map(|it| self.out.registers.read(&it, 0, lane))
            }
        };
        old.unwrap_or_else(|| like.bits.like(0).into())
    }
}
