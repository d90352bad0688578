//! Compares what a source and its target did on one input. It restates the rules of refinement, and shares no code with them.

use std::collections::BTreeMap;

use mirtv_ir::Name;
use mirtv_semantics::observe::{Access, Bit, Call, Callee, Event, Observation, Part, Return};

use super::memory::{self, Epoch, Place, byte, places};
use super::same::{Same, demand, same_bits};

pub(super) fn compare(source: &Observation, target: &Observation) -> Same {
    events(source, target)?;
    // Each callee sees memory. So does the caller, with the registers, unless the last callee does not return.
    let calls = count_calls(source);
    let returns = !matches!(source.events.last(), Some(Event::Call(_)));
    for epoch in 0..calls + usize::from(returns) {
        memory::compare(source, target, epoch)
            .map_err(|why| if calls > 0 { format!("after {epoch} calls, {why}") } else { why })?;
    }
    if returns { registers(source, target) } else { Ok(()) }
}

fn count_calls(side: &Observation) -> usize {
    side.events.iter().filter(|event| matches!(event, Event::Call(_))).count()
}

/// The same for a source that halted. Only its events up to the last volatile store are sure to happen.
pub(super) fn compare_until_halt(source: &Observation, target: &Observation) -> Same {
    let is_store = |event: &Event| matches!(event, Event::Volatile(access) if access.stored.is_some());
    let sure = source.events.iter().rposition(is_store).map_or(0, |last| last + 1);
    first_events(&source.events[..sure], &mut target.events.iter())
}

/// Whether some result has a defined bit, so that the function is not vacuous.
pub(super) fn has_defined_result(source: &Observation) -> bool {
    let is_defined_sink = |event: &Event| matches!(event, Event::Sink { value, .. } if is_defined(value));
    let memory = Epoch::of(source, 0);
    source.events.iter().any(|event| matches!(event, Event::Call(_) | Event::Relaxed(_)))
        || source.named.iter().any(|part| is_defined(&part.bits))
        || source.events.iter().any(is_defined_sink)
        || memory.written().any(|place| memory.last(place).is_some_and(is_defined))
}

fn is_defined(bits: &[Bit]) -> bool {
    bits.iter().any(|bit| matches!(bit, Bit::Is(_)))
}

fn events(source: &Observation, target: &Observation) -> Same {
    let mut theirs = target.events.iter();
    first_events(&source.events, &mut theirs)?;
    demand(theirs.next().is_none(), "the target has more events")
}

/// The target's next events must stand for `ours`.
fn first_events<'e>(ours: &[Event], theirs: &mut impl Iterator<Item = &'e Event>) -> Same {
    ours.iter().try_for_each(|event| match event {
        Event::Volatile(whole) => volatile(whole, theirs),
        _ => same_event(event, theirs.next().ok_or("an event is missing")?),
    })
}

fn same_event(ours: &Event, theirs: &Event) -> Same {
    match (ours, theirs) {
        // A boolean may have become a lane mask.
        (Event::Sink { value: expected, .. }, Event::Sink { value, as_lane_bit: Some(bit) }) if expected.len() == 1 => {
            same_bits("a sink", expected, bit).or_else(|_| same_bits("a sink", expected, value))
        }
        (Event::Sink { value: expected, .. }, Event::Sink { value, .. }) => same_bits("a sink", expected, value),
        (Event::FallOff, Event::FallOff | Event::Return(_)) => Ok(()),
        (Event::Return(ours), Event::Return(theirs)) => same_return(ours, theirs),
        (Event::Call(ours), Event::Call(theirs)) | (Event::Relaxed(ours), Event::Relaxed(theirs)) => {
            same_call(ours, theirs)
        }
        _ => Err("another kind of event".into()),
    }
}

