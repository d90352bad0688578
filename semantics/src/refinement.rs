//! What it takes for a target's outcome to refine a source's.

use std::fmt;
use std::hash::BuildHasher;

use mirtv_ir::{BlockId, Name};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::machine::memory::{Access, Region};
use crate::machine::registers::{Layout, is_scratch};
use crate::value::either;
use crate::{Outcome, Result, Side, Value, Variable, Word};

/// The target refines the source if the source has undefined behaviour, or no obligation is broken.
pub fn obligations<'a>(source: &Outcome<'a>, target: &Outcome<'a>) -> Result<Vec<Obligation<'a>>> {
    let mut pair = Pair { source, target, list: Vec::new(), truth: source.registers.truth };
    pair.forbid("no undefined behaviour", target.ub);
    pair.registers()?;
    pair.sinks();
    pair.memory(None, (source.memory.accesses.len(), target.memory.accesses.len()), pair.truth);
    pair.footprint();
    pair.volatile_order();
    for (from, to) in source.visits.iter().zip(&target.visits).filter(|_| source.is_cut) {
        pair.forbid("the same path through each loop", from.guard ^ to.guard | from.guard & from.sinks.ne(to.sinks));
        pair.memory(Some(from.header), (from.accesses, to.accesses), from.guard);
    }
    Ok(pair.list)
}

/// Where `guard` holds, each bit that is defined in `expected` must be the same, and not poison, in `got`.
#[derive(Clone)]
pub struct Obligation<'a> {
    pub place: Place<'a>,
    pub guard: Word<'a>,
    pub expected: Value<'a>,
    pub got: Value<'a>,
}

impl<'a> Obligation<'a> {
    /// The bits that break the obligation.
    pub fn wrong_bits(&self) -> Word<'a> {
        let differing = self.expected.bits ^ self.got.bits;
        either(self.got.poison, self.got.undef).map_or(differing, |marked| differing | marked) & self.cared_bits()
    }

    /// The bits that the target must get right.
    pub fn cared_bits(&self) -> Word<'a> {
        self.expected.defined() & self.guard.repeat(self.expected.width())
    }
}

#[derive(Clone)]
#[non_exhaustive]
pub enum Place<'a> {
    /// A register that the source writes or returns.
    Register(Name),
    /// A register that only the target writes.
    Untouched(Name),
    Sink(String),
    /// The bytes that a store of the source writes, at the end or at a loop's header.
    Memory {
        space: u32,
        address: Word<'a>,
        header: Option<BlockId>,
    },
    /// A rule about what the target does, not what it computes. One bit, set if the rule is broken.
    Behaviour(&'static str),
}

impl Place<'_> {
    /// Whether this is a result of the source.
    pub fn holds_bits(&self) -> bool {
        !matches!(self, Place::Behaviour(_) | Place::Untouched(_))
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Register(name) | Place::Untouched(name) => write!(f, "${name}"),
            Place::Sink(name) => f.write_str(name),
            Place::Memory { space, address, .. } => match address.known() {
                Some(address) => write!(f, "p{space}[{address}]"),
                None => write!(f, "p{space}[?]"),
            },
            Place::Behaviour(_) => f.write_str("behaviour"),
        }
    }
}

struct Pair<'o, 'a> {
    source: &'o Outcome<'a>,
    target: &'o Outcome<'a>,
    list: Vec<Obligation<'a>>,
    truth: Word<'a>,
}

impl<'o, 'a> Pair<'o, 'a> {
    fn forbid(&mut self, rule: &'static str, broken: Word<'a>) {
        let (place, expected) = (Place::Behaviour(rule), (!self.truth).into());
        self.list.push(Obligation { place, guard: self.truth, expected, got: broken.into() });
    }

