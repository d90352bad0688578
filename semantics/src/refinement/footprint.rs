//! The target writes only bytes that the source writes, and reads only in aligned blocks that the source touches.
//!
//! A callee may free memory, or never return. So an access of the source allows only those between the same two calls.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Pair;
use super::memory::telling_bytes;
use crate::domain::{CALL_BITS, Region};
use crate::machine::memory::{Access, Block, Caching, Content, Pointer, Stores};
use crate::{Doubt, Offset, Outcome, Result, Spot, Word};

/// Bytes that are touched where `guard` holds.
#[derive(Clone, Copy)]
pub(super) struct Range<'a> {
    pointer: Pointer<'a>,
    guard: Word<'a>,
    length: Length<'a>,
    /// `None` for any.
    era: Option<Word<'a>>,
}

/// What is asked of bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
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

impl<'a> Range<'a> {
    pub(super) fn fixed(pointer: Pointer<'a>, guard: Word<'a>, bytes: u64) -> Self {
        Range { pointer, guard, length: Length::Fixed(bytes), era: None }
    }

    fn of(block: &Block<'a>) -> Self {
        let known = block.length.known().and_then(|length| u64::try_from(length.to_u128()?).ok());
        let length = known.map_or(Length::Any(block.length), Length::Fixed);
        Range { pointer: block.pointer, guard: block.guard, length, era: Some(block.era) }
    }
}

/// An access of the target, or a byte that stands for a block.
#[derive(Clone, Copy)]
struct Touch<'a> {
    pointer: Pointer<'a>,
    bytes: u32,
    guard: Word<'a>,
    era: Word<'a>,
    is_store: bool,
    inst: Option<usize>,
}

const ONLY_TARGET_IS_STEADY: &str = "a load that only the target takes to be of constant memory";

/// Those that are read as constants, or those that are not.
fn bytes_loaded(side: &Outcome, is_steady: bool) -> FxHashSet<(Region, Offset)> {
    let loads =
        side.memory.accesses(side.memory.logged()).filter(|it| it.stored.is_none() && it.is_steady == is_steady);
    loads.flat_map(|it| (0..it.bytes).map(|index| (it.pointer.region, it.pointer.byte(index)))).collect()
}

fn is_shared(pointer: Pointer) -> bool {
    matches!(pointer.region, Region::Space(_))
}

/// Those that mark the life of a slot touch nothing.
fn blocks<'o, 'a>(side: &'o Outcome<'a>) -> impl Iterator<Item = &'o Block<'a>> {
    let all = side.memory.blocks_in(0..side.memory.logged());
    all.filter(|block| is_shared(block.pointer) && !matches!(block.stored, Some(Content::Undef)))
}

