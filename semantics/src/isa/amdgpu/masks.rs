//! Lane masks, and the booleans that are copied to and from them.
//!
//! Of a mask only this lane's bit is tracked. The others are arbitrary, unless the value is uniform.

use mirtv_ir::target::Bank;
use mirtv_ir::{Op, Reg, RegOperand, Type, VReg};

use super::cpus::Gpu;
use crate::machine::{Side, Step};
use crate::{Result, Value, Word, unsupported};

impl Gpu {
    /// This lane's number, at the width of a mask. `beside` is any word of the domain.
    fn lane(self, beside: Word<'_>) -> Word<'_> {
        beside.input("lane", self.wave.ilog2()).zext(self.wave)
    }

    /// A mask of this lane alone.
    pub(super) fn own_lane(self, beside: Word<'_>) -> Word<'_> {
        beside.number(self.wave, 1) << self.lane(beside)
    }

    /// The active lanes, of which this is one.
    fn exec(self, beside: Word<'_>) -> Word<'_> {
        let halves = ["$exec_lo", "$exec_hi"].into_iter().take(self.wave as usize / 32);
        Word::concat(halves.map(|half| beside.input(half, 32))) | self.own_lane(beside)
    }

    /// The number of the lane that `step` runs in. The second lane is any active one.
    fn lane_of<'a>(self, step: &Step<'_, 'a>, beside: Word<'a>) -> Word<'a> {
        if !step.is_second_lane() {
            return self.lane(beside);
        }
        let second = beside.input("second-lane", self.wave.ilog2()).zext(self.wave);
        (self.exec(beside) >> second).bit(0).select(second, self.lane(beside))
    }

    /// This lane's bit of a mask, as a value of the lane's own. Only of a mask that was written lane by lane is it known
    /// whether the lanes agree.
    pub(super) fn lane_bit<'a>(self, step: &mut Step<'_, 'a>, mask: Value<'a>) -> Value<'a> {
        step.taint.divergent |= mask.lane_bit.is_none();
        self.bit_at_lane(step, mask)
    }

    /// A value that is too narrow lacks the upper lanes.
    pub(super) fn bit_at_lane<'a>(self, step: &mut Step<'_, 'a>, mask: Value<'a>) -> Value<'a> {
        let whole = step.any_resize(mask, self.wave);
        match mask.lane_bit {
            Some(bit) => Value { poison: mask.has_poison(), ..bit.into() },
            None => whole.moved(|word| (word >> self.lane_of(step, word)).bit(0)),
        }
    }

    /// A mask of which nothing is known but this lane's bit.
    pub(super) fn mask_around<'a>(self, step: &mut Step<'_, 'a>, bit: Value<'a>) -> Value<'a> {
        let others = step.undef(self.wave);
        self.mask(step, bit, others)
    }

    /// The mask that a vector instruction writes. Inactive lanes get 0.
    pub(super) fn mask_of_active<'a>(self, step: &mut Step<'_, 'a>, bit: Value<'a>) -> Value<'a> {
        let word = step.pick(bit);
        let undef = step.undef(self.wave);
        let others = if step.taint.divergent { undef } else { word.repeat(self.wave).into() };
        self.mask(step, Value { bits: word, undef: None, ..bit }, others.and(self.exec(word).into()))
    }

    /// A mask with `bit` for this lane and `others` for the rest.
    fn mask<'a>(self, step: &mut Step<'_, 'a>, bit: Value<'a>, others: Value<'a>) -> Value<'a> {
        let word = step.pick(bit);
        let own = word.number(self.wave, 1) << self.lane_of(step, word);
        let mask = others.and((!own).into()).or((word.repeat(self.wave) & own).into());
        Value { lane_bit: Some(word), poison: bit.poison.map(|poison| poison.repeat(self.wave)), ..mask }
    }

    /// As in LLVM, an s1 in a scalar class that fits a lane mask is one, unless a truncation made it.
    pub(super) fn is_typed_mask(self, step: &Step, vreg: VReg) -> bool {
        step.function().reg(vreg).ty == Some(Type::scalar(1))
            && step.class_width(vreg) == Some(self.wave)
            && step.definition(vreg).is_none_or(|inst| inst.op() != Some(Op::Trunc))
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
    matches!(&reg.reg, Reg::Physical(name) if name == "scc")
}
