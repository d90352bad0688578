//! The target has the source's events, at the same times.
//!
//! Each event of the source must be met by the target's events that fill its time. A path ends in a return or in a call,
//! so the target can have no others.

use mirtv_ir::Name;
use mirtv_ir::target::{Layout, Piece};

use super::coverage::{ByteRange, covered};
use super::{Got, Pair, Place};
use crate::domain::Lane;
use crate::machine::state::{Access, Call, Callee, Event, Kind, Return, Sink};
use crate::{Doubt, Outcome, Result, Value, Word};

impl<'o, 'a> Pair<'o, 'a> {
    pub(super) fn events(&mut self) -> Result<()> {
        // For each kind of event, whether one of them is not met.
        let [mut sinks, mut volatile, mut exit, mut calls, mut atomics] = [!self.truth; 5];
        for event in self.source.events.iter() {
            let (broken, is_met) = match &event.kind {
                Kind::Sink(sink) => (&mut sinks, self.sink(event, sink)?),
                Kind::Volatile(access) => (&mut volatile, self.volatile(event, access)?),
                Kind::Relaxed(call) | Kind::Call(call @ Call { callee: Callee::Atomic(_), .. }) => {
                    (&mut atomics, self.call(event, call)?)
                }
                Kind::Call(call) => (&mut calls, self.call(event, call)?),
                Kind::Return(from) => (&mut exit, self.exit(event, from.as_ref())?),
            };
            *broken = *broken | self.happens(event) & !is_met;
        }
        self.forbid("the same atomic accesses and fences, in the same order, and none weaker", atomics);
        self.forbid("the same calls, in the same order", calls);
        self.forbid("each operand of a sink is reached", sinks);
        self.forbid("volatile accesses keep their order and their bytes", volatile);
        self.forbid("the same return, after the same sinks and volatile accesses", exit);
        Ok(())
    }

    fn happens(&self, event: &Event<'a>) -> Word<'a> {
        event.guard & self.source.halts.reaches(event.start.now)
    }

    /// Calls `compare` on each event of the target that may start when `event` does, with the condition that it does.
    /// Gives whether one does for which `compare` was true.
    pub(super) fn at_same_time(
        &mut self,
        event: &Event<'a>,
        mut compare: impl FnMut(&mut Self, &'o Event<'a>, Word<'a>) -> Result<bool>,
    ) -> Result<Word<'a>> {
        let mut is_met = !self.truth;
        for other in self.target.events.during(event.start, 1) {
            let at_once = other.guard & other.start.now.eq(event.start.now);
            if !at_once.is_known_zero() && compare(self, other, self.happens(event) & at_once)? {
                is_met = is_met | at_once;
            }
            is_met.check_budget()?;
        }
        Ok(is_met)
    }

    fn sink(&mut self, event: &Event<'a>, from: &Sink<'a>) -> Result<Word<'a>> {
        let lanes = self.source.setting.isa.lanes();
        self.at_same_time(event, |pair, other, both| {
            let Kind::Sink(to) = &other.kind else { return Ok(false) };
            // A register of 64 lanes that holds a boolean can only be a mask. One of 32 may hold a 0 or a 1.
            let is_mask =
                from.value.width() == 1 && (to.value.lane_bit.is_some() || lanes == 64 && to.value.width() == 64);
            let got = to.as_lane_bit.filter(|_| from.is_lane_bit || is_mask).unwrap_or(to.value);
            pair.at([Some(from.spot), Some(to.spot)], |pair| {
                pair.require(Place::Sink(from.name.clone()), both, from.value, Got::new(got, ("sink", other.key)));
            });
            Ok(true)
        })
    }

