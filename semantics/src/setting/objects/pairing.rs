//! Which slot of the target takes each slot of the source. It must be as large and as aligned, and no other may be live in it.

use std::cmp::Reverse;
use std::collections::VecDeque;

use mirtv_ir::{Function, Name, StackObject};
use rustc_hash::FxHashMap;

use super::lifetimes::{Lifetimes, marker};

/// A slot, and its place in `Function::stack`.
pub(super) type Slot<'f> = (usize, &'f StackObject);

pub(super) struct Pairing<'f> {
    /// For each slot of the source.
    pub partners: Vec<Option<Slot<'f>>>,
    /// Whether slots seem to have been merged. Which went where is then a guess.
    pub is_merged: bool,
}

/// Each of `ours` takes the first of `theirs` with its name and size that is still free, else with its size, else any.
pub(super) fn pair<'f>(source: &Function, ours: &[Slot], theirs: &[Slot<'f>]) -> Pairing<'f> {
    let is_merged = theirs.len() < ours.len() && source.insts().any(|inst| marker(inst).is_some());
    let (mut partners, mut is_taken) = (vec![None; ours.len()], vec![false; theirs.len()]);
    // A slot that is merged away leaves a gap in the numbers.
    let rounds = [(true, true, true), (false, true, true), (false, false, true), (false, false, false)];
    for (by_number, by_name, by_size) in rounds.into_iter().skip(usize::from(!is_merged)) {
        let key = |slot: &StackObject| {
            (by_number.then_some(slot.id), name(slot).filter(|_| by_name), by_size.then_some(slot.size))
        };
        let mut free: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
        for index in (0..theirs.len()).filter(|&index| !is_taken[index]) {
            free.entry(key(theirs[index].1)).or_default().push_back(index);
        }
        for ((_, slot), partner) in ours.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            let Some(queue) = free.get_mut(&key(slot)) else { continue };
            if let Some(index) = queue.front().copied().filter(|&index| holds(theirs[index].1, slot)) {
                queue.pop_front();
                (is_taken[index], *partner) = (true, Some(theirs[index]));
            }
        }
    }
    if is_merged {
        merge(&Lifetimes::of(source), ours, &mut partners);
    }
    Pairing { partners, is_merged }
}

/// As `stack-coloring` does: from the largest down, each goes to the largest slot that is free whenever it is live.
fn merge(lifetimes: &Lifetimes, ours: &[Slot], partners: &mut [Option<Slot>]) {
    let mut order: Vec<usize> = (0..ours.len()).collect();
    order.sort_by_key(|&index| Reverse(ours[index].1.size));
    let mut hosts: Vec<(Slot, Vec<u32>)> =
        order.iter().filter_map(|&index| Some((partners[index]?, vec![ours[index].1.id]))).collect();
    for index in order {
        let slot = ours[index].1;
        let has_room = |(host, guests): &&mut (Slot, Vec<u32>)| {
            holds(host.1, slot) && guests.iter().all(|&guest| lifetimes.are_apart(guest, slot.id))
        };
        if partners[index].is_none()
            && let Some((host, guests)) = hosts.iter_mut().find(has_room)
        {
            guests.push(slot.id);
            partners[index] = Some(*host);
        }
    }
}

fn holds(theirs: &StackObject, ours: &StackObject) -> bool {
    theirs.size >= ours.size && theirs.align >= ours.align
}

fn name(slot: &StackObject) -> Option<Name> {
    slot.other.iter().find(|(key, value)| key == "name" && !value.is_empty()).map(|(_, value)| value.clone())
}
