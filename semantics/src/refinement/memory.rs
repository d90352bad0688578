//! Memory that outlives the function ends as the source leaves it, and the target stays inside the source's footprint.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Got, Pair, Place};
use crate::domain::{Lane, Region};
use crate::machine::memory::{Access, Pointer, Reading};
use crate::{Doubt, Offset, Outcome, Result, Spot, Value, Word};

/// Bytes that are touched where `guard` holds.
#[derive(Clone, Copy)]
pub(super) struct Range<'a> {
    pub pointer: Pointer<'a>,
    pub guard: Word<'a>,
    pub bytes: u64,
}

/// A point of both executions: how much of each one's log of memory came before it.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub source: usize,
    pub target: usize,
}

fn shared<'o, 'a>(side: &'o Outcome<'a>) -> impl Iterator<Item = &'o Access<'a>> + Clone {
    side.memory.accesses(side.memory.logged()).filter(|access| matches!(access.pointer.region, Region::Space(_)))
}

impl<'o, 'a> Pair<'o, 'a> {
    /// The footprint keeps the target's stores inside the source's, so those are all that need comparing.
    pub(super) fn final_memory(&mut self, at_end: Word<'a>) -> Result<()> {
        let end = Moment { source: self.source.memory.logged(), target: self.target.memory.logged() };
        self.compare_memory(shared(self.source), end, at_end)
    }

    /// Compares, at a moment, the bytes that the stores among `accesses` write.
    pub(super) fn compare_memory(
        &mut self,
        accesses: impl Iterator<Item = &'o Access<'a>>,
        moment: Moment,
        guard: Word<'a>,
    ) -> Result<()> {
        for store in accesses.filter(|access| access.stored.is_some()) {
            let (pointer, bytes) = (store.pointer, store.bytes);
            let is_slot = matches!(pointer.region, Region::Object(_));
            let initial = is_slot.then(|| Value::undefined(guard.number(8 * bytes, 0)));
            let read = |side: &Outcome<'a>, logged| {
                side.memory.read(Reading { pointer, bytes, lane: Lane::This, logged, initial })
            };
            let (expected, got) = (read(self.source, moment.source)?, read(self.target, moment.target)?);
            let place = Place::Memory { region: pointer.region, address: pointer.address };
            self.require(place, guard & store.guard, expected, Got::new(got, ("memory", store.key)));
            guard.check_budget()?;
        }
        Ok(())
    }

    /// The target writes only bytes that the source writes, and reads only in aligned blocks that the source touches.
    pub(super) fn footprint(&mut self) -> Result<()> {
        let range = |access: &Access<'a>, block: u64| {
            let bytes = u64::from(access.bytes).next_multiple_of(block);
            Range { pointer: access.pointer, guard: access.guard, bytes }
        };
        let written = shared(self.source).filter(|from| from.stored.is_some()).map(|from| range(from, 1));
        let touched = shared(self.source).map(|from| range(from, from.align));
        let (written, touched) = (Allowed::new(written.collect()), Allowed::new(touched.collect()));
        let has_windows = touched.ranges.iter().any(|range| self.has_window(range.pointer));
        let mut seen = FxHashSet::default();
        for access in shared(self.target) {
            let (allowed, rule) = match access.stored {
                Some(_) if fault!(NoStoreFootprint) => continue,
                None if fault!(NoLoadFootprint) => continue,
                Some(_) => (&written, "no store to other bytes"),
                None => (&touched, "no load from other bytes"),
            };
            let guard = (!access.guard.is_known_ones()).then(|| access.guard.id());
            let is_new = seen.insert((rule, access.pointer.address_space, access.pointer.byte(0), access.bytes, guard));
            if is_new && !allowed.plainly_covers(access) {
                let strays = access.guard & !covered(access, allowed.ranges.iter().copied())?;
                let spot = Spot { inst: access.inst, operand: None };
                self.at([None, Some(spot)], |pair| pair.forbid_at_any_time(rule, strays));
            }
            if is_new && has_windows && !self.has_window(access.pointer) {
                self.stays_behind_window(access, allowed)?;
            }
        }
        Ok(())
    }

    fn has_window(&self, pointer: Pointer) -> bool {
        self.source.setting.description.space(pointer.address_space).is_some_and(|space| !space.windows.is_empty())
    }

    /// A pointer with windows may reach other memory than the same number does in an address space with none. Whether it
    /// does is not modelled, so it cannot stand for such an access.
    fn stays_behind_window(&mut self, access: &Access<'a>, allowed: &Allowed<'a>) -> Result<()> {
        let (through, plain): (Vec<Range>, Vec<Range>) =
            allowed.ranges.iter().partition(|range| self.has_window(range.pointer));
        let leaves = access.guard & !covered(access, plain.into_iter())?;
        self.forbid("a flat access stays flat", leaves);
        let when = leaves & covered(access, through.into_iter())?;
        self.doubts.push(Doubt { what: "a flat access that became a global one", when });
        Ok(())
    }
}

/// Ranges, with an index that settles most accesses without a look at each range.
struct Allowed<'a> {
    ranges: Vec<Range<'a>>,
    /// For a byte, the guards of ranges that hold it.
    guards: FxHashMap<(Region, Offset), SmallVec<[Word<'a>; 1]>>,
}

impl<'a> Allowed<'a> {
    /// So much of each range is indexed.
    const INDEXED_BYTES: u64 = 256;

    fn new(ranges: Vec<Range<'a>>) -> Self {
        let mut guards = FxHashMap::<_, SmallVec<[Word; 1]>>::default();
        for range in &ranges {
            for index in 0..range.bytes.min(Self::INDEXED_BYTES) as u32 {
                let known = guards.entry((range.pointer.region, range.pointer.byte(index))).or_default();
                if !known.last().is_some_and(|last| last.is_known_ones()) {
                    known.push(range.guard);
                }
            }
        }
        Allowed { ranges, guards }
    }

    fn plainly_covers(&self, access: &Access<'a>) -> bool {
        let holds_too = |guard: &Word| guard.id() == access.guard.id() || guard.is_known_ones();
        (0..access.bytes).all(|index| {
            let guards = self.guards.get(&(access.pointer.region, access.pointer.byte(index)));
            guards.is_some_and(|guards| guards.iter().any(holds_too))
        })
    }
}

/// Whether each byte of `access` lies in one of the ranges.
pub(super) fn covered<'a>(access: &Access<'a>, ranges: impl Iterator<Item = Range<'a>>) -> Result<Word<'a>> {
    let mut inside = vec![access.guard.like(0); access.bytes as usize];
    for range in ranges.filter(|range| range.pointer.region == access.pointer.region) {
        let distance = access.pointer.address - range.pointer.address;
        for (byte, index) in inside.iter_mut().zip(0..).filter(|(byte, _)| !byte.is_known_ones()) {
            *byte = *byte | range.guard & (distance + index).below(range.bytes);
        }
        distance.check_budget()?;
    }
    Ok(inside.into_iter().fold(access.guard.like(1), |all, byte| all & byte))
}