    /// Compares on the source's width. Being observed is a use, so undef in a strict target takes an arbitrary value.
    fn require(
        &mut self,
        place: Place<'a>,
        key: impl std::hash::Hash,
        guard: Word<'a>,
        expected: Value<'a>,
        got: Value<'a>,
    ) {
        let width = expected.width();
        let arbitrary = || self.truth.variable(Variable::Arbitrary(FxBuildHasher.hash_one(&key)), width);
        let mut got = match width.saturating_sub(got.width()) {
            0 => got.slice(0, width),
            missing => Value::concat(&[got, arbitrary().slice(got.width(), missing).into()]),
        };
        if let Some(undef) = got.undef.filter(|_| self.target.side != Side::Source) {
            got = Value { bits: got.bits & !undef | arbitrary() & undef, undef: None, ..got };
        }
        self.list.push(Obligation { place, guard, expected, got });
    }

    fn registers(&mut self) -> Result<()> {
        let (source, target) = (self.source, self.target);
        let mut covered = FxHashSet::default();
        for (name, width) in &source.observed {
            let layout = Layout::of(source.target, name)?;
            let mut is_new = false;
            for piece in &layout.pieces {
                is_new |= covered.insert((piece.unit.clone(), piece.low, piece.bits.unwrap_or(*width)));
            }
            if is_new {
                let [expected, got] = [source, target].map(|side| side.registers.read(&layout, *width, 0));
                self.require(Place::Register(name.clone()), name, self.truth, expected, got);
            }
        }
        let mut written: Vec<_> = target.registers.written.iter().collect();
        written.sort_by_key(|(unit, _)| *unit);
        for (unit, slot) in written.into_iter().filter(|(unit, _)| !is_scratch(unit)) {
            let layout = Layout::of(source.target, unit)?;
            // Where the source writes half of a unit that keeps its other half, that half is at stake too.
            let is_whole = covered.contains(&(unit.clone(), 0, layout.width().unwrap_or(0)));
            if !source.registers.written.contains_key(unit) || layout.pieces[0].keeps_rest && !is_whole {
                let expected = source.registers.read(&layout, slot.lanes[0].width(), 0);
                let expected = expected.slice(0, expected.width().min(slot.lanes[0].width()));
                self.require(Place::Untouched(unit.clone()), (unit, 0), self.truth, expected, slot.lanes[0]);
            }
        }
        Ok(())
    }

    fn sinks(&mut self) {
        let wave = crate::amdgpu::wave_size(self.source.target);
        for (index, from) in self.source.sinks.iter().enumerate() {
            // In straight code positions are known, and each operand has one partner.
            let same =
                self.target.sinks.get(index).filter(|to| (to.guard & to.position.eq(from.position)).is_known_ones());
            let mut matched = !self.truth;
            for to in same.map_or(&self.target.sinks[..], std::slice::from_ref) {
                let both = to.guard & to.position.eq(from.position);
                matched = matched | both;
                let is_mask =
                    from.value.width() == 1 && (to.value.lane_bit.is_some() || to.value.width() == 64 && wave == 64);
                let got = to.as_lane_bit.filter(|_| from.is_lane_bit || is_mask).unwrap_or(to.value);
                if !both.is_known_zero() {
                    self.require(Place::Sink(from.name.clone()), &from.name, from.guard & both, from.value, got);
                }
            }
            self.forbid("each operand of a sink is reached", from.guard & !matched);
        }
    }

    /// The accesses of the first lane to memory that outlives the function.
    fn shared(side: &'o Outcome<'a>) -> impl Iterator<Item = &'o Access<'a>> + Clone {
        side.memory
            .accesses
            .iter()
            .filter(|access| access.lane == 0 && matches!(access.pointer.region, Region::Space(_)))
    }

