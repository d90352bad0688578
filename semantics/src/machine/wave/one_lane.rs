//! What a meaning can know of the other lanes, while the machine follows only its own.
//!
//! In a piece, what the others hold is a variable that is named by the term which this lane holds and by the set of lanes.
//! Equal terms are equal in every lane, so two such values are the same just if their names are. A whole run must mean the
//! same in every domain, so there nothing is known of them, and a failure is in doubt. `two_lanes.rs` is exact.

use mirtv_ir::{RegOperand, VReg};

use crate::domain::Lane;
use crate::isa::LaneRole;
use crate::machine::Machine;
use crate::machine::state::{Slot, Taint};
use crate::machine::step::Step;
use crate::setting::{Fate, Wave};
use crate::value::either;
use crate::{Result, Side, Value, Word, unsupported};

const OF_OTHER_LANES: &str = "what other lanes hold, or which of them are active";

impl<'a> Machine<'a> {
    pub(in crate::machine) fn wave(&self) -> &'a Wave {
        self.config.setting.wave(self.config.side)
    }

    pub(in crate::machine) fn check_wave(&self) -> Result<()> {
        self.wave().flaw.map_or(Ok(()), unsupported)
    }

    /// That of a phi whose arms have this taint.
    pub(in crate::machine) fn phi_taint(&self, phi: &RegOperand, taint: Taint) -> Taint {
        Taint { divergent: taint.divergent || phi.vreg().is_some_and(|it| self.wave().is_divergent(it)), ..taint }
    }
}

impl<'a> Step<'_, 'a> {
    /// Whether two lanes are run as a wave runs them. Nothing is then unknown of either.
    pub(crate) fn is_in_wave(&self) -> bool {
        self.machine.lanes.is_some()
    }

    /// One bit. It is 1 unless the machine runs a wave.
    pub(crate) fn is_active(&self, lane: Lane) -> Word<'a> {
        self.number(1, self.machine.lanes.as_ref().is_none_or(|lanes| lanes.is_active(lane)).into())
    }

    pub(crate) fn lane(&self) -> Lane {
        self.lane
    }

    pub(crate) fn is_used_as_mask(&self, reg: &RegOperand) -> bool {
        reg.vreg().is_some_and(|vreg| self.machine.wave().is_used_as_mask(vreg))
    }

    pub(crate) fn is_only_mask(&self, reg: &RegOperand) -> bool {
        reg.vreg().is_some_and(|vreg| self.machine.wave().is_only_mask(vreg))
    }

    /// Whether it pays to keep this lane's bit beside the result. In a wave, masks are plain numbers.
    pub(crate) fn makes_mask(&self) -> bool {
        let is_scalar =
            matches!(self.isa().lane_role(self.inst), LaneRole::Logic(_) | LaneRole::Move | LaneRole::Select);
        self.inst.defs.first().is_some_and(|def| self.is_used_as_mask(def) || self.is_lane_bit(def))
            && (is_scalar || !self.inst.is_machine_code())
            && !self.is_in_wave()
    }

    pub(crate) fn has_second_lane(&self) -> bool {
        self.machine.out.has_second_lane
    }

    /// Says that the results come of something that each lane has of its own.
    pub(crate) fn take_from_own_lane(&mut self) {
        (self.taint.divergent, self.read_per_lane) = (true, true);
    }

    /// Which of the function's lanes are here too, unless all are.
    pub(crate) fn fellow_lanes(&self) -> Option<Word<'a>> {
        let name = self.machine.name_of_fellows(self.site.index, self.site.round)?;
        Some(self.machine.guard.input(format!("lanes.{name}"), self.isa().lanes()))
    }

    /// Says that a result rests on [`Step::fellow_lanes`].
    pub(crate) fn doubt_fellow_lanes(&mut self) {
        if self.machine.wave().is_partial(self.site.index) {
            self.doubt_other_lanes();
        }
    }

    pub(crate) fn doubt_other_lanes(&mut self) {
        if self.machine.lanes.as_ref().is_none_or(|lanes| lanes.has_lost_one()) {
            self.doubt(OF_OTHER_LANES);
        }
    }

    /// Whether [`Step::of_other_lanes`] gives the same to both functions.
    pub(crate) fn names_other_lanes(&self) -> bool {
        self.machine.is_cut()
    }

    /// So many bits that come, in the way that `how` names, of what the active lanes have for `words`.
    pub(crate) fn of_other_lanes(&mut self, how: &str, words: &[Word<'a>], width: u32) -> Word<'a> {
        let key = self.key();
        if self.machine.is_cut() {
            return self.machine.named_by_terms(self.site.index, self.site.round, how, words, width);
        }
        self.doubt(OF_OTHER_LANES);
        self.machine.unknown_bits(key, width)
    }

    /// Whether an operand that was read is poison in this lane or in another.
    pub(crate) fn poison_in_any_lane(&mut self) {
        let own = self.take_poison();
        let others = own.filter(|_| self.machine.is_cut() && self.taint.divergent);
        let others = others.map(|own| self.of_other_lanes("any", &[own], 1));
        self.poisoned = either(own, others);
    }

    /// In a wave, an operand as one of the two lanes has it.
    pub(crate) fn arg_in_lane(&mut self, index: usize, lane: Lane) -> Result<Value<'a>> {
        let own = std::mem::replace(&mut self.lane, lane);
        let value = self.arg(index);
        self.lane = own;
        value
    }

    /// For the second lane, which may have come by another path than it was run on.
    pub(in crate::machine) fn forget_results(&mut self) {
        for index in 0..self.results.len() {
            self.results[index] = self.of_other_lanes("path", &[], self.results[index].width()).into();
        }
    }

    /// Has the next result taken from the first active lane, whatever its register.
    pub(crate) fn gather(&mut self) {
        self.gathers = true;
    }

    /// An operand that only the first active lane supplies. In a whole run it must not differ between them.
    pub(crate) fn uniform_arg(&mut self, index: usize) -> Result<Value<'a>> {
        let outer = std::mem::take(&mut self.taint);
        let value = self.arg(index)?;
        let reg = self.reg(index)?;
        let slot = reg.vreg().and_then(|vreg| self.machine.vregs[vreg.index()]).filter(|_| self.is_in_wave());
        let is_seen_to_agree = slot.is_some_and(|it| it.this.bits.known() == it.other.bits.known());
        let differs = self.taint.divergent && !self.is_uniform(reg) && !is_seen_to_agree;
        self.taint = outer.combine(Taint { divergent: false, ..self.taint });
        Ok(match differs {
            false => value,
            true if self.machine.is_cut() => self.machine.of_first_lane(self.site.index, self.site.round, value),
            true => self.of_other_lanes("first", &[], value.width()).into(),
        })
    }

    /// Keeps this lane's bit beside the result of a phi that is a mask, so that it survives the merging of arms.
    pub(in crate::machine) fn keep_own_bit(&mut self) -> Result<()> {
        let mask = self.results[0];
        if mask.lane_bit.is_none() && self.is_used_as_mask(&self.inst.defs[0]) && !self.is_in_wave() {
            let bit = self.isa().own_bit(self, mask)?;
            self.results[0].lane_bit = bit.filter(|bit| bit.undef.is_none()).map(|bit| bit.bits);
            self.taint.divergent = true;
        }
        Ok(())
    }

    /// A virtual register as this instruction finds it, once the wave has run what this lane has waited for.
    pub(in crate::machine) fn after_waiting(
        &mut self,
        vreg: VReg,
        slot: Slot<'a>,
        key: u64,
    ) -> Result<(Value<'a>, Taint)> {
        let (value, scattered) = (slot.lane(self.lane), Taint { divergent: true, ..slot.taint });
        let fate = self.machine.wave().fate(self.site.index, vreg).filter(|_| !self.is_in_wave());
        let unknown = |step: &mut Self, what| {
            step.doubt(what);
            Value::from(step.machine.unknown_bits(key, value.width()))
        };
        Ok(match fate {
            None => (value, slot.taint),
            Some(Fate::Lost) if !fault!(ScalarsKeepTheirTrip) => {
                let taint = if value.width() == 1 { scattered } else { slot.taint };
                (unknown(self, "a scalar register that the wave may change while this lane waits"), taint)
            }
            Some(Fate::OwnBit) if value.width() == self.isa().lanes() => {
                let bit = self.isa().own_bit(self, value)?.unwrap_or(value);
                (self.isa().mask_of_bit(self, bit, false), scattered)
            }
            Some(Fate::OwnBit) if value.width() > 1 => {
                return unsupported("a lane mask of another width than its wave");
            }
            Some(_) if self.lane == Lane::Other => (unknown(self, OF_OTHER_LANES), scattered),
            Some(_) => (value, scattered),
        })
    }
}

