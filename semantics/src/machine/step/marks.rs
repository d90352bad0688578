//! The means that a meaning has to deal with undef, poison and booleans.

use mirtv_ir::target::True;

use super::Step;
use crate::machine::Machine;
use crate::value::{either, mark};
use crate::{OrUnsupported, Result, Side, Value, Variable, Word};

pub(super) const ON_OTHER_LANES: &str = "a computation on other lanes' bits of a mask";

impl<'a> Step<'_, 'a> {
    pub(crate) fn undef(&mut self, width: u32) -> Value<'a> {
        let key = self.key();
        self.machine.undef(key, width)
    }

    /// Says that an undef stands for the bits of a mask that other lanes have written.
    pub(crate) fn as_open_lanes(&mut self, undef: Value<'a>) -> Value<'a> {
        self.taint.has_open_lanes |= !self.is_in_wave();
        undef
    }

    /// Truncates, or extends with undef.
    pub(crate) fn any_resize(&mut self, value: Value<'a>, width: u32) -> Value<'a> {
        match width.saturating_sub(value.width()) {
            0 => value.slice(0, width),
            extra => Value::concat(&[value, self.undef(extra)]),
        }
    }

    /// Puts a free value in place of the bits that `marks` names.
    pub(crate) fn fill(&mut self, bits: Word<'a>, marks: Option<Word<'a>>) -> Word<'a> {
        let key = self.key();
        let Some(marks) = marks else { return bits };
        let hint = self.machine.hint(key, bits);
        bits & !marks | self.machine.free(key, hint) & marks
    }

    /// Picks a value for the undef bits, for this use.
    pub(crate) fn pick(&mut self, value: Value<'a>) -> Word<'a> {
        if let Some(others) = value.undef.filter(|_| value.lane_bit.is_some() || self.taint.has_open_lanes) {
            return self.fill_other_lanes(value.bits, others);
        }
        // A target's undef has no marks.
        if value.lane_bit.is_some() && self.taint.has_open_lanes {
            self.doubt(ON_OTHER_LANES);
        }
        self.taint.picked |= value.undef.is_some();
        self.fill(value.bits, value.undef)
    }

    /// The bits of a mask that other lanes wrote are not tracked, but the source cannot pick them either.
    fn fill_other_lanes(&mut self, bits: Word<'a>, others: Word<'a>) -> Word<'a> {
        self.doubt_if(ON_OTHER_LANES, others.any());
        if self.side() != Side::Source {
            self.taint.picked = true;
            return self.fill(bits, Some(others));
        }

        bits & !others | bits.input(format!("other-lanes.{:x}", self.key()), bits.width()) & others
    }

    /// The operand of a shift by `amount`. It takes a key either way.
    ///
    /// One that is picked loses its poison too, which also leaves the source fewer behaviours.
    pub(crate) fn picked_for_shift(&mut self, value: Value<'a>, amount: Word<'a>) -> Value<'a> {
        let picks = self.machine.config.picks_before_shifts && self.side() == Side::Source && amount.known().is_none();
        let picked = self.pick(Value { undef: value.undef.filter(|_| picks), ..value });
        if !picks || value.undef.is_none() {
            return value;
        }
        self.machine.out.picked_early = true;
        picked.into()
    }

    /// An operand of a computation that keeps undef as a mark.
    pub(crate) fn unpoisoned(&mut self, value: Value<'a>) -> Value<'a> {
        self.poisoned = either(self.poisoned, value.has_poison());
        Value { poison: None, ..value }
    }

    /// An operand of a computation.
    pub(crate) fn plain(&mut self, value: Value<'a>) -> Word<'a> {
        let value = self.unpoisoned(value);
        self.pick(value)
    }

    pub(crate) fn poison_if(&mut self, condition: Word<'a>) {
        self.poisoned = either(self.poisoned, mark(condition));
    }

    /// The condition under which the next result is poison, which is cleared.
    pub(crate) fn take_poison(&mut self) -> Option<Word<'a>> {
        self.poisoned.take()
    }

    pub(crate) fn computed(&mut self, result: impl Into<Value<'a>>) -> Value<'a> {
        let poisoned = self.take_poison();
        self.poisoned_if(poisoned, result.into())
    }

    pub(crate) fn poisoned_if(&mut self, condition: Option<Word<'a>>, value: Value<'a>) -> Value<'a> {
        let key = self.key();
        match condition {
            None => value,
            Some(condition) if self.side() == Side::Target && !self.machine.config.marks_poison => {
                // An earlier piece may have left marks.
                Value {
                    poison: value.poison,
                    ..condition.select(self.machine.free(key, value.bits), value.bits).into()
                }
            }
            Some(condition) => Value { poison: either(value.poison, Some(condition.repeat(value.width()))), ..value },
        }
    }

    pub(crate) fn poison_is_ub(&mut self) {
        if let Some(condition) = self.take_poison() {
            self.ub_if(condition);
        }
    }

    /// An operand that must have no undef or poison bit, or else behaviour is undefined.
    pub(crate) fn exact(&mut self, value: Value<'a>) -> Word<'a> {
        if let Some(marks) = either(value.undef, value.poison) {
            self.ub_if(marks.any());
        }
        value.bits
    }

    pub(crate) fn boolean(&self, truth: Word<'a>, width: u32, in_vector: bool) -> Result<Word<'a>> {
        if width == 1 {
            return Ok(truth);
        }
        let description = self.setting().description;
        let contents = if in_vector { description.vector_true } else { description.scalar_true };
        Ok(truth.resize(width, contents.or_unsupported("this target's wide booleans")? == True::AllOnes))
    }

    /// Reads a boolean, which is poison unless it is false or true.
    pub(crate) fn truth_of(&mut self, value: Value<'a>, in_vector: bool) -> Result<Word<'a>> {
        let word = self.plain(value);
        self.poison_if(self.boolean(word.bit(0), word.width(), in_vector)?.ne(word));
        Ok(word.bit(0))
    }
}

impl<'a> Machine<'a> {
    /// A value that the source picks, where `hint` is a likely pick, or one that is arbitrary in a target.
    pub(in crate::machine) fn free(&self, key: u64, hint: Word<'a>) -> Word<'a> {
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

    pub(in crate::machine) fn undef(&self, key: u64, width: u32) -> Value<'a> {
        let zero = self.guard.number(width, 0);
        if self.config.side == Side::Target { self.free(key, zero).into() } else { Value::undefined(zero) }
    }
}
