//! Memory: a log of accesses over contents that are not known.
//!
//! A read looks back through the stores to its region. Stores in a row whose addresses differ by constants are indexed
//! by those, so that code which walks one buffer takes linear time.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::accesses::{Access, Block, Content};
use super::constants::Constants;
use super::pointer::Pointer;
use super::seals::{Sealer, Seals};
use super::slot::Taint;
use crate::domain::{Epoch, Lane, Region};
use crate::{Cut, Offset, Result, Setting, Symbol, Value, Word, unsupported};

#[derive(Clone, Copy)]
enum Entry<'a> {
    Access(Access<'a>),
    Block(Block<'a>),
    /// On these paths, the call of this number leaves all but the function's own objects unknown.
    Call {
        number: Word<'a>,
        guard: Word<'a>,
    },
    /// Memory becomes that of an epoch. At a seal, the function's own objects stay as they are.
    Forget {
        epoch: Epoch,
        in_objects: bool,
    },
}

impl Entry<'_> {
    /// Whether one that forgets does so in a region.
    fn bears_on(&self, region: Region) -> bool {
        region.is_shared() || matches!(self, Entry::Forget { in_objects: true, .. })
    }
}

/// Entries that follow each other among those that bear on one region, by their places in the log.
struct Segment {
    places: Vec<usize>,
    /// Set if they are stores.
    index: Option<Index>,
}

/// The stores from one base, by each offset from it that they write.
struct Index {
    base: Option<u32>,
    by_offset: FxHashMap<u128, SmallVec<[usize; 2]>>,
}

#[derive(Default)]
pub(crate) struct Memory<'a> {
    log: Vec<Entry<'a>>,
    /// A lane sees only its own stores.
    segments: FxHashMap<(Region, Lane), Vec<Segment>>,
    /// The places of the entries that forget, with which the segments of a region start.
    forgets: Vec<usize>,
    sealer: Sealer,
    /// Of all that has been stored.
    pub(in crate::machine) taint: Taint,
    pub(in crate::machine) constants: Constants<'a>,
}

/// What to read.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub pointer: Pointer<'a>,
    pub bytes: u32,
    pub lane: Lane,
    /// How much of the log counts.
    pub logged: usize,
    /// What stands for bytes of a slot that have not been written.
    pub initial: Option<Value<'a>>,
}

impl<'a> Memory<'a> {
    pub(crate) fn logged(&self) -> usize {
        self.log.len()
    }