impl<'a> Pair<'_, 'a> {
    pub(super) fn footprint(&mut self) -> Result<()> {
        let [touched, written] = [Use::Load, Use::Store].map(|wanted| Allowed::by(self.source, wanted));
        self.steady_loads()?;
        self.stale_loads()?;
        let has_windows = touched.ranges.iter().any(|range| self.has_window(range.pointer));
        let memory = &self.target.memory;
        // An atomic event is held to the source's.
        let accesses =
            memory.accesses(memory.logged()).filter(|it| is_shared(it.pointer) && !it.is_atomic && !it.is_steady);
        let accesses = accesses.map(|it| {
            let (is_store, inst) = (it.stored.is_some(), Some(it.inst));
            Touch { pointer: it.pointer, bytes: it.bytes, guard: it.guard, era: it.era, is_store, inst }
        });
        let allowed = |is_store| if is_store { &written } else { &touched };
        let blocks = blocks(self.target).filter(|it| has_windows || !allowed(it.stored.is_some()).has(Range::of(it)));
        let bytes = blocks.flat_map(|block| {
            let (era, is_store, inst) = (block.era, block.stored.is_some(), block.inst);
            telling_bytes(block).map(move |(pointer, guard)| Touch { pointer, bytes: 1, guard, era, is_store, inst })
        });
        let mut seen = FxHashSet::default();
        for touch in accesses.chain(bytes).filter(|touch| !touch.guard.is_known_zero()) {
            let rule = match touch.is_store {
                true if fault!(NoStoreFootprint) => continue,
                false if fault!(NoLoadFootprint) => continue,
                true => "no store to other bytes",
                false => "no load from other bytes",
            };
            let (allowed, guard) = (allowed(touch.is_store), (!touch.guard.is_known_ones()).then(|| touch.guard.id()));
            let place = (touch.pointer.address_space, touch.pointer.byte(0), touch.bytes);
            if !seen.insert((rule, place, guard, touch.era.as_offset())) {
                continue;
            }
            if !allowed.plainly_covers(touch) {
                let strays = touch.guard & !covered(touch.pointer, touch.bytes, allowed.during(touch.era))?;
                let spot = touch.inst.map(|inst| Spot { inst, operand: None });
                self.at([None, spot], |pair| pair.forbid_at_any_time(rule, strays));
            }
            if has_windows && !self.has_window(touch.pointer) {
                self.stays_behind_window(touch, allowed)?;
            }
        }
        Ok(())
    }

    /// The hardware reads what is there now. That is what was there at the start only if the source says so too.
    fn steady_loads(&mut self) -> Result<()> {
        let memory = &self.target.memory;
        let mut loads =
            memory.accesses(memory.logged()).filter(|it| it.is_steady && !it.guard.is_known_zero()).peekable();
        if loads.peek().is_none() {
            return Ok(());
        }
        let [steady, touched] = [Use::SteadyLoad, Use::Load].map(|wanted| Allowed::by(self.source, wanted));
        let (constant, changing) = (bytes_loaded(self.source, true), bytes_loaded(self.source, false));
        for &Access { pointer, bytes, guard, era, inst, .. } in loads {
            // What merely shares an aligned block with constants may be read, but says nothing of what the source reads.
            let mut places = (0..bytes).map(|index| (pointer.region, pointer.byte(index)));
            if places.any(|place| changing.contains(&place) && !constant.contains(&place)) && !fault!(AnyLoadIsSteady) {
                self.forbid_at_any_time("no load from other bytes", guard);
                self.doubts.push(Doubt::new(ONLY_TARGET_IS_STEADY, guard));
            }
            if steady.plainly_covers(Touch { pointer, bytes, guard, era, is_store: false, inst: Some(inst) }) {
                continue;
            }
            let may_change = guard & !covered(pointer, bytes, steady.during(era))?;
            let is_there = covered(pointer, bytes, touched.during(era))?;
            let broken = if fault!(AnyLoadIsSteady) { may_change & !is_there } else { may_change };
            self.at([None, Some(Spot { inst, operand: None })], |pair| {
                pair.forbid_at_any_time("no load from other bytes", broken)
            });
            self.doubts.push(Doubt::new(ONLY_TARGET_IS_STEADY, may_change & is_there));
        }
        Ok(())
    }

    /// A load through a cache that sees no store must be of bytes which the source allows to be read so.
    fn stale_loads(&mut self) -> Result<()> {
        let memory = &self.target.memory;
        let is_stale = |it: &&Access| it.caching == Caching::Stale && !it.is_steady && is_shared(it.pointer);
        let mut loads = memory.accesses(memory.logged()).filter(is_stale).peekable();
        if loads.peek().is_none() {
            return Ok(());
        }
        let [stale, touched] = [Use::StaleLoad, Use::Load].map(|wanted| Allowed::by(self.source, wanted));
        for &Access { pointer, bytes, guard, era, inst, .. } in loads {
            if !stale.plainly_covers(Touch { pointer, bytes, guard, era, is_store: false, inst: Some(inst) }) {
                let is_there = guard & covered(pointer, bytes, touched.during(era))?;
                let may_change = is_there & !covered(pointer, bytes, stale.during(era))?;
                self.forbid_at_any_time("no load from other bytes", may_change);
                self.doubts.push(Doubt::new("a scalar load of memory that may have been written", may_change));
            }
        }
        Ok(())
    }

    fn has_window(&self, pointer: Pointer) -> bool {
        self.source.setting.description.space(pointer.address_space).is_some_and(|space| !space.windows.is_empty())
    }

    /// A pointer with windows may reach other memory than the same number does in an address space with none. Whether it
    /// does is not modelled, so it cannot stand for such an access.
    fn stays_behind_window(&mut self, touch: Touch<'a>, allowed: &Allowed<'a>) -> Result<()> {
        let (through, plain): (Vec<Range>, Vec<Range>) =
            allowed.during(touch.era).partition(|range| self.has_window(range.pointer));
        let leaves = touch.guard & !covered(touch.pointer, touch.bytes, plain.into_iter())?;
        self.forbid("a flat access stays flat", leaves);
        let when = leaves & covered(touch.pointer, touch.bytes, through.into_iter())?;
        self.doubts.push(Doubt::new("a flat access that became a global one", when));
        Ok(())
    }
}

