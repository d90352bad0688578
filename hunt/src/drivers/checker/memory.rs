//! Compares what a source and its target did to memory between two calls. As `compare`, it shares no code with refinement.

use std::collections::{BTreeMap, BTreeSet};

use mirtv_semantics::observe::{Access, Bit, Observation, Region};

use super::same::{Same, demand, same_bits};

/// One byte.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    region: Region,
    address: u128,
}

/// So many bytes are compared at the start of a slot whose life starts or ends, and its last byte.
const BYTES_OF_A_SLOT: u64 = 32;
const UNDEF: &[Bit] = &[Bit::Marked; 8];

/// What one side did after so many calls, and before the next.
pub(super) struct Epoch<'o> {
    accesses: Vec<&'o Access>,
    /// For each byte that was stored to, the position of the last store among the accesses.
    stores: BTreeMap<Place, (usize, Byte<'o>)>,
    /// The ranges that became undef, each with its position.
    forgotten: Vec<(usize, &'o Access)>,
}

#[derive(Clone, Copy)]
struct Byte<'o> {
    initial: &'o [Bit],
    last: &'o [Bit],
}

impl<'o> Epoch<'o> {
    pub(super) fn of(side: &'o Observation, calls: usize) -> Self {
        let mut epoch = Epoch { accesses: Vec::new(), stores: BTreeMap::new(), forgotten: Vec::new() };
        for (position, access) in side.accesses.iter().filter(|access| access.calls == calls).enumerate() {
            if access.forgets {
                epoch.forgotten.push((position, access));
                continue;
            }
            epoch.accesses.push(access);
            let Some(stored) = &access.stored else { continue };
            for (index, place) in places(access, access.bytes.into()).enumerate() {
                let (initial, last) = (byte(&stored.initial, index), byte(&stored.value, index));
                epoch.stores.insert(place, (position, Byte { initial, last }));
            }
        }
        epoch
    }

    /// What a byte holds at the end, if that is not what it held at the start.
    pub(super) fn last(&self, place: Place) -> Option<&'o [Bit]> {
        let stored = self.stores.get(&place);
        let later = self.forgotten.iter().filter(|(position, _)| stored.is_none_or(|(store, _)| position > store));
        let mut ranges = later.map(|(_, range)| range);
        let is_forgotten =
            ranges.any(|it| it.region == place.region && place.address.wrapping_sub(it.address) < it.bytes.into());
        if is_forgotten { Some(UNDEF) } else { stored.map(|(_, byte)| byte.last) }
    }

    pub(super) fn written(&self) -> impl Iterator<Item = Place> {
        self.stores.keys().copied()
    }
}

pub(super) fn compare(source: &Observation, target: &Observation, calls: usize) -> Same {
    let [ours, theirs] = [source, target].map(|side| Epoch::of(side, calls));
    let is_granted = |place: &Place, is_store: bool| {
        let mut grants =
            source.grants.iter().filter(|grant| grant.region == place.region && (grant.is_own || !is_store));
        grants.any(|grant| place.address.wrapping_sub(grant.address) < grant.bytes.into())
    };
    let may_be_written = |place| ours.stores.contains_key(&place) || is_granted(&place, true);
    demand(theirs.written().all(may_be_written), "a store to a byte that the source does not write")?;

    for (&place, (_, byte)) in ours.stores.iter().chain(&theirs.stores) {
        let [expected, got] = [&ours, &theirs].map(|side| side.last(place).unwrap_or(byte.initial));
        same_bits("a byte", expected, got).map_err(|why| format!("at {:#x}, {why}", place.address))?;
    }
    for (_, range) in &theirs.forgotten {
        let end = range.address.wrapping_add(range.bytes.into());
        let last = Place { region: range.region, address: end.wrapping_sub(1) };
        let mut sample = places(range, u64::from(range.bytes).min(BYTES_OF_A_SLOT)).chain([last]);
        demand(
            sample.all(|place| ours.last(place).is_some() || theirs.last(place) != Some(UNDEF)),
            "a live slot dies",
        )?;
    }

    let whole_blocks = |access: &&Access| places(access, u64::from(access.bytes).next_multiple_of(access.align));
    let readable: BTreeSet<Place> = ours.accesses.iter().flat_map(whole_blocks).collect();
    let mut touched = theirs.accesses.iter().flat_map(|access| places(access, access.bytes.into()));
    let may_be_read = |place| readable.contains(&place) || is_granted(&place, false);
    demand(touched.all(may_be_read), "a load from a block that the source does not touch")
}

/// So many bytes from where `access` starts.
pub(super) fn places(access: &Access, bytes: u64) -> impl Iterator<Item = Place> + use<> {
    let Access { region, address, .. } = *access;
    let highest = u128::MAX >> (128 - access.address_bits);
    (0..bytes).map(move |offset| Place { region, address: address.wrapping_add(offset.into()) & highest })
}

pub(super) fn byte(bits: &[Bit], index: usize) -> &[Bit] {
    &bits[8 * index..8 * index + 8]
}
