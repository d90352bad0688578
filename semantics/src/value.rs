//! What a register holds: bits, each of which may be marked undef or poison.

use crate::Word;

/// Bits under a mark mean nothing, so any may stand there.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub bits: Word<'a>,
    /// The bits that may be anything, each on its own and anew at each use. `None` if there are none.
    pub undef: Option<Word<'a>>,
    pub poison: Option<Word<'a>>,
    /// For a lane mask, this lane's bit of `bits`. It spares the solver a shift by the lane's number.
    pub(crate) lane_bit: Option<Word<'a>>,
}

impl<'a> From<Word<'a>> for Value<'a> {
    fn from(bits: Word<'a>) -> Self {
        Value { bits, undef: None, poison: None, lane_bit: None }
    }
}

/// A mark, unless it is known to be empty.
pub(crate) fn mark(word: Word<'_>) -> Option<Word<'_>> {
    (!word.is_known_zero()).then_some(word)
}

/// The union of two marks, or of two conditions.
pub(crate) fn either<'a>(a: Option<Word<'a>>, b: Option<Word<'a>>) -> Option<Word<'a>> {
    a.zip(b).map(|(a, b)| a | b).or(a).or(b)
}

impl<'a> Value<'a> {
    /// A value as wide as `like`, with every bit marked undef.
    pub(crate) fn undefined(like: Word<'a>) -> Self {
        Value { undef: Some(like.ones()), ..like.like(0).into() }
    }

    pub fn width(&self) -> u32 {
        self.bits.width()
    }

    /// The bits that are neither undef nor poison.
    pub fn defined(&self) -> Word<'a> {
        either(self.undef, self.poison).map_or_else(|| self.bits.ones(), |marked| !marked)
    }

    /// Whether any bit is poison.
    pub(crate) fn has_poison(&self) -> Option<Word<'a>> {
        self.poison.map(Word::any)
    }

    /// Applies an operation that only moves bits, or adds zeros, to the bits and to the marks.
    pub(crate) fn moved(self, operation: impl Fn(Word<'a>) -> Word<'a>) -> Self {
        let moved = |marks: Option<Word<'a>>| marks.map(&operation).and_then(mark);
        Value { bits: operation(self.bits), undef: moved(self.undef), poison: moved(self.poison), lane_bit: None }
    }

    pub fn slice(self, low: u32, width: u32) -> Self {
        if width == self.width() { self } else { self.moved(|word| word.slice(low, width)) }
    }

    /// The parts of `width` bits each, the lowest first.
    pub(crate) fn split(self, width: u32) -> impl DoubleEndedIterator<Item = Self> {
        (0..self.width() / width).map(move |index| self.slice(index * width, width))
    }

    pub(crate) fn concat(parts: &[Self]) -> Self {
        let marks = |of: fn(&Self) -> Option<Word<'a>>| {
            let all = parts.iter().map(|part| of(part).unwrap_or_else(|| part.bits.like(0)));
            parts.iter().any(|part| of(part).is_some()).then(|| Word::concat(all))
        };
        if let [only] = parts {
            return *only;
        }
        let bits = Word::concat(parts.iter().map(|part| part.bits));
        Value { bits, undef: marks(|part| part.undef), poison: marks(|part| part.poison), lane_bit: None }
    }

    /// This with `part` in place of the bits from `low` up.
    pub(crate) fn insert(self, low: u32, part: Self) -> Self {
        let high = low + part.width();
        let below = (low > 0).then(|| self.slice(0, low));
        let above = (high < self.width()).then(|| self.slice(high, self.width() - high));
        Value::concat(&[below, Some(part), above].into_iter().flatten().collect::<Vec<_>>())
    }

    /// The bits and marks of `then` if `condition` is set, else those of `otherwise`.
    pub(crate) fn select(condition: Word<'a>, then: Self, otherwise: Self) -> Self {
        if let Some(known) = condition.known() {
            return if known.is_zero() { otherwise } else { then };
        }
        let marks = |a: Option<Word<'a>>, b: Option<Word<'a>>| {
            let none = a.or(b)?.like(0);
            Some(condition.select(a.unwrap_or(none), b.unwrap_or(none)))
        };
        // Under poison stand the other arm's bits, so that a value keeps its term where a promise is made of it.
        let is_poison = |arm: Self| arm.lane_bit.is_none() && arm.poison.is_some_and(|mark| mark.is_known_ones());
        let bits = match (is_poison(then), is_poison(otherwise)) {
            (true, _) => otherwise.bits,
            (_, true) => then.bits,
            _ => condition.select(then.bits, otherwise.bits),
        };
        Value {
            bits,
            undef: marks(then.undef, otherwise.undef),
            poison: marks(then.poison, otherwise.poison),
            lane_bit: then.lane_bit.zip(otherwise.lane_bit).map(|(a, b)| condition.select(a, b)),
        }
    }

    // Logic keeps undef as a mark: each result bit is either fixed or as free as the bit that it came from.
    // Poison is left to the caller, which spreads it over the lane.

    pub(crate) fn not(self) -> Self {
        Value { bits: !self.bits, lane_bit: None, ..self }
    }

    pub(crate) fn xor(self, other: Self) -> Self {
        Value { undef: either(self.undef, other.undef), ..(self.bits ^ other.bits).into() }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        let may_be_set = |value: Self| value.undef.map_or(value.bits, |undef| undef | value.bits);
        let through = |a: Self, b: Self| a.undef.map(|undef| undef & may_be_set(b)).and_then(mark);
        Value { undef: either(through(self, other), through(other, self)), ..(self.bits & other.bits).into() }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        let has_undef = self.undef.or(other.undef).is_some();
        Value {
            undef: has_undef.then(|| self.not().and(other.not()).undef).flatten(),
            ..(self.bits | other.bits).into()
        }
    }

    /// Hexadecimal, with `?` for a digit that has an undef bit and `!` for one that has a poison bit, or the word
    /// `undef` or `poison`. `None` unless the domain knows the value.
    pub fn show(&self) -> Option<String> {
        let marked = |marks: Option<Word<'a>>| marks.unwrap_or_else(|| self.bits.like(0)).known();
        let (bits, undef, poison) = (self.bits.known()?, marked(self.undef)?, marked(self.poison)?);
        if poison.is_ones() || undef.is_ones() {
            return Some(if poison.is_ones() { "poison" } else { "undef" }.into());
        }
        let digit = |low| match (poison.slice(low, 4).is_zero(), undef.slice(low, 4).is_zero()) {
            (false, _) => Some('!'),
            (_, false) => Some('?'),
            _ => char::from_digit(bits.slice(low, 4).to_u128()? as u32, 16),
        };
        let digits: String =
            (0..self.width().div_ceil(4)).rev().map(|index| digit(4 * index)).collect::<Option<_>>()?;
        Some(format!("0x{:0>1}", digits.trim_start_matches('0')))
    }
}