/// Ranges, with an index that settles most accesses without a look at each range.
struct Allowed<'a> {
    ranges: Vec<Range<'a>>,
    /// For a byte in an era, the guards of ranges that hold it.
    guards: FxHashMap<(Region, Offset, Option<Offset>), SmallVec<[Word<'a>; 1]>>,
}

impl<'a> Allowed<'a> {
    /// So much of each range is indexed.
    const INDEXED_BYTES: u64 = 256;

    /// What the source allows.
    fn by(source: &Outcome<'a>, wanted: Use) -> Self {
        let (is_store, is_steady) = (wanted == Use::Store, matches!(wanted, Use::SteadyLoad | Use::StaleLoad));
        let suits = |access: &Access| match wanted {
            Use::SteadyLoad => access.is_steady,
            Use::StaleLoad => access.caching != Caching::Fresh,
            Use::Load | Use::Store => true,
        };
        let accesses = source.memory.accesses(source.memory.logged());
        let accesses = accesses.filter(|access| is_shared(access.pointer) && suits(access));
        // Other threads may use the bytes of an atomic store, so it allows no plain one.
        let accesses = accesses.filter(|it| !is_store || it.stored.is_some() && !it.is_atomic).map(|access| {
            let bytes = u64::from(access.bytes).next_multiple_of(if is_store { 1 } else { access.align });
            Range {
                era: (!access.is_steady).then_some(access.era),
                ..Range::fixed(access.pointer, access.guard, bytes)
            }
        });
        let blocks = blocks(source).filter(|block| !is_steady && (!is_store || block.stored.is_some())).map(Range::of);
        let grants = source
            .grants
            .iter()
            .filter(|grant| grant.is_steady || !is_steady)
            .filter(|grant| !is_store || grant.stores != Stores::Never)
            .map(|grant| {
                let era = (is_store && grant.stores == Stores::BeforeCalls).then(|| grant.guard.number(CALL_BITS, 0));
                Range { era, ..Range::fixed(grant.pointer, grant.guard, grant.bytes) }
            });
        let mut ranges: Vec<Range> = accesses.chain(blocks).chain(grants).collect();
        ranges.iter_mut().filter(|_| fault!(FootprintOutlivesCalls)).for_each(|range| range.era = None);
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
    fn during(&self, era: Word<'a>) -> impl Iterator<Item = Range<'a>> {
        let ours = era.as_offset();
        self.ranges.iter().filter_map(move |&range| match range.era.map(|theirs| (theirs, theirs.as_offset())) {
            None => Some(range),
            Some((_, theirs)) if theirs.base == ours.base => (theirs == ours).then_some(range),
            Some((theirs, _)) => Some(Range { guard: range.guard & theirs.eq(era), ..range }),
        })
    }

    fn plainly_covers(&self, touch: Touch<'a>) -> bool {
        let eras = [Some(touch.era.as_offset()), None];
        (0..touch.bytes).all(|index| {
            let (region, byte) = (touch.pointer.region, touch.pointer.byte(index));
            let mut guards = eras.iter().filter_map(|&era| self.guards.get(&(region, byte, era))).flatten();
            guards.any(|&guard| holds_too(guard, touch.guard))
        })
    }

    /// Whether some range is plainly the same.
    fn has(&self, wanted: Range<'a>) -> bool {
        let start = |range: &Range| (range.pointer.region, range.pointer.byte(0), range.era.map(Word::as_offset));
        let is_as_long = |range: &Range| match (range.length, wanted.length) {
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
    ranges: impl Iterator<Item = Range<'a>>,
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
