//! What the physical registers hold. They are kept by unit, so that names which overlap see each other's writes.

use mirtv_ir::Name;
use mirtv_ir::target::{Bank, Layout, Piece, Role};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::slot::{Slot, Taint};
use crate::domain::Lane;
use crate::inputs::chunks;
use crate::{Result, Setting, Value, Word, unsupported};

pub(crate) struct RegisterFile<'a> {
    /// The units that have been written, whole. An opaque one is as wide as its last write.
    written: FxHashMap<Name, (Piece, Slot<'a>)>,
    /// What the block at hand has written, where it is not sure to be reached. It reads that back as it is.
    in_block: FxHashMap<Name, Slot<'a>>,
    setting: &'a Setting<'a>,
    pub(in crate::machine) truth: Word<'a>,
}

impl<'a> RegisterFile<'a> {
    pub(crate) fn new(setting: &'a Setting<'a>, truth: Word<'a>) -> Self {
        RegisterFile { written: FxHashMap::default(), in_block: FxHashMap::default(), setting, truth }
    }

    /// Sets a whole unit, on every path.
    pub(in crate::machine) fn set_unit(&mut self, unit: &Piece, slot: Slot<'a>) {
        self.written.insert(unit.unit.clone(), (unit.clone(), slot));
    }

    pub(in crate::machine) fn end_block(&mut self) {
        self.in_block.clear();
    }

    fn slot(&self, unit: &str) -> Option<&Slot<'a>> {
        self.in_block.get(unit).or_else(|| self.written.get(unit).map(|(_, slot)| slot))
    }

    pub(in crate::machine) fn is_written(&self, unit: &str) -> bool {
        self.written.contains_key(unit)
    }

    /// Each unit that has been written, with its width, in no order.
    pub(crate) fn written(&self) -> impl Iterator<Item = (&Piece, u32)> {
        self.written.values().map(|(unit, slot)| (unit, slot.this.width()))
    }

    /// At least the low `bits` of what `piece`'s unit holds at the start.
    fn initial(&self, piece: &Piece, bits: u32, lane: Lane) -> Word<'a> {
        if piece.role == Role::Zero {
            return self.truth.number(bits, 0);
        }
        let lane = if piece.bank == Bank::PerLane { lane } else { Lane::This };
        let inputs =
            chunks(&piece.unit, piece.unit_bits, bits, lane).map(|(name, width)| self.truth.input(name, width));
        self.setting.extensions.argument(&piece.unit, self.setting.isa.initial(&piece.unit, Word::concat(inputs)))
    }

    /// `opaque_width` is that of a piece with none of its own. The result is narrower if its last write was.
    pub(crate) fn read_piece(&self, piece: &Piece, opaque_width: u32, lane: Lane) -> Value<'a> {
        let (low, bits) = (piece.low(), piece.bits().unwrap_or(opaque_width));
        let written = self.slot(&piece.unit).map(|slot| slot.lane(lane));
        let unit = written.unwrap_or_else(|| self.initial(piece, low + bits, lane).into());
        unit.slice(low, bits.min(unit.width() - low))
    }

    pub(crate) fn read(&self, layout: &Layout, opaque_width: u32, lane: Lane) -> Value<'a> {
        let parts = layout.pieces.iter().map(|piece| self.read_piece(piece, opaque_width, lane));
        Value::concat(&parts.collect::<SmallVec<[_; 2]>>())
    }

    pub(in crate::machine) fn taint(&self, layout: &Layout) -> Taint {
        layout.pieces.iter().map(|piece| self.unit_taint(piece)).reduce(Taint::join).unwrap_or_default()
    }

    pub(in crate::machine) fn unit_taint(&self, piece: &Piece) -> Taint {
        match self.slot(&piece.unit) {
            Some(slot) => slot.taint,
            None => Taint::of_bank(piece.bank),
        }
    }

    /// Writes `slot`, which has the register's width, on the paths where `guard` holds. `lost` is what stands around a
    /// part whose write does not keep the rest of its unit.
    pub(in crate::machine) fn write(
        &mut self,
        layout: &Layout,
        slot: Slot<'a>,
        lost: Option<Value<'a>>,
        guard: Word<'a>,
        has_second_lane: bool,
    ) -> Result<()> {
        let mut offset = 0;
        for piece in &layout.pieces {
            let bits = piece.bits().unwrap_or(slot.this.width());
            let part = Slot::from_fn(has_second_lane, slot.taint, |lane| slot.lane(lane).slice(offset, bits));
            offset += bits;
            match piece.role {
                Role::Zero => continue,
                Role::Fixed => return unsupported(format!("a write to ${}", piece.unit)),
                Role::General | Role::Scratch => {}
            }
            let unit = piece.whole();
            let old = |file: &Self| {
                Slot::from_fn(has_second_lane, file.unit_taint(&unit), |lane| file.read_piece(&unit, bits, lane))
            };
            let around = piece.part.map(|_| lost.map_or_else(|| old(self), |lost| Slot::uniform(lost, slot.taint)));
            let mut new = around.map_or(part, |around| {
                let taint = part.taint.join(around.taint);
                Slot::from_fn(has_second_lane, taint, |lane| around.lane(lane).insert(piece.low(), part.lane(lane)))
            });
            if !guard.is_known_ones() {
                self.in_block.remove(&unit.unit);
                let old = old(self);
                self.in_block.insert(unit.unit.clone(), new);
                if old.this.width() != new.this.width() {
                    return unsupported(format!("writes of several widths to ${}", piece.unit));
                }
                new = Slot::select(guard, new, old, has_second_lane);
            }
            self.written.insert(unit.unit.clone(), (unit, new));
        }
        Ok(())
    }
}

/// Physical registers as a function names them, each with a width, in the order in which they first came.
#[derive(Default)]
pub(crate) struct NamedRegisters {
    list: Vec<(Name, u32)>,
    seen: FxHashSet<(Name, u32)>,
}

impl NamedRegisters {
    pub(in crate::machine) fn add(&mut self, name: &Name, width: u32) {
        if self.seen.insert((name.clone(), width)) {
            self.list.push((name.clone(), width));
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &(Name, u32)> {
        self.list.iter()
    }
}
