//! Memory holds what the source leaves in it: at the end, and wherever else it can be seen.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Got, Pair, Place};
use crate::domain::{Lane, Region};
use crate::inputs::BLOCK_BYTE;
use crate::machine::state::{Block, Pointer, Reading};
use crate::{Outcome, Result, Value, Word};

impl<'a> Pair<'_, 'a> {
    /// The footprint keeps the target's stores inside the source's, so those are all that need comparing.
    pub(super) fn final_memory(&mut self, at_end: Word<'a>) -> Result<()> {
        let [ours, theirs] = [self.source, self.target].map(|side| side.memory.logged());
        let since = self.source.memory.after_sure_call(ours);
        self.compare_memory([since..ours, theirs..theirs], Region::is_shared, at_end)
    }

    /// Compares the bytes that are stored in a stretch of the source's log and of the target's, as they are after those.
    pub(super) fn compare_memory(
        &mut self,
        stretches: [Range<usize>; 2],
        is_compared: impl Fn(Region) -> bool,
        guard: Word<'a>,
    ) -> Result<()> {
        if guard.is_known_zero() {
            return Ok(());
        }
        let mut seen = FxHashSet::default();
        for (side, (outcome, stretch)) in [self.source, self.target].into_iter().zip(stretches.clone()).enumerate() {
            let stores = outcome.memory.accesses_in(stretch.clone()).filter(|access| access.stored.is_some());
            let blocks = outcome.memory.blocks_in(stretch).filter(|block| block.stored.is_some());
            let of_stores = stores.map(|store| (store.pointer, store.bytes, store.guard, store.key));
            let of_blocks =
                blocks.flat_map(|block| telling_bytes(block).map(|(pointer, guard)| (pointer, 1, guard, block.key)));
            for (pointer, bytes, stored, key) in
                of_stores.chain(of_blocks).filter(|(pointer, ..)| is_compared(pointer.region))
            {
                let when = (!stored.is_known_ones()).then(|| stored.id());
                if stored.is_known_zero() || !seen.insert((pointer.region, pointer.byte(0), bytes, when)) {
                    continue;
                }
                let initial = Some(Value::undefined(guard.number(8 * bytes, 0)));
                let read = |side: &Outcome<'a>, logged| {
                    side.memory.read(Reading { pointer, bytes, lane: Lane::This, logged, initial })
                };
                let (expected, got) = (read(self.source, stretches[0].end)?, read(self.target, stretches[1].end)?);
                let place = Place::Memory { region: pointer.region, address: pointer.address };
                self.require(place, guard & stored, expected, Got::new(got, ("memory", side, key)));
                guard.check_budget()?;
            }
        }
        Ok(())
    }
}

/// Bytes that stand for all of a block, each with the condition that it is one of them. The first is chosen by an input, so
/// that a proof holds for each. The last is where a run on one input most likely shows a fault.
pub(super) fn telling_bytes<'a>(block: &Block<'a>) -> impl Iterator<Item = (Pointer<'a>, Word<'a>)> + use<'a> {
    let Block { pointer, length, guard, .. } = *block;
    let any = length.input(BLOCK_BYTE, 64).zext(length.width());
    let any = (pointer.plus(any), guard & any.ult(length));
    [any, (pointer.plus(length - 1), guard & length.any())].into_iter().skip(usize::from(fault!(OnlyLastByteOfBlock)))
}
