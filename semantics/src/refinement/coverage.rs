//! The ranges of bytes that a source allows its target to touch, and whether they cover an access.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::domain::{CALL_BITS, Region};
use crate::machine::state::{Access, Block, Caching, Pointer, Stores};
use crate::{Offset, Outcome, Result, Word};

/// Bytes that are touched where `guard` holds.
#[derive(Clone, Copy)]
pub(super) struct ByteRange<'a> {
    pub pointer: Pointer<'a>,
    guard: Word<'a>,
    length: Length<'a>,
    /// `None` for any.
    era: Option<Word<'a>>,
}

/// What is asked of bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Load,
    Store,
    /// That they never change.
    SteadyLoad,
    /// That a cache which sees no store has them.
    StaleLoad,
}

#[derive(Clone, Copy)]
enum Length<'a> {
    Fixed(u64),
    Any(Word<'a>),
}

impl<'a> ByteRange<'a> {
    pub(super) fn fixed(pointer: Pointer<'a>, guard: Word<'a>, bytes: u64) -> Self {
        ByteRange { pointer, guard, length: Length::Fixed(bytes), era: None }
    }

    pub(super) fn of(block: &Block<'a>) -> Self {
        let known = block.length.known_number().and_then(|length| u64::try_from(length).ok());
        let length = known.map_or(Length::Any(block.length), Length::Fixed);
        ByteRange { pointer: block.pointer, guard: block.guard, length, era: Some(block.era) }
    }
}

/// An access of the target, or a byte that stands for a block.
#[derive(Clone, Copy)]
pub(super) struct TargetAccess<'a> {
    pub pointer: Pointer<'a>,
    pub bytes: u32,
    pub guard: Word<'a>,
    pub era: Word<'a>,
    pub is_store: bool,
    pub inst: Option<usize>,
}

/// Those that mark the life of a slot touch nothing.
pub(super) fn blocks<'o, 'a>(side: &'o Outcome<'a>) -> impl Iterator<Item = &'o Block<'a>> {
    let all = side.memory.all_blocks();
    all.filter(|block| block.pointer.region.is_shared() && !block.is_marker())
}

/// Ranges, with an index that settles most accesses without a look at each range.
pub(super) struct Allowed<'a> {
    pub ranges: Vec<ByteRange<'a>>,
    /// For a byte in an era, the guards of ranges that hold it.
    guards: FxHashMap<(Region, Offset, Option<Offset>), SmallVec<[Word<'a>; 1]>>,
}

impl<'a> Allowed<'a> {
    /// So much of each range is indexed.
    const INDEXED_BYTES: u64 = 256;

    /// What the source allows.
    pub(super) fn by(source: &Outcome<'a>, wanted: Use) -> Self {
        let (is_store, is_steady) = (wanted == Use::Store, matches!(wanted, Use::SteadyLoad | Use::StaleLoad));
        let suits = |access: &Access| match wanted {
            Use::SteadyLoad => access.is_steady,
            Use::StaleLoad => access.caching != Caching::Fresh,
            Use::Load | Use::Store => true,
        };
        let accesses = source.memory.all_accesses();
        let accesses = accesses.filter(|access| access.pointer.region.is_shared() && suits(access));
        // Other threads may use the bytes of an atomic store, so it allows no plain one.
        let accesses = accesses.filter(|it| !is_store || it.stored.is_some() && !it.is_atomic).map(|access| {
            let bytes = u64::from(access.bytes).next_multiple_of(if is_store { 1 } else { access.align });
            ByteRange {
                era: (!access.is_steady).then_some(access.era),
                ..ByteRange::fixed(access.pointer, access.guard, bytes)
            }
        });
        let blocks =
            blocks(source).filter(|block| !is_steady && (!is_store || block.stored.is_some())).map(ByteRange::of);
        let grants = source
            .grants
            .iter()
            .filter(|grant| grant.is_steady || !is_steady)
            .filter(|grant| !is_store || grant.stores != Stores::Never)
            .map(|grant| {
                let era = (is_store && grant.stores == Stores::BeforeCalls).then(|| grant.guard.number(CALL_BITS, 0));
                ByteRange { era, ..ByteRange::fixed(grant.pointer, grant.guard, grant.bytes) }
            });
        let mut ranges: Vec<ByteRange> = accesses.chain(blocks).chain(grants).collect();
        if fault!(FootprintOutlivesCalls) {
            ranges.iter_mut().for_each(|range| range.era = None);
        }
        let mut guards = FxHashMap::<_, SmallVec<[Word; 1]>>::default();
        for range in &ranges {
            let Length::Fixed(bytes) = range.length else { continue };
            let era = range.era.map(Word::as_offset);
            for index in 0..bytes.min(Self::INDEXED_BYTES) as u32 {
                let known = guards.entry((range.pointer.region, range.pointer.byte(index), era)).or_default();
                if !known.last().is_some_and(|last| last.is_known_ones()) {
                    known.push(range.guard);
                }
            }
        }
        Allowed { ranges, guards }
    }

