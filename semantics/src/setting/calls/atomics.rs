//! Guesses, from the numbers of atomic accesses, at how a lowering has changed their orderings.

use mirtv_ir::Function;
use mirtv_ir::target::Description;
use rustc_hash::FxHashMap;

use super::routines::{RoutineKey, routine_key};
use crate::generic::Order;
use crate::generic::runtime::Routine;

pub(super) struct OrderChanges {
    /// A relaxed access seems to have become a stronger one.
    pub strengthens: bool,
    /// There is a new fence, or a plain access seems to have become atomic.
    pub adds_order: bool,
}

impl OrderChanges {
    pub(super) fn of(
        description: &Description,
        routines: &FxHashMap<RoutineKey, Routine>,
        source: &Function,
        target: &Function,
    ) -> OrderChanges {
        let [ours, theirs] = [source, target].map(|function| count_atomics(description, routines, function));
        // A routine does not say whether it is volatile.
        let is_outlined = ours.volatile > 0 && routines.values().any(|routine| routine.order().is_some());
        let strengthens = theirs.relaxed < ours.relaxed && theirs.others > ours.others || is_outlined;
        let is_made_atomic = theirs.plain < ours.plain && theirs.relaxed + theirs.others > ours.relaxed + ours.others;
        let adds_order = is_made_atomic || theirs.fences > ours.fences;
        OrderChanges { strengthens, adds_order }
    }
}

#[derive(Default)]
struct AtomicCounts {
    relaxed: usize,
    others: usize,
    /// Of the others.
    volatile: usize,
    /// Accesses that are not atomic.
    plain: usize,
    fences: usize,
}

fn count_atomics(
    description: &Description,
    routines: &FxHashMap<RoutineKey, Routine>,
    function: &Function,
) -> AtomicCounts {
    let of_routine = |inst| routines.get(&routine_key(description, inst)?)?.order().cloned();
    let mut counts = AtomicCounts::default();
    for inst in function.insts() {
        counts.volatile += inst.memory.iter().filter(|it| it.atomic.is_some() && it.volatile).count();
        match Order::of(inst).or_else(|| of_routine(inst)) {
            Some(order) if order.is_relaxed() => counts.relaxed += 1,
            Some(_) => counts.others += 1,
            None if description.is_fence(inst.opcode.name()) => counts.fences += 1,
            None => counts.plain += inst.memory.len(),
        }
    }
    counts
}
