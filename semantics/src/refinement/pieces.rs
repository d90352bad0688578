//! A piece of the target gets to the same cut as the source's, in a state that the next piece may start from.

use std::collections::BTreeMap;

use super::{Got, Pair, Place};
use crate::domain::{Lane, Region};
use crate::machine::{Equality, MISFIT};
use crate::{Arrival, Cuts, Relation, Result, Side, Value, Word};

/// The rule that a phi breaks if the relation does not hold of it.
const INVARIANT: &str = "the invariant";

impl<'a> Pair<'_, 'a> {
    /// `relations` has one for each cut.
    pub(super) fn arrivals(&mut self, cuts: &Cuts, relations: &[Relation], at_end: Word<'a>) -> Result<()> {
        let mut arrivals: BTreeMap<_, [Option<&Arrival>; 2]> = BTreeMap::new();
        for (side, outcome) in [self.source, self.target].into_iter().enumerate() {
            for arrival in &outcome.arrivals {
                arrivals.entry(arrival.cut).or_default()[side] = Some(arrival);
            }
        }
        let mut goes_on = !self.truth;
        for (cut, [from, to]) in arrivals {
            let [ours, theirs] = [from, to].map(|arrival| arrival.map_or(!self.truth, |arrival| arrival.guard));
            let same = Got::new(theirs.into(), ("path", cut));
            self.require(Place::Behaviour("the same path"), !self.source.halts.when, ours.into(), same);
            if let (Some(from), Some(to)) = (from, to) {
                self.forbid("the same events in each piece", ours & from.time.ne(to.time));
                self.phis(&relations[cut.index()], from, to)?;
                self.units(cuts, from);
                let stays = |epoch| [self.source, self.target].iter().all(|side| side.last_epoch() == Some(epoch));
                if !relations[cut.index()].memory.is_none_or(stays) && !fault!(EpochsNeverEnd) {
                    self.forbid("memory stays as it is", ours);
                }
                goes_on = goes_on | ours;
            }
        }
        // A conditional branch goes one way or the other, which the terms do not show.
        let always = self.source.arrivals.len() > 1 && !self.source.events.has_call();
        self.memory_of_piece(if always { self.truth } else { goes_on }, goes_on | at_end)
    }

    fn phis(&mut self, relation: &Relation, from: &Arrival<'a>, to: &Arrival<'a>) -> Result<()> {
        relation.check()?;
        let ours = relation.source.iter().map(|parts| parts.iter().map(|part| part.bits).sum::<u32>());
        let theirs = relation.target.iter().map(|shape| shape.width);
        if !ours.eq(from.phis.iter().map(Value::width)) || !theirs.eq(to.phis.iter().map(Value::width)) {
            return Err(MISFIT);
        }
        if fault!(PhisOnlyOnEntry) && self.source.arrivals.len() > 1 {
            return Ok(());
        }
        // For each phi of the target, whether all the bits that the source has of it are poison.
        let mut is_poison = vec![self.truth; to.phis.len()];
        for Equality { source, target, bits } in relation.equalities() {
            let expected = from.phis[source.index].slice(source.low, bits);
            let got =
                Got::new(to.phis[target.index].slice(target.low, bits), ("phi", to.cut, source.index, source.low));
            self.require(Place::Behaviour(INVARIANT), from.guard, expected, got);
            if relation.target[target.index].says_something() {
                let is_all_poison = expected.poison.map_or(!self.truth, |marks| !(!marks).any());
                is_poison[target.index] = is_poison[target.index] & is_all_poison;
            }
        }
        for (index, shape) in relation.target.iter().enumerate().filter(|(_, shape)| shape.says_something()) {
            let (phi, guard) = (to.phis[index], from.guard & !is_poison[index]);
            if !fault!(AnyShapeOfPhi) {
                let got = Got::new(phi, ("shape", to.cut, index));
                self.require(Place::Behaviour(INVARIANT), guard, shape.impose(phi.bits).into(), got);
            }
        }
        Ok(())
    }

    fn units(&mut self, cuts: &Cuts, from: &Arrival<'a>) {
        for (unit, _) in cuts.units(from.cut).filter(|(_, is_live)| *is_live) {
            let [expected, got] = [self.source, self.target].map(|side| side.registers.read_piece(unit, 0, Lane::This));
            let got = Got::new(got, ("unit", from.cut, &unit.unit));
            self.require(Place::Behaviour("the same registers at each cut"), from.guard, expected, got);
        }
    }

    /// All that either function has stored agrees at each seal and where the piece `ends`. Where it `goes_on`, so do the
    /// private slots that both have.
    fn memory_of_piece(&mut self, goes_on: Word<'a>, ends: Word<'a>) -> Result<()> {
        let sides = [&self.source.memory, &self.target.memory];
        let [ours, theirs] = sides.map(|memory| memory.seals());
        if ours.len() != theirs.len() {
            return Err(MISFIT);
        }

        let mut since = [0, 0];
        for (&ours, &theirs) in ours.iter().zip(theirs) {
            if !fault!(SealsAreNotCompared) {
                self.compare_memory([since[0]..ours, since[1]..theirs], Region::is_shared, self.truth)?;
            }
            since = [ours, theirs];
        }
        let [ours, theirs] = sides.map(|memory| memory.logged());
        if fault!(MemoryOnlyOnEntry) && self.source.arrivals.len() > 1 {
            return Ok(());
        }
        // A call sees memory even if nothing comes after it.
        let ends = if goes_on.is_known_ones() || self.source.events.has_call() { self.truth } else { ends };
        self.compare_memory([since[0]..ours, since[1]..theirs], Region::is_shared, ends)?;
        let objects = &self.source.setting.objects;
        let is_common = |region| match region {
            Region::Space(_) => false,
            Region::Object(id) => objects.belongs_to(Side::Source, id) && objects.belongs_to(Side::Target, id),
        };
        if fault!(SlotsAreNotCarried) { Ok(()) } else { self.compare_memory([0..ours, 0..theirs], is_common, goes_on) }
    }
}
