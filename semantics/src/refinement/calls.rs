//! The target makes the source's calls: of the same callee, with the same arguments, on the same memory. Atomic
//! accesses and fences are compared in the same way.

use super::events::contains;
use super::{Got, Pair, Place};
use crate::domain::Region;
use crate::machine::state::{Argument, Atomic, Call, Callee, Event, Kind, Writes};
use crate::{Doubt, Result, Spot, Value, Word};

impl<'a> Pair<'_, 'a> {
    /// Gives whether the target has a call that may be this one.
    pub(super) fn call(&mut self, event: &Event<'a>, from: &Call<'a>) -> Result<Word<'a>> {
        self.at_same_time(event, |pair, other, both| {
            let (to, sees_memory) = match (&event.kind, &other.kind) {
                (Kind::Call(_), Kind::Call(to)) => (to, true),
                (Kind::Relaxed(_), Kind::Relaxed(to)) => (to, false),
                _ => return Ok(false),
            };
            if from.form != to.form && !fault!(AnyCallee) {
                return Ok(false);
            }
            let spots = [from, to].map(|call| Some(Spot { inst: call.inst, operand: None }));
            match (&from.callee, &to.callee) {
                (&Callee::Address(expected), &Callee::Address(got)) if !fault!(AnyCallee) => pair.at(spots, |pair| {
                    pair.require(Place::Sink("callee".into()), both, expected, Got::new(got, ("callee", other.key)));
                }),
                (Callee::Address(_), Callee::Address(_)) => {}
                (Callee::Runtime(ours), Callee::Runtime(theirs)) if ours == theirs => {}
                (Callee::Operation(ours), Callee::Operation(theirs)) if ours == theirs => {}
                (Callee::Atomic(ours), Callee::Atomic(theirs)) if pair.may_stand_for(theirs, ours, both) => {}
                _ => return Ok(false),
            }
            // A mask is a claim about the callee, which only the source can make.
            if from.mask.map(|mask| mask.names) != to.mask.map(|mask| mask.names) {
                let what = "a call with another register mask";
                pair.forbid("a call keeps its register mask", both);
                pair.doubts.push(Doubt::new(what, both));
            }
            for argument in &from.arguments {
                let got = Got::new(passed(to, argument), ("argument", &argument.name, other.key));
                let place = Place::Sink(format!("argument {}", argument.name));
                pair.at(spots, |pair| pair.require(place, both, argument.value, got));
            }
            pair.frame_at_call(from, to, both);
            // A piece ends at its call, and its memory is compared there.
            if sees_memory && !pair.source.is_piece && !fault!(CallSeesNoMemory) {
                let sides = [(pair.source, from), (pair.target, to)];
                let since = sides.map(|(side, call)| side.memory.after_sure_call(call.logged)..call.logged);
                pair.compare_memory(since, Region::is_shared, both)?;
            }
            Ok(true)
        })
    }

    /// Whether an atomic access or a fence of the target does what one of the source does, or more.
    fn may_stand_for(&mut self, to: &Atomic, from: &Atomic, both: Word<'a>) -> bool {
        if to.order.has_unclear_scope(&from.order) {
            self.doubts.push(Doubt::new("a scope that may be wider than the source's", both));
        }
        if to.writes != from.writes && [to, from].iter().any(|it| matches!(it.writes, Writes::ResultOf(..))) {
            self.doubts.push(Doubt::new("an atomic update of a float that became another update", both));
        }
        if from.has_windows && !to.has_windows {
            self.doubts.push(Doubt::new("a flat access that became a global one", both));
            return false;
        }
        let is_alike = (to.region, to.bytes, &to.writes) == (from.region, from.bytes, &from.writes);
        is_alike && to.reads >= from.reads && (to.order.includes(&from.order) || fault!(AnyOrderingWillDo))
    }
}

/// What `call` has in the place of an argument. A register that it does not name is dead, and may hold anything.
fn passed<'a>(call: &Call<'a>, wanted: &Argument<'a>) -> Value<'a> {
    let within = |own: &Argument<'a>| match (&own.piece, &wanted.piece) {
        (Some(outer), Some(inner)) if contains(outer, inner) => {
            Some(own.value.slice(inner.low() - outer.low(), wanted.value.width()))
        }
        (None, None) if own.name == wanted.name => Some(own.value),
        _ => None,
    };
    let missing = || if fault!(ArgumentsMayBeDropped) { wanted.value } else { Value::undefined(wanted.value.bits) };
    call.arguments.iter().find_map(within).unwrap_or_else(missing)
}