    fn exit(&mut self, event: &Event<'a>, from: Option<&Return<'a>>) -> Result<Word<'a>> {
        self.at_same_time(event, |pair, other, both| {
            Ok(match (from, &other.kind) {
                (Some(from), Kind::Return(Some(to))) => {
                    pair.return_operands(from, to, other.key, both);
                    let writes_no_more = to.definitions.iter().all(|name| from.definitions.contains(name));
                    let same_immediate = from.immediate == to.immediate || fault!(AnyReturnImmediate);
                    from.exit == to.exit && same_immediate && writes_no_more
                }
                (None, Kind::Return(_)) => true,
                (Some(_), Kind::Return(None)) => fault!(DeadEndReturns),
                _ => false,
            })
        })
    }

    fn return_operands(&mut self, from: &Return<'a>, to: &Return<'a>, key: u64, both: Word<'a>) {
        if let (Some(expected), Some(got)) = (from.address, to.address.filter(|_| !fault!(AnyReturnAddress))) {
            self.require(Place::Behaviour("the same return address"), both, expected, Got::new(got, ("address", key)));
        }
        if to.is_tail {
            if !from.is_tail && self.source.setting.calls.has_own_convention {
                self.refuse("a new tail call in a function with a calling convention of its own", both);
            }
            return;
        }
        if from.is_tail {
            self.forbid("a tail call hands on all its results", both);
            self.doubts.push(Doubt::new("a tail call that became a call and a return", both));
        }
        for (name, layout) in from.results.iter().filter(|(_, layout)| drops(to, layout)) {
            let expected = self.source.registers.read(layout, 64, Lane::This);
            let got = Got::in_register(Value::undefined(expected.bits), name, expected.width());
            self.require(Place::Behaviour("the return keeps its results alive"), both, expected, got);
        }
    }

    /// Whether the source returns this register and the target's return does not name it.
    pub(super) fn is_dropped(&self, name: &Name, layout: &Layout) -> Word<'a> {
        let returns = |side: &Outcome<'a>, is_meant: &dyn Fn(&Return) -> bool| {
            let is_counted = |event: &&Event| matches!(&event.kind, Kind::Return(Some(exit)) if is_meant(exit));
            side.events.iter().filter(is_counted).fold(!self.truth, |any, event| any | event.guard)
        };
        returns(self.source, &|exit| exit.results.iter().any(|(result, _)| result == name))
            & returns(self.target, &|exit| !exit.is_tail && drops(exit, layout))
    }

    /// The target may split a volatile access, in any order, but must finish it before it starts the next.
    fn volatile(&mut self, event: &Event<'a>, from: &Access<'a>) -> Result<Word<'a>> {
        let mut parts = Vec::new();
        for other in self.target.events.during(event.start, from.bytes) {
            let Kind::Volatile(to) = &other.kind else { continue };
            let is_alike = to.stored.is_some() == from.stored.is_some() && to.pointer.region == from.pointer.region;
            let Some(slack) = from.bytes.checked_sub(to.bytes).filter(|_| is_alike) else { continue };
            let is_inside = other.guard & (other.start.now - event.start.now).below(u64::from(slack) + 1);
            if !is_inside.is_known_zero() {
                parts.push(ByteRange::fixed(to.pointer, is_inside, to.bytes.into()));
                self.stored_part(from, to, event.guard & is_inside)?;
            }
        }
        covered(from.pointer, from.bytes, parts.into_iter())
    }

    /// Where `to` is a part of the volatile store `from`, it writes the same.
    fn stored_part(&mut self, from: &Access<'a>, to: &Access<'a>, guard: Word<'a>) -> Result<()> {
        let (Some(whole), Some(got)) = (from.stored, to.stored) else { return Ok(()) };
        let distance = to.pointer.address - from.pointer.address;
        for offset in 0..=from.bytes - to.bytes {
            let guard = guard & distance.is(offset.into());
            if !guard.is_known_zero() && !fault!(AnyVolatileValue) {
                let place = Place::Memory { region: from.pointer.region, address: from.pointer.address + offset };
                self.require(place, guard, whole.slice(8 * offset, got.width()), Got::new(got, ("volatile", to.key)));
            }
            guard.check_budget()?;
        }
        Ok(())
    }
}

/// What a return does not name is dead, and a later pass may delete what computes it.
fn drops(exit: &Return, result: &Layout) -> bool {
    let kept = || exit.results.iter().flat_map(|(_, layout)| &layout.pieces);
    !result.pieces.iter().all(|piece| kept().any(|kept| contains(kept, piece))) && !fault!(ResultsMayBeDropped)
}

pub(super) fn contains(outer: &Piece, inner: &Piece) -> bool {
    let end = |piece: &Piece| piece.bits().map_or(u32::MAX, |bits| piece.low() + bits);
    outer.unit == inner.unit && outer.low() <= inner.low() && end(inner) <= end(outer)
}