impl<'a> Machine<'a> {
    /// Bits that neither function can pick, and that the other does not share.
    fn unknown_bits(&self, key: u64, width: u32) -> Word<'a> {
        match self.config.side {
            Side::Source => self.guard.input(format!("other-lanes.{key:x}"), width),
            _ => self.free(key, self.guard.number(width, 0)),
        }
    }

    /// In a piece, the lanes at an instruction are those of its cut that pass the same conditions, and those that have
    /// waited for the regions which it has left.
    fn name_of_fellows(&self, inst: usize, round: u32) -> Option<String> {
        let side = if self.config.side == Side::Source { "before" } else { "after" };
        self.wave().is_partial(inst).then(|| match self.wave().regions_left(self.start_of_piece, self.block) {
            _ if !self.is_cut() => format!("{side}.{}.{round}", self.block),
            [0, _] => format!("{round}.{}", self.block_guard.id()),
            [left, depth] => format!("{round}.{}.{left}.{depth}", self.block_guard.id()),
        })
    }

    fn named_by_terms(&self, inst: usize, round: u32, how: &str, words: &[Word<'a>], width: u32) -> Word<'a> {
        let terms = Vec::from_iter(words.iter().map(|word| word.id()).filter(|_| !fault!(OtherLanesAreAlike)));
        let fellows = self.name_of_fellows(inst, round).unwrap_or_default();
        self.guard.input(format!("{how}{terms:?}.{fellows}"), width)
    }

    /// In a piece, what the first active lane has where this one has `value`.
    pub(in crate::machine) fn of_first_lane(&self, inst: usize, round: u32, value: Value<'a>) -> Value<'a> {
        let is_this = self.named_by_terms(inst, round, "is-first", &[], 1);
        let value = Value { undef: None, ..value };
        value.moved(|word| is_this.select(word, self.named_by_terms(inst, round, "first", &[word], word.width())))
    }

    /// In a whole run, whether the first active lane is the second one.
    pub(in crate::machine) fn is_other_lane_first(&mut self, inst: usize, round: u32) -> Word<'a> {
        let Some(fellows) = self.name_of_fellows(inst, round) else { return self.guard.input("read-other-lane", 1) };
        self.out.doubt(OF_OTHER_LANES, self.guard);
        self.guard.input(format!("read-other-lane.{fellows}"), 1)
    }
}
