//! The obligations that a run broke, as a counterexample tells them.

use std::cmp::Reverse;

use mirtv_semantics::{Bits, Cell, Obligation, Outcome, Place, Spot};
use rustc_hash::{FxHashMap, FxHashSet};

use super::first_wrong::{self, Traced};
use crate::{Difference, Kind};

/// A broken obligation.
pub(super) struct Violation {
    pub difference: Difference,
    /// `None` for a rule of behaviour.
    pub bits: Option<Bits>,
    is_poison: bool,
    is_sink: bool,
    /// The wrong bits of registers and memory.
    cells: Vec<Cell>,
    /// Where the source and the target hand over the value.
    spots: [Option<Spot>; 2],
    /// A wrong bit of the target's value there.
    bit: Option<u32>,
}

impl Violation {
    /// `sides` are the source's outcome and the target's. Only traced ones tell where a value comes from.
    pub(super) fn of(obligation: &Obligation, sides: [&Outcome; 2], is_traced: bool) -> Option<Violation> {
        let bits = obligation.wrong_bits().known().filter(|bits| !bits.is_zero())?;
        let place = obligation.place.to_string();
        let (difference, bits) = match obligation.place {
            Place::Behaviour(rule) => {
                (Difference { place, expected: rule.into(), got: "broken".into(), wrong_bits: None }, None)
            }
            _ => {
                let [expected, got] =
                    [obligation.expected, obligation.got].map(|value| value.show().unwrap_or_default());
                (Difference { place, expected, got, wrong_bits: Some(bits.to_string()) }, Some(bits))
            }
        };
        let cells =
            bits.as_ref().filter(|_| is_traced).map_or(Vec::new(), |bits| sides[1].cells(&obligation.place, bits));
        let (spots, bit) = match cells.first().map(|cell| sides.map(|side| side.writer(cell))) {
            Some(writers) => (writers.map(|writer| writer.map(|(spot, _)| spot)), writers[1].and_then(|(_, bit)| bit)),
            None => (obligation.spots, bits.as_ref().and_then(lowest_bit)),
        };
        let is_sink = matches!(obligation.place, Place::Sink(_));
        Some(Violation { difference, bits, is_poison: false, is_sink, cells, spots, bit })
    }

    /// For a sink, the index of the source's instruction, since several may have one name.
    pub(super) fn sink(&self) -> Option<usize> {
        self.spots[0].filter(|_| self.is_sink).map(|spot| spot.inst)
    }

    /// The target's value is wrong only for some of its arbitrary values.
    pub(super) fn mark_as_poison(&mut self) {
        (self.is_poison, self.difference.got) = (true, "poison".into());
    }
}

fn lowest_bit(bits: &Bits) -> Option<u32> {
    (0..bits.width()).find(|&bit| bits.bit(bit))
}

/// The earliest line of the target to which a fault of this kind leads back.
pub(super) fn first_line(all: &[Violation], kind: Kind, [source, target]: &[Traced; 2]) -> Option<usize> {
    let line = |violation: &Violation| {
        let spot = violation.spots[1]?;
        match (kind, &violation.bits) {
            (_, None) => Some(spot.inst),
            (Kind::Poison, _) => Some(first_wrong::of_poison(target, spot)),
            (Kind::Value, _) if !violation.is_poison => {
                Some(first_wrong::of_value(source, target, violation.spots[0], spot, violation.bit))
            }
            _ => None,
        }
    };
    all.iter().filter_map(line).min()
}

/// Leaves out a place whose wrong bits another one shows, and gives sinks of one name a number.
pub(super) fn each_once(all: Vec<Violation>) -> Vec<Difference> {
    let mut ranked: Vec<(usize, Violation)> = all.into_iter().enumerate().collect();
    ranked.sort_by_key(|(_, violation)| (violation.is_poison, Reverse(violation.cells.len())));
    let (mut cells, mut places) = (FxHashSet::default(), FxHashSet::default());
    ranked.retain(|(_, violation)| {
        let count = cells.len();
        cells.extend(violation.cells.iter().cloned());
        let rule = violation.bits.is_none().then(|| violation.difference.expected.clone());
        (violation.cells.is_empty() || cells.len() > count)
            && places.insert((violation.difference.place.clone(), rule, violation.sink()))
    });
    ranked.sort_by_key(|(position, _)| *position);
    let mut counts = FxHashMap::<String, usize>::default();
    let named = |(_, Violation { mut difference, is_sink, .. }): (usize, Violation)| {
        let count = counts.entry(difference.place.clone()).and_modify(|count| *count += 1).or_insert(1);
        if is_sink && *count > 1 {
            difference.place += &format!(" ({count})");
        }
        difference
    };
    ranked.into_iter().map(named).collect()
}
