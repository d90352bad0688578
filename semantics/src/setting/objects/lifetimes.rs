//! Which slots of a function are never live together, by its lifetime markers.
//!
//! A slot that has a start is dead at first. While it is dead, a store to it is undefined and a load gives anything. So two
//! such slots may have one address, if no marker of either is reached while the other may be live.

use std::collections::{BTreeMap, BTreeSet};

use mirtv_ir::{Cfg, Function, Inst, Operand};
use rustc_hash::FxHashSet;

use crate::setting::text::branches_to_block;

/// With more, none is taken to be dead at any time, as the analysis is quadratic.
const MOST_SLOTS: usize = 512;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Lifetimes {
    started: FxHashSet<u32>,
    /// A slot, and one that may be live at one of its markers.
    conflicts: FxHashSet<(u32, u32)>,
    /// The slots that may be live from the instruction of this index on.
    live_from: BTreeMap<usize, BTreeSet<u32>>,
}

impl Lifetimes {
    pub(super) fn of(function: &Function) -> Lifetimes {
        if !function.insts().any(|inst| marker(inst).is_some()) {
            return Lifetimes::default();
        }
        let cfg = Cfg::new(function);
        let markers: Vec<Vec<Marker>> =
            function.blocks.iter().map(|block| block.insts.iter().filter_map(marker).collect()).collect();
        let reached = cfg.order().iter().flat_map(|&block| &markers[block]);
        let started = reached.filter(|marker| marker.starts).map(|marker| marker.slot).collect();
        let mut found = Lifetimes { started, ..Lifetimes::default() };
        // A branch may leave a block before one of its markers.
        let branches_early = |insts: &[Inst]| {
            insts.iter().skip_while(|inst| !branches_to_block(inst)).any(|inst| marker(inst).is_some())
        };
        if found.started.len() > MOST_SLOTS || function.blocks.iter().any(|block| branches_early(&block.insts)) {
            return Lifetimes::default();
        }
        let (mut at_ends, mut changed) = (vec![BTreeSet::new(); markers.len()], true);
        while std::mem::take(&mut changed) {
            for &block in cfg.order() {
                let mut live: BTreeSet<u32> =
                    cfg.predecessors(block).iter().flat_map(|&before| &at_ends[before]).copied().collect();
                for marker in &markers[block] {
                    found.conflicts.extend(live.iter().map(|&other| (marker.slot, other)));
                    marker.update(&mut live);
                }
                changed |= live != at_ends[block];
                at_ends[block] = live;
            }
        }
        let mut index = 0;
        for (block, body) in function.blocks.iter().enumerate() {
            let mut live = BTreeSet::from_iter(cfg.predecessors(block).iter().flat_map(|&it| &at_ends[it]).copied());
            found.live_from.insert(index, live.clone());
            for inst in &body.insts {
                index += 1;
                if let Some(marker) = marker(inst) {
                    marker.update(&mut live);
                    found.live_from.insert(index, live.clone());
                }
            }
        }
        found
    }

    /// Whether a slot is dead on every way to the instruction of this index.
    pub(super) fn is_dead(&self, slot: u32, inst: usize) -> bool {
        let live = self.live_from.range(..=inst).next_back();
        self.started.contains(&slot) && live.is_some_and(|(_, live)| !live.contains(&slot))
    }

    pub(super) fn are_apart(&self, a: u32, b: u32) -> bool {
        let is_clear_of = |slot, other| self.started.contains(&slot) && !self.conflicts.contains(&(slot, other));
        is_clear_of(a, b) && is_clear_of(b, a)
    }
}

/// The start or the end of a slot's life.
#[derive(Clone, Copy)]
pub(super) struct Marker {
    pub slot: u32,
    starts: bool,
}

impl Marker {
    fn update(self, live: &mut BTreeSet<u32>) {
        if self.starts {
            live.insert(self.slot);
        } else {
            live.remove(&self.slot);
        }
    }
}

pub(super) fn marker(inst: &Inst) -> Option<Marker> {
    let starts = match inst.opcode.name() {
        "LIFETIME_START" => true,
        "LIFETIME_END" => false,
        _ => return None,
    };
    let &Operand::Stack { id, fixed: false } = inst.operands.first()? else { return None };
    Some(Marker { slot: id, starts })
}
