//! Running one instruction: its meaning in each lane, and what the lanes hand to each other.

use mirtv_ir::{Inst, RegOperand};
use smallvec::SmallVec;

use super::{Branches, Step};
use crate::domain::Lane;
use crate::machine::Machine;
use crate::machine::site::{Aside, Site};
use crate::machine::state::{Slot, Taint};
use crate::{Result, Side, Value, Word};

/// What an instruction does, apart from memory and events.
pub(in crate::machine) struct Effects<'a> {
    /// In each lane, implicit definitions last.
    pub results: SmallVec<[Slot<'a>; 2]>,
    pub branches: Branches<'a>,
}

impl<'a> Machine<'a> {
    /// Runs an instruction that has a meaning, and gives its branches.
    pub(in crate::machine) fn step(&mut self, inst: &'a Inst, site: Site) -> Result<Branches<'a>> {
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
    pub(in crate::machine) fn evaluate(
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
}
