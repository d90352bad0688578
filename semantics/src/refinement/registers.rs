//! At the end, every bit of every register unit is as the source leaves it. Only a scratch unit that the source does
//! not name may differ, or one that a call may clobber.

use std::collections::BTreeMap;

use mirtv_ir::Name;
use mirtv_ir::target::{Field, Piece, Rest, Role};
use rustc_hash::FxHashMap;

use super::{Got, Pair, Place};
use crate::domain::Lane;
use crate::machine::state::Kind;
use crate::value::either;
use crate::{Result, Value, Word};

/// For each unit, the fields that need no further comparison.
type Covered = FxHashMap<Name, Vec<Field>>;

impl<'a> Pair<'_, 'a> {
    pub(super) fn registers(&mut self, at_end: Word<'a>) -> Result<()> {
        let mut covered = self.named_registers(at_end)?;
        self.excuse_rest_of_results(&mut covered);
        let calls = &self.source.setting.calls;
        let mut units: BTreeMap<&Name, (&Piece, u32)> = BTreeMap::new();
        for (unit, width) in self.target.registers.written().chain(self.source.registers.written()) {
            units.insert(&unit.unit, (unit, width));
        }
        units.retain(|name, (unit, _)| unit.role != Role::Scratch && calls.is_observed(name));
        for (name, (unit, width)) in units {
            let fields = covered.get(name).map_or(&[][..], Vec::as_slice);
            if fields.iter().any(|field| field.low == 0 && field.bits >= width) {
                continue;
            }
            let [expected, got] =
                [self.source, self.target].map(|side| side.registers.read_piece(unit, width, Lane::This));
            let expected = fields.iter().fold(expected, without);
            if !expected.defined().is_known_zero() && !fault!(ClobbersAreFree) {
                self.require(Place::Untouched(name.clone()), at_end, expected, Got::new(got, ("unit", name)));
            }
        }
        Ok(())
    }

    /// Compares the registers that the source writes or returns, by the names that it gives them.
    fn named_registers(&mut self, at_end: Word<'a>) -> Result<Covered> {
        let mut covered = Covered::default();
        for (name, width) in self.source.observed.iter() {
            let layout = self.source.setting.layout(name)?;
            let mut is_new = false;
            for piece in &layout.pieces {
                let field = Field { low: piece.low(), bits: piece.bits().unwrap_or(*width) };
                let fields = covered.entry(piece.unit.clone()).or_default();
                if !fields.contains(&field) {
                    fields.push(field);
                    is_new = true;
                }
            }
            if is_new && layout.pieces.iter().any(|piece| self.source.setting.calls.is_observed(&piece.unit)) {
                let [expected, mut got] =
                    [self.source, self.target].map(|side| side.registers.read(&layout, *width, Lane::This));

                let is_dropped = self.is_dropped(name, &layout);
                if !is_dropped.is_known_zero() {
                    got.undef = either(got.undef, Some(is_dropped.repeat(got.width())));
                }
                self.require(Place::Register(name.clone()), at_end, expected, Got::in_register(got, name, *width));
            }
            at_end.check_budget()?;
        }
        Ok(covered)
    }

    /// A caller that takes a result from part of a unit expects the rest to be lost, if writing that part loses it.
    fn excuse_rest_of_results(&self, covered: &mut Covered) {
        for event in self.source.events.iter() {
            let Kind::Return(Some(exit)) = &event.kind else { continue };
            for piece in exit.results.iter().flat_map(|(_, layout)| &layout.pieces) {
                if let (Some((_, Rest::Lost)), Some(bits)) = (piece.part, piece.unit_bits) {
                    covered.entry(piece.unit.clone()).or_default().push(Field { low: 0, bits });
                }
            }
        }
    }
}

/// `value` with a field of it marked as undef.
fn without<'a>(value: Value<'a>, field: &Field) -> Value<'a> {
    let marks = value.bits.number(field.bits, 0).ones().zext(value.width()) << field.low;
    Value { undef: either(value.undef, Some(marks)), ..value }
}
