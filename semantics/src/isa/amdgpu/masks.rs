//! Lane masks, and the booleans that are copied to and from them.
//!
//! Of a mask only this lane's bit is tracked. The others are not known, unless the value is uniform.

use mirtv_ir::target::Bank;
use mirtv_ir::{Inst, Op, Reg, RegOperand, Type};

use super::cpus::Gpu;
use crate::domain::Lane;
use crate::inputs::SECOND_LANE;
use crate::machine::{Side, Step};
use crate::{Result, Value, Word, unsupported};

impl Gpu {
    /// This lane's number, at the width of a mask. `beside` is any word of the domain.
    fn lane(self, beside: Word<'_>) -> Word<'_> {
        beside.input("lane", self.wave.ilog2()).zext(self.wave)
    }

    /// The number of one of two lanes that run as a wave.
    pub(super) fn lane_in_wave(self, beside: Word<'_>, lane: Lane) -> Word<'_> {
        let own = self.lane(beside);
        if lane == Lane::This {
            return own;
        }
        let second = beside.input(SECOND_LANE, self.wave.ilog2()).zext(self.wave);
        second.eq(own).select(own ^ 1, second)
    }

    /// A mask of this lane alone.
    pub(super) fn own_lane(self, beside: Word<'_>) -> Word<'_> {
        beside.number(self.wave, 1) << self.lane(beside)
    }

    /// The active lanes. Outside a wave, this is one of them.
    pub(super) fn exec<'a>(self, step: &Step<'_, 'a>) -> Word<'a> {
        let beside = step.number(1, 0);
        if step.is_in_wave() {
            let bit = |lane| step.is_active(lane).zext(self.wave) << self.lane_in_wave(beside, lane);
            return bit(Lane::This) | bit(Lane::Other);
        }
        let halves = ["$exec_lo", "$exec_hi"].into_iter().take(self.wave as usize / 32);
        let at_start = Word::concat(halves.map(|half| beside.input(half, 32)));
        step.fellow_lanes().map_or(at_start, |fellows| at_start & fellows) | self.own_lane(beside)
    }

    /// `$exec`, or a half of it.
    pub(super) fn read_exec<'a>(self, step: &mut Step<'_, 'a>, name: &str) -> Value<'a> {
        let whole = self.exec(step).zext(64);
        let bits = match name {
            "exec_lo" => whole.slice(0, 32),
            "exec_hi" => whole.slice(32, 32),
            _ => whole,
        };
        if !step.inst.defs.first().is_some_and(|def| step.is_only_mask(def)) {
            step.doubt_fellow_lanes();
        }
        let is_mask = bits.width() == self.wave && name != "exec_hi" && step.makes_mask();
        Value { lane_bit: is_mask.then(|| step.number(1, 1)), ..bits.into() }
    }

    /// The number of the lane that `step` runs in. Outside a wave, the second lane is any active one.
    pub(super) fn lane_of<'a>(self, step: &Step<'_, 'a>) -> Word<'a> {
        let beside = step.number(1, 0);
        if step.lane() == Lane::This || step.is_in_wave() {
            return self.lane_in_wave(beside, step.lane());
        }
        let second = beside.input(SECOND_LANE, self.wave.ilog2()).zext(self.wave);
        (self.exec(step) >> second).bit(0).select(second, self.lane(beside))
    }

    /// This lane's bit of a mask, as a value of the lane's own. Only of a mask that was written lane by lane is it known
    /// whether the lanes agree.
    pub(super) fn lane_bit<'a>(self, step: &mut Step<'_, 'a>, mask: Value<'a>) -> Value<'a> {
        step.taint.divergent |= mask.lane_bit.is_none();
        self.bit_at_lane(step, mask)
    }

    /// The same for an operand that is a boolean of each lane, or a mask.
    pub(super) fn bit_of_operand<'a>(self, step: &mut Step<'_, 'a>, index: usize) -> Result<Value<'a>> {
        let (reg, value) = (step.reg(index)?, step.arg(index)?);
        match value.width() {
            1 if !step.inst.opcode.is_generic() && step.is_uniform(reg) => {
                unsupported("a scalar boolean as a lane mask")
            }
            1 => Ok(value),
            width if width == self.wave && step.bank(reg) != Some(Bank::PerLane) => Ok(self.lane_bit(step, value)),
            _ => unsupported("a lane mask that is not in an sgpr of the wave's size"),
        }
    }

    /// A value that is too narrow lacks the upper lanes.
    pub(super) fn bit_at_lane<'a>(self, step: &mut Step<'_, 'a>, mask: Value<'a>) -> Value<'a> {
        let whole = step.any_resize(mask, self.wave);
        match mask.lane_bit {
            Some(bit) => Value { poison: mask.has_poison(), ..bit.into() },
            None => whole.moved(|word| match word.known() {
                Some(bits) if bits.is_zero() || bits.is_ones() => word.bit(0),
                _ => (word >> self.lane_of(step)).bit(0),
            }),
        }
    }

    /// A mask of which nothing is known but this lane's bit.
    pub(super) fn mask_around<'a>(self, step: &mut Step<'_, 'a>, bit: Value<'a>) -> Value<'a> {
        let others = step.undef(self.wave);
        let others = step.as_open_lanes(others);
        self.mask(step, bit, others)
    }

    /// A mask in which each active lane has this one's bit.
    pub(super) fn mask_of_all<'a>(self, step: &mut Step<'_, 'a>, bit: Value<'a>) -> Value<'a> {
        let (word, exec) = (step.pick(bit), self.exec(step));
        let others = step.undef(self.wave).and((!exec).into()).or((word.repeat(self.wave) & exec).into());
        Value { lane_bit: Some(word), poison: bit.poison.map(|poison| poison.repeat(self.wave)), ..others }
    }

    /// The mask that a vector instruction writes. Inactive lanes get 0.
    pub(super) fn mask_of_active<'a>(self, step: &mut Step<'_, 'a>, bit: Value<'a>) -> Value<'a> {
        let word = step.pick(bit) & step.is_active(step.lane());
        let undef = step.undef(self.wave);
        let bit = Value { bits: word, undef: None, ..bit };
        let exec = self.exec(step);
        let others = match step.taint.divergent {
            false if !step.is_in_wave() => {
                let poison = bit.poison.map(|poison| poison.repeat(self.wave));
                return Value { lane_bit: Some(word), poison, ..(word.repeat(self.wave) & exec).into() };
            }
            true if step.names_other_lanes() => step.of_other_lanes("votes", &[word], self.wave).into(),
            _ => step.as_open_lanes(undef),
        };
        self.mask(step, bit, others.and(exec.into()))
    }

    /// The same for a mask that is there to be read as a number, and so has no undef.
    pub(super) fn votes<'a>(self, step: &mut Step<'_, 'a>, bit: Word<'a>) -> Value<'a> {
        step.doubt_fellow_lanes();
        if !step.taint.divergent || step.is_in_wave() || step.names_other_lanes() {
            return self.mask_of_active(step, bit.into());
        }
        let others = step.of_other_lanes("votes", &[bit], self.wave) & self.exec(step);
        self.mask(step, bit.into(), others.into())
    }

    /// A mask with `bit` for this lane and `others` for the rest.
    fn mask<'a>(self, step: &mut Step<'_, 'a>, bit: Value<'a>, others: Value<'a>) -> Value<'a> {
        let word = step.pick(bit);
        let own = word.number(self.wave, 1) << self.lane_of(step);
        let mask = others.and((!own).into()).or((word.repeat(self.wave) & own).into());
        Value { lane_bit: Some(word), poison: bit.poison.map(|poison| poison.repeat(self.wave)), ..mask }
    }

    /// As in LLVM, an s1 in a scalar class that fits a lane mask is one, unless a truncation made it.
    pub(super) fn is_typed_mask(self, class_bits: Option<u32>, ty: Option<Type>, definition: Option<&Inst>) -> bool {
        ty == Some(Type::scalar(1))
            && class_bits == Some(self.wave)
            && definition.is_none_or(|inst| inst.op() != Some(Op::Trunc))
    }

    /// A copy converts between a boolean and a lane mask, and to and from `$scc`.
    pub(super) fn copy_boolean<'a>(
        self,
        step: &mut Step<'_, 'a>,
        to: &RegOperand,
        from: &RegOperand,
        value: Value<'a>,
    ) -> Result<Value<'a>> {
        let (to_width, from_width) = (step.width_of(to)?, Some(value.width()));
        Ok(if self.is_boolean_of_mask(step, (to, to_width), (from, from_width))? {
            self.lane_bit(step, value)
        } else if self.is_boolean_of_mask(step, (from, from_width), (to, to_width))? {
            self.mask_around(step, value)
        } else if is_scc(from) {
            if step.is_lane_bit(to) && step.side() != Side::Source {
                return unsupported("a copy from $scc to a lane mask, which sets only the first lane's bit");
            }
            // `SIInstrInfo::copyPhysReg` selects 1 or 0 from scc, and sets it by a comparison with 0.
            value.moved(|word| word.zext(to_width.unwrap_or(1)))
        } else if is_scc(to) {
            let set = step.plain(value).any();
            step.computed(set)
        } else {
            value
        })
    }

    /// Whether `narrow` is a boolean and `wide` its mask. A lone physical sgpr could as well hold a 0 or a 1.
    fn is_boolean_of_mask(
        self,
        step: &Step,
        (narrow, narrow_bits): (&RegOperand, Option<u32>),
        (wide, wide_bits): (&RegOperand, Option<u32>),
    ) -> Result<bool> {
        if narrow_bits != Some(1) || is_scc(narrow) {
            return Ok(false);
        }
        let holds_mask = wide_bits == Some(self.wave) && step.is_uniform(wide) && step.type_of(wide).is_none();
        match (step.bank(narrow), &wide.reg) {
            _ if !holds_mask => Ok(false),
            (Some(Bank::LaneBit), _) => Ok(true),
            (_, Reg::Physical(name)) if self.wave == 64 || name == "vcc_lo" => Ok(true),
            (None, Reg::Physical(_)) => unsupported("an s1 with no bank, which may or may not be a lane mask"),
            (bank, _) => Ok(bank.is_none()),
        }
    }
}

fn is_scc(reg: &RegOperand) -> bool {
    reg.physical_name() == Some("scc")
}