fn same_call(ours: &Call, theirs: &Call) -> Same {
    match (&ours.callee, &theirs.callee) {
        (Callee::Address(expected), Callee::Address(got)) => same_bits("the callee", expected, got)?,
        (Callee::Named(expected), Callee::Named(got)) => demand(expected == got, &format!("{got} for {expected}"))?,
        (&Callee::Atomic { region, bytes, reads, writes }, got) => {
            // A store may have become an exchange.
            let is_alike = [reads, true].iter().any(|&reads| *got == Callee::Atomic { region, bytes, reads, writes });
            demand(is_alike, "another kind of atomic operation")?
        }
        _ => return Err("another kind of callee".into()),
    }
    demand(ours.mask == theirs.mask, "another register mask")?;
    ours.arguments.iter().try_for_each(|argument| {
        // A register that the call does not name is dead.
        let passed = |bit: usize| {
            let parts = theirs.arguments.iter().filter(|part| part.unit == argument.unit);
            parts.filter_map(|part| part.bits.get(bit.checked_sub(part.low)?).copied()).next().unwrap_or(Bit::Marked)
        };
        let got: Vec<Bit> = (argument.low..argument.low + argument.bits.len()).map(passed).collect();
        same_bits(&format!("the argument in {}", argument.unit), &argument.bits, &got)
    })
}

fn same_return(ours: &Return, theirs: &Return) -> Same {
    demand(ours.exit == theirs.exit && ours.immediate == theirs.immediate, "another kind of return")?;
    demand(theirs.definitions.iter().all(|name| ours.definitions.contains(name)), "the return writes a register")?;
    if let (Some(expected), Some(got)) = (&ours.address, &theirs.address) {
        same_bits("the return address", expected, got)?;
    }
    demand(theirs.is_tail || !ours.is_tail, "a tail call has become a return")
}

/// A tail call hands on every register, and a return only those that it names. The others hold arbitrary values.
pub(super) fn keeps_results(source: &Observation, target: &Observation) -> Same {
    let (Some(Event::Return(ours)), Some(Event::Return(theirs))) = (source.events.last(), target.events.last()) else {
        return Ok(());
    };
    if theirs.is_tail {
        return Ok(());
    }
    let is_kept = |part: &Part| (0..part.bits.len()).all(|at| holds(&theirs.results, &part.unit, part.low + at));
    demand(ours.results.iter().all(|part| !is_defined(&part.bits) || is_kept(part)), "the return drops a result")
}

/// The target's next events are parts of `whole`, in any order, and touch each of its bytes once.
fn volatile<'e>(whole: &Access, theirs: &mut impl Iterator<Item = &'e Event>) -> Same {
    let mut left: BTreeMap<Place, usize> = places(whole, whole.bytes.into()).zip(0..).collect();
    while !left.is_empty() {
        let Some(Event::Volatile(part)) = theirs.next() else { return Err("a volatile access is missing".into()) };
        for (index, place) in places(part, part.bytes.into()).enumerate() {
            let index_in_whole = left.remove(&place).ok_or("a volatile access to other bytes")?;
            match (&whole.stored, &part.stored) {
                (Some(ours), Some(got)) => {
                    same_bits("a volatile store", byte(&ours.value, index_in_whole), byte(&got.value, index))?
                }
                (None, None) => {}
                _ => return Err("a volatile access goes the other way".into()),
            }
        }
    }
    Ok(())
}

fn holds(parts: &[Part], unit: &Name, bit: usize) -> bool {
    parts.iter().any(|part| part.unit == *unit && (part.low..part.low + part.bits.len()).contains(&bit))
}

fn registers(source: &Observation, target: &Observation) -> Same {
    let results = match source.events.last() {
        Some(Event::Return(exit)) => &exit.results[..],
        _ => &[],
    };
    for (name, unit) in source.units.iter().chain(&target.units).filter(|(_, unit)| !unit.is_clobbered) {
        let [expected, got] = [source, target].map(|side| side.units.get(name).map_or(&unit.initial, |it| &it.last));
        let only_named_bits_count = unit.is_scratch || results.iter().any(|part| part.unit == *name && part.loses_rest);
        let counts = |index| !only_named_bits_count || holds(&source.named, name, index);
        let counted = expected.iter().enumerate().map(|(index, &bit)| if counts(index) { bit } else { Bit::Open });
        same_bits(&format!("${name}"), &counted.collect::<Vec<Bit>>(), got)?;
    }
    Ok(())
}
