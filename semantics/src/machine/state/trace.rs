//! The one ordered trace of what a function does that can be seen while it runs: sinks, volatile and atomic
//! accesses, calls, the return.

use mirtv_ir::Name;
use mirtv_ir::target::{Exit, Layout};

use super::accesses::Access;
use super::call::{Call, Callee};
use super::clock::Clock;
use crate::{Value, Word};

pub(crate) struct Event<'a> {
    pub guard: Word<'a>,
    pub start: Clock<'a>,
    /// Names the event in every domain.
    pub key: u64,
    pub kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    Sink(Sink<'a>),
    Volatile(Access<'a>),
    Call(Call<'a>),
    /// An atomic access that orders no other memory.
    Relaxed(Call<'a>),
    /// `None` for falling off the end of a test.
    Return(Option<Return<'a>>),
}

/// An operand of an instruction that only keeps values alive.
pub(crate) struct Sink<'a> {
    pub name: String,
    pub spot: Spot,
    pub value: Value<'a>,
    /// Whether the register holds a boolean for each lane.
    pub is_lane_bit: bool,
    /// This lane's bit, for a selected register that could be a lane mask.
    pub as_lane_bit: Option<Value<'a>>,
}

pub(crate) struct Return<'a> {
    pub exit: Exit,
    /// Where it goes, if that is in a register.
    pub address: Option<Value<'a>>,
    pub immediate: i64,
    /// The physical registers that it keeps alive for the caller.
    pub results: Vec<(Name, Layout)>,
    /// Those that it claims to write. No hardware does, and some tests say so.
    pub definitions: Vec<&'a Name>,
    /// Whether it ends a tail call, and so hands on whatever registers that leaves.
    pub is_tail: bool,
}

impl Event<'_> {
    pub(in crate::machine) fn ticks(&self) -> u32 {
        match &self.kind {
            Kind::Volatile(access) => access.bytes,
            Kind::Call(Call { callee: Callee::Atomic(atomic), .. })
            | Kind::Relaxed(Call { callee: Callee::Atomic(atomic), .. }) => atomic.bytes.max(1),
            _ => 1,
        }
    }
}

/// The events of all paths, in an order that agrees with each.
#[derive(Default)]
pub struct Trace<'a> {
    events: Vec<Event<'a>>,
    /// For each event, the latest time at which it or an earlier one may end.
    ended_by: Vec<u64>,
    /// For each event, the earliest time at which it or a later one may start.
    not_before: Vec<u64>,
}

impl<'a> Trace<'a> {
    pub(in crate::machine) fn push(&mut self, event: Event<'a>) {
        let (earliest, end) = (event.start.earliest, event.start.latest + u64::from(event.ticks()));
        self.ended_by.push(self.ended_by.last().map_or(end, |&before| before.max(end)));
        self.not_before.iter_mut().rev().take_while(|time| **time > earliest).for_each(|time| *time = earliest);
        self.not_before.push(earliest);
        self.events.push(event);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Event<'a>> {
        self.events.iter()
    }

    pub(in crate::machine) fn only_volatile(&self) -> Trace<'a> {
        let mut trace = Trace::default();
        for &Event { guard, start, key, ref kind } in &self.events {
            if let Kind::Volatile(access) = *kind {
                trace.push(Event { guard, start, key, kind: Kind::Volatile(access) });
            }
        }
        trace
    }

    /// All the events that may be under way at some time in the `ticks` from `start`.
    pub(crate) fn during(&self, start: Clock, ticks: u32) -> impl Iterator<Item = &Event<'a>> + Clone {
        let (from, to) = (start.earliest, start.latest + u64::from(ticks));
        let first = self.ended_by.partition_point(|&end| end <= from);
        let last = self.not_before.partition_point(|&time| time < to);
        let overlaps =
            move |event: &&Event| event.start.earliest < to && from < event.start.latest + u64::from(event.ticks());
        self.events[first..last.max(first)].iter().filter(overlaps)
    }

    pub(crate) fn has_call(&self) -> bool {
        self.events.iter().any(|event| matches!(event.kind, Kind::Call(_)))
    }

    pub(crate) fn has_volatile_store(&self) -> bool {
        self.events.iter().any(|event| matches!(event.kind, Kind::Volatile(Access { stored: Some(_), .. })))
    }

    /// Whether the function returns.
    pub(crate) fn returns(&self, truth: Word<'a>) -> Word<'a> {
        let returns = self.events.iter().filter(|event| matches!(event.kind, Kind::Return(_)));
        returns.fold(!truth, |any, event| any | event.guard)
    }
}

/// An instruction, by its index in the function, and the operand that it passes on if it does not compute the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub inst: usize,
    pub operand: Option<usize>,
}
