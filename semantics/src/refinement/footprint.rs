//! The target writes only bytes that the source writes, and reads only in aligned blocks that the source touches.
//!
//! A callee may free memory, or never return. So an access of the source allows only those between the same two calls.

use rustc_hash::FxHashSet;

use super::Pair;
use super::coverage::{Allowed, ByteRange, TargetAccess, Use, blocks, covered};
use super::memory::telling_bytes;
use crate::domain::Region;
use crate::machine::state::{Access, Caching, Pointer};
use crate::{Doubt, Offset, Outcome, Result, Spot};

const ONLY_TARGET_IS_STEADY: &str = "a load that only the target takes to be of constant memory";

/// Those that are read as constants, or those that are not.
fn bytes_loaded(side: &Outcome, is_steady: bool) -> FxHashSet<(Region, Offset)> {
    let loads = side.memory.all_accesses().filter(|it| it.stored.is_none() && it.is_steady == is_steady);
    loads.flat_map(|it| (0..it.bytes).map(|index| (it.pointer.region, it.pointer.byte(index)))).collect()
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
            memory.all_accesses().filter(|it| it.pointer.region.is_shared() && !it.is_atomic && !it.is_steady);
        let accesses = accesses.map(|it| {
            let (is_store, inst) = (it.stored.is_some(), Some(it.inst));
            TargetAccess { pointer: it.pointer, bytes: it.bytes, guard: it.guard, era: it.era, is_store, inst }
        });
        let allowed = |is_store| if is_store { &written } else { &touched };
        let blocks =
            blocks(self.target).filter(|it| has_windows || !allowed(it.stored.is_some()).has(ByteRange::of(it)));
        let bytes = blocks.flat_map(|block| {
            let (era, is_store, inst) = (block.era, block.stored.is_some(), block.inst);
            telling_bytes(block).map(move |(pointer, guard)| TargetAccess {
                pointer,
                bytes: 1,
                guard,
                era,
                is_store,
                inst,
            })
        });
        let mut seen = FxHashSet::default();
        for touch in accesses.chain(bytes).filter(|touch| !touch.guard.is_known_zero()) {
            let rule = match touch.is_store {
                true if fault!(NoStoreFootprint) => continue,
                false if fault!(NoLoadFootprint) => continue,
                true => "no store to other bytes",
                false => "no load from other bytes",
            };
            let allowed = allowed(touch.is_store);
            let guard = (!touch.guard.is_known_ones()).then(|| touch.guard.id());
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
        let mut loads = memory.all_accesses().filter(|it| it.is_steady && !it.guard.is_known_zero()).peekable();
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
            if steady.plainly_covers(TargetAccess { pointer, bytes, guard, era, is_store: false, inst: Some(inst) }) {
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
        let is_stale = |it: &&Access| it.caching == Caching::Stale && !it.is_steady && it.pointer.region.is_shared();
        let mut loads = memory.all_accesses().filter(is_stale).peekable();
        if loads.peek().is_none() {
            return Ok(());
        }
        let [stale, touched] = [Use::StaleLoad, Use::Load].map(|wanted| Allowed::by(self.source, wanted));
        for &Access { pointer, bytes, guard, era, inst, .. } in loads {
            if !stale.plainly_covers(TargetAccess { pointer, bytes, guard, era, is_store: false, inst: Some(inst) }) {
                let is_there = guard & covered(pointer, bytes, touched.during(era))?;
                let may_change = is_there & !covered(pointer, bytes, stale.during(era))?;
                self.forbid_at_any_time("no load from other bytes", may_change);
                self.doubts.push(Doubt::new("a scalar load of memory that may have been written", may_change));
            }
        }
        Ok(())
    }

    fn has_window(&self, pointer: Pointer) -> bool {
        self.source.setting.has_windows(pointer.address_space)
    }

    /// A pointer with windows may reach other memory than the same number does in an address space with none. Whether it
    /// does is not modelled, so it cannot stand for such an access.
    fn stays_behind_window(&mut self, touch: TargetAccess<'a>, allowed: &Allowed<'a>) -> Result<()> {
        let (through, plain): (Vec<ByteRange>, Vec<ByteRange>) =
            allowed.during(touch.era).partition(|range| self.has_window(range.pointer));
        let leaves = touch.guard & !covered(touch.pointer, touch.bytes, plain.into_iter())?;
        self.forbid("a flat access stays flat", leaves);
        let when = leaves & covered(touch.pointer, touch.bytes, through.into_iter())?;
        self.doubts.push(Doubt::new("a flat access that became a global one", when));
        Ok(())
    }
}