    /// Compares what the source has stored, after so many accesses of each side.
    fn memory(&mut self, header: Option<BlockId>, counts: (usize, usize), guard: Word<'a>) {
        // At the end, the footprint rule keeps the target's stores inside the source's. At a header it does not.
        let early = &self.target.memory.accesses[..if header.is_some() { counts.1 } else { 0 }];
        let stores = self.source.memory.accesses[..counts.0].iter().chain(early);
        for store in stores.filter(|access| access.lane == 0 && access.stored.is_some()) {
            let Region::Space(space) = store.pointer.region else { continue };
            let read =
                |side: &Outcome<'a>, count| side.memory.read(store.pointer, store.bytes, (count, 0), None, header);
            let place = Place::Memory { space, address: store.pointer.address, header };
            self.require(
                place,
                store.key,
                guard & store.guard,
                read(self.source, counts.0),
                read(self.target, counts.1),
            );
        }
    }

    /// The target writes only bytes that the source writes, and reads only in aligned blocks that the source touches.
    fn footprint(&mut self) {
        for access in Self::shared(self.target) {
            let is_store = access.stored.is_some();
            let allowed = Self::shared(self.source).filter(|from| from.stored.is_some() || !is_store).map(|from| {
                let block = u64::from(from.bytes).next_multiple_of(if is_store { 1 } else { from.align });
                (from, from.guard, block)
            });
            let rule = if is_store { "no store to other bytes" } else { "no load from other bytes" };
            self.forbid(rule, access.guard & !covered(access, allowed));
        }
    }

    /// The target may split a volatile access, in any order, but must finish it before it starts the next.
    fn volatile_order(&mut self) {
        let timeline = |side: &'o Outcome<'a>| {
            let mut elapsed = self.truth.number(32, 0);
            let mut list = Vec::new();
            for access in Self::shared(side).filter(|access| access.volatile) {
                list.push((access, elapsed));
                elapsed = elapsed + access.guard.select(elapsed.like(access.bytes.into()), elapsed.like(0));
            }
            (list, elapsed)
        };
        let ((sources, source_total), (targets, target_total)) = (timeline(self.source), timeline(self.target));
        let mut broken = source_total.ne(target_total);
        for &(from, start) in &sources {
            let same_kind = targets.iter().filter(|(to, _)| to.stored.is_some() == from.stored.is_some());
            let during = same_kind.map(|&(to, at)| {
                let inside = (at - start).below(u64::from(from.bytes + 1).saturating_sub(to.bytes.into()));
                (to, to.guard & inside, u64::from(to.bytes))
            });
            broken = broken | from.guard & !covered(from, during.clone());
            for (to, guard, _) in
                during.filter(|(to, guard, _)| to.pointer.region == from.pointer.region && !guard.is_known_zero())
            {
                let (Some(expected), Some(got), Region::Space(space)) = (from.stored, to.stored, from.pointer.region)
                else {
                    continue;
                };
                for offset in 0..=from.bytes - to.bytes {
                    let address = from.pointer.address + offset;
                    let guard = from.guard & guard & address.eq(to.pointer.address);
                    if !guard.is_known_zero() {
                        let expected = expected.slice(8 * offset, got.width());
                        self.require(Place::Memory { space, address, header: None }, to.key, guard, expected, got);
                    }
                }
            }
        }
        self.forbid("volatile accesses keep their order and their bytes", broken);
    }
}

/// Whether each byte of `access` lies in one of the ranges: an access's address, a condition and a length.
fn covered<'o, 'a: 'o>(access: &Access<'a>, ranges: impl Iterator<Item = (&'o Access<'a>, Word<'a>, u64)>) -> Word<'a> {
    let mut inside = vec![access.guard.like(0); access.bytes as usize];
    for (range, guard, length) in ranges.filter(|(range, ..)| range.pointer.region == access.pointer.region) {
        let distance = access.pointer.address - range.pointer.address;
        for (byte, index) in inside.iter_mut().zip(0..).filter(|(byte, _)| !byte.is_known_ones()) {
            *byte = *byte | guard & (distance + index).below(length);
        }
    }
    inside.into_iter().fold(access.guard.like(1), |all, byte| all & byte)
}