    /// The ranges, each with a guard that says that it is of `era`.
    pub(super) fn during(&self, era: Word<'a>) -> impl Iterator<Item = ByteRange<'a>> {
        let ours = era.as_offset();
        self.ranges.iter().filter_map(move |&range| match range.era.map(|theirs| (theirs, theirs.as_offset())) {
            None => Some(range),
            Some((_, theirs)) if theirs.base == ours.base => (theirs == ours).then_some(range),
            Some((theirs, _)) => Some(ByteRange { guard: range.guard & theirs.eq(era), ..range }),
        })
    }

    pub(super) fn plainly_covers(&self, touch: TargetAccess<'a>) -> bool {
        let eras = [Some(touch.era.as_offset()), None];
        (0..touch.bytes).all(|index| {
            let (region, byte) = (touch.pointer.region, touch.pointer.byte(index));
            let mut guards = eras.iter().filter_map(|&era| self.guards.get(&(region, byte, era))).flatten();
            guards.any(|&guard| holds_too(guard, touch.guard))
        })
    }

    /// Whether some range is plainly the same.
    pub(super) fn has(&self, wanted: ByteRange<'a>) -> bool {
        let start = |range: &ByteRange| (range.pointer.region, range.pointer.byte(0), range.era.map(Word::as_offset));
        let is_as_long = |range: &ByteRange| match (range.length, wanted.length) {
            (Length::Fixed(ours), Length::Fixed(theirs)) => ours >= theirs,
            (Length::Any(ours), Length::Any(theirs)) => ours.id() == theirs.id(),
            _ => false,
        };
        self.ranges.iter().any(|it| is_as_long(it) && start(it) == start(&wanted) && holds_too(it.guard, wanted.guard))
    }
}

/// Whether `guard` plainly holds wherever `other` does.
fn holds_too(guard: Word, other: Word) -> bool {
    guard.id() == other.id() || guard.is_known_ones()
}

/// Whether each of the `bytes` at `pointer` lies in one of the ranges.
pub(super) fn covered<'a>(
    pointer: Pointer<'a>,
    bytes: u32,
    ranges: impl Iterator<Item = ByteRange<'a>>,
) -> Result<Word<'a>> {
    let truth = pointer.address.number(1, 1);
    let mut inside = vec![!truth; bytes as usize];
    for range in ranges.filter(|range| range.pointer.region == pointer.region) {
        let distance = pointer.address - range.pointer.address;
        for (byte, index) in inside.iter_mut().zip(0..).filter(|(byte, _)| !byte.is_known_ones()) {
            let is_inside = match range.length {
                Length::Fixed(bytes) => (distance + index).below(bytes),
                Length::Any(length) => (distance + index).ult(length),
            };
            *byte = *byte | range.guard & is_inside;
        }
        distance.check_budget()?;
    }
    Ok(inside.into_iter().fold(truth, |all, byte| all & byte))
}
