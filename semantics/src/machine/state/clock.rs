//! Time on a path, by which the events of two functions are matched.
//!
//! A volatile access lasts a tick for each byte, so that the parts of a split one fill the time of the whole. So does an
//! atomic one, as what each byte of either reads goes by its time. Any other event lasts one tick.

use crate::Word;
use crate::domain::CALL_BITS;

pub(in crate::machine) const CLOCK_BITS: u32 = 48;

/// The time on the path at hand, and bounds on it that hold on every path.
#[derive(Clone, Copy)]
pub(crate) struct Clock<'a> {
    pub now: Word<'a>,
    pub(super) earliest: u64,
    pub(super) latest: u64,
    /// When the last volatile store ended, or 0.
    pub(in crate::machine) stored_until: Word<'a>,
    /// How many calls have been made. What lies between two is an era.
    pub calls: Word<'a>,
}

/// LangRef lets execution stop at a volatile store. So an `unreachable` after one excuses only what comes later.
#[derive(Clone, Copy)]
pub(crate) struct Halts<'a> {
    pub when: Word<'a>,
    pub(in crate::machine) at: Word<'a>,
}

impl<'a> Halts<'a> {
    pub(in crate::machine) fn never(truth: Word<'a>) -> Self {
        Halts { when: !truth, at: truth.number(CLOCK_BITS, 0) }
    }

    /// Whether execution is sure to get to what starts at `time`.
    pub(crate) fn reaches(self, time: Word<'a>) -> Word<'a> {
        if self.when.is_known_zero() { !self.when } else { !self.when | time.ult(self.at) }
    }
}

impl<'a> Clock<'a> {
    pub(in crate::machine) fn start(truth: Word<'a>) -> Self {
        let zero = truth.number(CLOCK_BITS, 0);
        Clock { now: zero, earliest: 0, latest: 0, stored_until: zero, calls: truth.number(CALL_BITS, 0) }
    }

    /// At a time that is not known, of which `any` gives the bits.
    pub(in crate::machine) fn start_at(any: impl Fn(u32) -> Word<'a>) -> Self {
        let now = any(CLOCK_BITS);
        Clock { now, calls: any(CALL_BITS), ..Clock::start(now.number(1, 1)) }
    }

    pub(in crate::machine) fn after(self, ticks: u32) -> Self {
        let wide = u64::from(ticks);
        Clock { now: self.now + ticks, earliest: self.earliest + wide, latest: self.latest + wide, ..self }
    }

    pub(in crate::machine) fn select(condition: Word<'a>, then: Self, otherwise: Self) -> Self {
        let (earliest, latest) = (then.earliest.min(otherwise.earliest), then.latest.max(otherwise.latest));
        let now = if earliest == latest { then.now } else { condition.select(then.now, otherwise.now) };
        let either = |a: Word<'a>, b: Word<'a>| if a.id() == b.id() { a } else { condition.select(a, b) };
        let (stored_until, calls) =
            (either(then.stored_until, otherwise.stored_until), either(then.calls, otherwise.calls));
        Clock { now, earliest, latest, stored_until, calls }
    }
}
