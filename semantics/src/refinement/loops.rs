//! Where loops are cut, both functions reach each header on the same paths, and in a state that the invariant allows.

use std::collections::BTreeMap;

use super::{Got, Pair, Place};
use crate::domain::Region;
use crate::{Halt, Invariant, Result, Side, Visit, Word};

impl<'a> Pair<'_, 'a> {
    pub(super) fn invariant(&mut self) -> Result<()> {
        let Some(invariant) = self.source.invariant else { return Ok(()) };
        // A header is visited once from outside and once from inside, or not at all where that is known not to happen.
        let mut visits: BTreeMap<_, [Option<&Visit>; 2]> = BTreeMap::new();
        for (side, outcome) in [self.source, self.target].into_iter().enumerate() {
            for visit in &outcome.visits {
                visits.entry((visit.round, visit.header)).or_default()[side] = Some(visit);
            }
        }
        for [from, to] in visits.into_values() {
            let [ours, theirs] = [from, to].map(|visit| visit.map_or(!self.truth, |visit| visit.guard));
            let halts = self.source.halts;
            let matters = from.map_or(!halts.when, |visit| !halts.when | ours & halts.reaches(visit.time));
            self.forbid("the same path through each loop", matters & (ours ^ theirs));
            if let (Some(from), Some(to)) = (from, to) {
                let guard = ours & matters;
                self.forbid("the same events in each trip", guard & from.time.ne(to.time));
                self.phis(invariant, from, to, guard)?;
                self.memory_at_header(from, to, guard)?;
            }
        }
        Ok(())
    }

    fn phis(&mut self, invariant: &Invariant, from: &Visit<'a>, to: &Visit<'a>, guard: Word<'a>) -> Result<()> {
        for (index, value) in to.phis.iter().enumerate() {
            let mut low = 0;
            for piece in invariant.pieces(to.header, index) {
                if let Some(bits) = piece.equals.filter(|_| !(fault!(PhisOnlyOnEntry) && to.round > 0)) {
                    let source_phi = from.phis.get(bits.index).filter(|phi| phi.width() == bits.width);
                    let source_phi = source_phi.ok_or(Halt::CannotCut("the invariant does not fit the phis"))?;
                    let got = Got::new(value.slice(low, piece.bits), ("phi", to.header, to.round, index, low));
                    self.require(Place::Behaviour("the invariant"), guard, source_phi.slice(bits.low, piece.bits), got);
                }
                low += piece.bits;
            }
        }
        Ok(())
    }

    /// Both functions go on from one memory, so all that either has stored must agree, in the slots that they share too.
    fn memory_at_header(&mut self, from: &Visit<'a>, to: &Visit<'a>, guard: Word<'a>) -> Result<()> {
        let objects = &self.source.setting.objects;
        let is_common = |region| match region {
            Region::Space(_) => true,
            Region::Object(id) => objects.belongs_to(Side::Source, id) && objects.belongs_to(Side::Target, id),
        };
        self.compare_memory([0..from.logged, 0..to.logged], is_common, guard)
    }
}
