//! Which slot of the target takes each slot of the source. It must be as large and as aligned, and no other may be live in it.

use std::cmp::Reverse;
use std::collections::VecDeque;

use mirtv_ir::{Function, Name, StackObject};
use rustc_hash::FxHashMap;

use super::lifetimes::{Lifetimes, marker};

/// A slot as its function declares it.
#[derive(Clone, Copy)]
pub(super) struct Declared<'f> {
    /// Its place in `Function::stack`.
    pub position: usize,
    pub object: &'f StackObject,
}

/// What two slots must have alike to be paired in one round.
struct Likeness {
    number: bool,
    name: bool,
    size: bool,
}

/// Each round asks for less than the one before.
const ROUNDS: [Likeness; 4] = [
    Likeness { number: true, name: true, size: true },
    Likeness { number: false, name: true, size: true },
    Likeness { number: false, name: false, size: true },
    Likeness { number: false, name: false, size: false },
];

pub(super) struct Pairing<'f> {
    /// For each slot of the source.
    pub partners: Vec<Option<Declared<'f>>>,
    /// Whether slots seem to have been merged. Which went where is then a guess.
    pub is_merged: bool,
}

/// Each of `ours` takes the first of `theirs` with its name and size that is still free, else with its size, else any.
pub(super) fn pair<'f>(source: &Function, ours: &[Declared], theirs: &[Declared<'f>]) -> Pairing<'f> {
    let is_merged = theirs.len() < ours.len() && source.insts().any(|inst| marker(inst).is_some());
    let (mut partners, mut is_taken) = (vec![None; ours.len()], vec![false; theirs.len()]);
    // A slot that is merged away leaves a gap in the numbers.
    let rounds = if is_merged { &ROUNDS[..] } else { &ROUNDS[1..] };
    for by in rounds {
        let key = |slot: &StackObject| {
            (by.number.then_some(slot.id), name(slot).filter(|_| by.name), by.size.then_some(slot.size))
        };
        let mut free: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
        for index in (0..theirs.len()).filter(|&index| !is_taken[index]) {
            free.entry(key(theirs[index].object)).or_default().push_back(index);
        }
        for (&Declared { object: slot, .. }, partner) in
            ours.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none())
        {
            let Some(queue) = free.get_mut(&key(slot)) else { continue };
            if let Some(index) = queue.front().copied().filter(|&index| holds(theirs[index].object, slot)) {
                queue.pop_front();
                is_taken[index] = true;
                *partner = Some(theirs[index]);
            }
        }
    }
    if is_merged {
        merge(&Lifetimes::of(source), ours, &mut partners);
    }
    Pairing { partners, is_merged }
}

/// As `stack-coloring` does: from the largest down, each goes to the largest slot that is free whenever it is live.
fn merge(lifetimes: &Lifetimes, ours: &[Declared], partners: &mut [Option<Declared>]) {
    let mut order: Vec<usize> = (0..ours.len()).collect();
    order.sort_by_key(|&index| Reverse(ours[index].object.size));
    let mut hosts: Vec<(Declared, Vec<u32>)> =
        order.iter().filter_map(|&index| Some((partners[index]?, vec![ours[index].object.id]))).collect();
    for index in order {
        let slot = ours[index].object;
        let has_room = |(host, guests): &&mut (Declared, Vec<u32>)| {
            holds(host.object, slot) && guests.iter().all(|&guest| lifetimes.are_apart(guest, slot.id))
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