    /// The accesses of the observed lane.
    pub(crate) fn all_accesses(&self) -> impl Iterator<Item = &Access<'a>> + Clone {
        self.accesses(self.logged())
    }

    /// Those among the first `logged` entries.
    pub(crate) fn accesses(&self, logged: usize) -> impl Iterator<Item = &Access<'a>> + Clone {
        self.accesses_in(0..logged)
    }

    /// The accesses of any length of the observed lane.
    pub(crate) fn all_blocks(&self) -> impl Iterator<Item = &Block<'a>> + Clone {
        self.blocks_in(0..self.logged())
    }

    pub(crate) fn accesses_in(&self, places: Range<usize>) -> impl Iterator<Item = &Access<'a>> + Clone {
        self.log[places].iter().filter_map(|entry| match entry {
            Entry::Access(access) if access.lane == Lane::This => Some(access),
            _ => None,
        })
    }

    pub(crate) fn blocks_in(&self, places: Range<usize>) -> impl Iterator<Item = &Block<'a>> + Clone {
        self.log[places].iter().filter_map(|entry| match entry {
            Entry::Block(block) if block.lane == Lane::This => Some(block),
            _ => None,
        })
    }

    /// The place in the log after the last call before `logged` that every path makes.
    pub(crate) fn after_sure_call(&self, logged: usize) -> usize {
        let earlier = &self.forgets[..self.forgets.partition_point(|&place| place < logged)];
        let is_sure = |&&place: &&usize| matches!(self.log[place], Entry::Call { guard, .. } if guard.is_known_ones());
        earlier.iter().rfind(is_sure).map_or(0, |place| place + 1)
    }

    pub(in crate::machine) fn forget(&mut self, epoch: Epoch) {
        self.add_to_all(Entry::Forget { epoch, in_objects: true });
    }

    /// The same for all but the function's own objects.
    pub(in crate::machine) fn forget_shared(&mut self, epoch: Epoch) {
        self.add_to_all(Entry::Forget { epoch, in_objects: false });
    }

    /// The epoch that all but the function's own objects are in, unless something has been stored to them since it began.
    pub(in crate::machine) fn unchanged_epoch(&self) -> Option<Epoch> {
        for entry in self.log.iter().rev() {
            match *entry {
                Entry::Forget { epoch, .. } => return Some(epoch),
                Entry::Access(access) if access.stored.is_none() || !access.pointer.region.is_shared() => {}
                Entry::Block(block) if block.stored.is_none() || !block.pointer.region.is_shared() => {}
                _ => return None,
            }
        }
        Some(Epoch::Entry)
    }

    pub(in crate::machine) fn seal_as(&mut self, cut: Cut, rule: &Seals) {
        self.sealer = Sealer::new(cut, rule.clone());
    }

    /// For each seal, how much of the log came before it.
    pub(crate) fn seals(&self) -> &[usize] {
        &self.sealer.places
    }

    /// What each epoch stands for: the instructions of the stores between its seal and the one before.
    pub(in crate::machine) fn sealed_stores(&self) -> Vec<Vec<Option<usize>>> {
        let store = |entry: &Entry| match *entry {
            Entry::Access(it) if it.stored.is_some() => Some(Some(it.inst)),
            Entry::Block(it) if it.stored.is_some() => Some(it.inst),
            _ => None,
        };
        let is_shared = |entry: &&Entry| match entry {
            Entry::Access(Access { pointer, .. }) | Entry::Block(Block { pointer, .. }) => pointer.region.is_shared(),
            _ => false,
        };
        let starts = [0].iter().chain(self.seals());
        let stretches = starts.zip(self.seals()).map(|(&from, &to)| &self.log[from..to]);
        stretches.map(|entries| entries.iter().filter(is_shared).filter_map(store).collect()).collect()
    }

    pub(in crate::machine) fn seals_to_follow(&self) -> Seals {
        self.sealer.to_follow()
    }

    /// Must come before each access.
    pub(in crate::machine) fn approach(&mut self, pointer: Pointer<'a>) {
        if self.sealer.is_due_before(pointer) {
            self.seal();
        }
    }

    pub(in crate::machine) fn seal_the_rest(&mut self) {
        while self.sealer.is_behind() {
            self.seal();
        }
    }

    fn seal(&mut self) {
        if let Some(epoch) = self.sealer.seal(self.log.len()) {
            self.forget_shared(epoch);
        }
    }

    pub(in crate::machine) fn forget_at_call(&mut self, number: Word<'a>, guard: Word<'a>) {
        self.add_to_all(Entry::Call { number, guard });
    }

    fn add_to_all(&mut self, entry: Entry<'a>) {
        let place = self.log.len();
        self.log.push(entry);
        self.forgets.push(place);
        for (_, segments) in self.segments.iter_mut().filter(|((region, _), _)| entry.bears_on(*region)) {
            segments.push(Segment { places: vec![place], index: None });
        }
    }

    fn segments_of(&mut self, region: Region, lane: Lane) -> &mut Vec<Segment> {
        self.segments
            .entry((region, lane))
            .or_insert_with(|| vec![Segment { places: self.forgets.clone(), index: None }])
    }

    pub(in crate::machine) fn add_block(&mut self, block: Block<'a>) {
        self.approach(block.pointer);
        let place = self.log.len();
        self.log.push(Entry::Block(block));
        if block.stored.is_some() {
            let length = block.length.known_number().and_then(|length| u64::try_from(length).ok());
            self.sealer.note_store(block.pointer, 0, length.unwrap_or(1));
            self.segments_of(block.pointer.region, block.lane).push(Segment { places: vec![place], index: None });
        }
    }

    pub(in crate::machine) fn add(&mut self, access: Access<'a>) {
        if access.stored.is_some() {
            self.approach(access.pointer);
            self.sealer.note_store(access.pointer, access.bytes, 0);
        }
        let place = self.log.len();
        self.log.push(Entry::Access(access));
        if access.stored.is_none() {
            return;
        }
        let segments = self.segments_of(access.pointer.region, access.lane);
        let base = access.pointer.byte(0).base;
        if segments.last().and_then(|segment| segment.index.as_ref()).is_none_or(|index| index.base != base) {
            segments.push(Segment { places: Vec::new(), index: Some(Index { base, by_offset: FxHashMap::default() }) });
        }
        if let Some(Segment { places, index: Some(Index { by_offset, .. }) }) = segments.last_mut() {
            places.push(place);
            for at in 0..access.bytes {
                by_offset.entry(access.pointer.byte(at).offset).or_default().push(place);
            }
        }
    }

    pub(crate) fn read(&self, reading: Reading<'a>) -> Result<Value<'a>> {
        let bytes: Vec<Value> =
            (0..reading.bytes).map(|index| self.read_byte(&reading, index)).collect::<Result<_>>()?;
        Ok(Value::concat(&bytes))
    }

    fn read_byte(&self, reading: &Reading<'a>, index: u32) -> Result<Value<'a>> {
        let pointer = reading.pointer;
        let is_object = matches!(pointer.region, Region::Object(_));
        let symbol = |epoch| {
            let lane = if pointer.is_per_lane { reading.lane } else { Lane::This };
            Symbol::Memory { region: pointer.region, epoch, lane }
        };
        let unknown = |epoch| Value::from((pointer.address + index).pass_to(symbol(epoch)));
        let unwritten = || reading.initial.map_or_else(|| unknown(Epoch::Entry), |initial| initial.slice(8 * index, 8));
        // What the byte may be, the latest first, each with the condition that it is.
        let mut candidates = self.constants.byte(pointer, index, || unknown(Epoch::Entry));
        if let Some(&(_, byte)) = candidates.last().filter(|(condition, _)| condition.is_known_ones()) {
            return Ok(byte);
        }
        for place in self.places_backwards(reading, index).filter(|&place| place < reading.logged) {
            match self.log[place] {
                entry @ (Entry::Forget { .. } | Entry::Call { .. }) if !entry.bears_on(pointer.region) => {}
                Entry::Forget { epoch, .. } => candidates.push((pointer.address.number(1, 1), unknown(epoch))),
                Entry::Call { number, guard } => {
                    let argument = Word::concat([number, pointer.address + index]);
                    candidates.push((guard, argument.pass_to(symbol(Epoch::Call)).into()));
                }
                Entry::Access(store) => candidates.extend(store.bytes_at(pointer, index).rev()),
                Entry::Block(block) => {
                    let offset = pointer.address - block.pointer.address + index;
                    let is_inside = block.guard & offset.ult(block.length);
                    match block.stored.filter(|_| !is_inside.is_known_zero()) {
                        None => {}
                        Some(Content::Undef) => candidates.push((is_inside, unwritten())),
                        Some(Content::Byte(byte)) => candidates.push((is_inside, byte)),
                        Some(Content::CopyOf(from)) => {
                            let initial = reading.initial.map(|initial| initial.slice(8 * index, 8));
                            let pointer = from.plus(offset.zext(from.address.width()));
                            let earlier = Reading { pointer, bytes: 1, logged: place, initial, ..*reading };
                            candidates.push((is_inside, self.read_byte(&earlier, 0)?));
                        }
                    }
                }
            }
            if candidates.last().is_some_and(|(condition, _)| condition.is_known_ones()) {
                break;
            }
            pointer.address.check_budget()?;
        }
        let oldest = match candidates.last() {
            Some(&(condition, byte)) if condition.is_known_ones() => byte,
            _ if is_object => unwritten(),
            _ => unknown(Epoch::Entry),
        };
        Ok(candidates.into_iter().rev().fold(oldest, |rest, (condition, byte)| Value::select(condition, byte, rest)))
    }

    /// The places in the log of all that may change a byte, the latest first.
    fn places_backwards(&self, reading: &Reading<'a>, index: u32) -> impl Iterator<Item = usize> {
        let byte = reading.pointer.byte(index);
        let segments = self.segments.get(&(reading.pointer.region, reading.lane));
        // A seal's comparison reads long before the end of the log.
        let is_earlier = |segment: &Segment| segment.places.first().is_none_or(|&place| place < reading.logged);
        let earlier = segments.map_or(&[][..], |segments| &segments[..segments.partition_point(is_earlier)]);
        let of_segments = earlier.iter().rev().flat_map(move |segment| segment.places_of(byte).iter().rev());
        of_segments.chain(self.forgets.iter().rev().filter(move |_| segments.is_none())).copied()
    }

    /// A pointer of one address space may reach another through a window that we do not model.
    pub(in crate::machine) fn check_windows(&self, setting: &Setting) -> Result<()> {
        let accesses = self.all_accesses().map(|access| (access.pointer, access.stored.is_some()));
        let blocks = self.all_blocks().filter(|block| !block.is_marker());
        let all = accesses.chain(blocks.map(|block| (block.pointer, block.stored.is_some())));
        let shared = all.filter(|(pointer, _)| pointer.region.is_shared());
        for outer in setting.description.spaces.iter().filter(|space| !space.windows.is_empty()) {
            let through = shared.clone().filter(|(pointer, _)| outer.numbers.contains(&pointer.address_space));
            let behind = shared.clone().filter(|(pointer, _)| outer.windows.contains(&pointer.address_space));
            let both_are_used = through.clone().next().is_some() && behind.clone().next().is_some();
            if both_are_used && through.chain(behind).any(|(_, is_store)| is_store) {
                return unsupported("a flat access that may alias a local or private one");
            }
        }
        Ok(())
    }
}

impl Segment {
    fn places_of(&self, byte: Offset) -> &[usize] {
        match &self.index {
            Some(Index { base, by_offset }) if *base == byte.base => {
                by_offset.get(&byte.offset).map_or(&[], |places| places)
            }
            _ => &self.places,
        }
    }
}

impl<'a> Access<'a> {
    /// The bytes of a store that may be the one so far after `pointer`, each with the condition that it is.
    fn bytes_at(self, pointer: Pointer<'a>, index: u32) -> impl DoubleEndedIterator<Item = (Word<'a>, Value<'a>)> {
        let (wanted, first) = (pointer.byte(index), self.pointer.byte(0));
        let offset = if wanted.base == first.base {
            pointer.address.like(wanted.offset.wrapping_sub(first.offset))
        } else {
            pointer.address - self.pointer.address + index
        };
        let range = match offset.known().map(|known| known.to_u128().unwrap_or(u128::MAX)) {
            Some(known) if known < self.bytes.into() => known as u32..known as u32 + 1,
            Some(_) => 0..0,
            None => 0..self.bytes,
        };
        range.filter_map(move |at| Some((self.guard & offset.is(at.into()), self.stored?.slice(8 * at, 8))))
    }
}
