//! Rows that only move a value from one place to another, in any file of registers.

use super::places::{Place, kinds, kinds_of_move, write};
use crate::generic::Ordering;
use crate::isa::cpu::Table;

pub(super) fn copy(table: &mut Table, name: String, to: Place, from: Place) {
    copy_row(table, name, to, from, None);
}

/// Such a store is not ordered with others, so it is never atomic.
pub(super) fn copy_past_caches(table: &mut Table, name: String, to: Place, from: Place) {
    table.row(name, [], kinds(&[to, from])).means(move |x| {
        let (pointer, value) = (to.pointer(x)?, from.read(x)?);
        write(x, pointer, value)
    });
}

/// A store may pass a later load, so it only releases.
pub(super) fn copy_row(table: &mut Table, name: String, to: Place, from: Place, not_run: Option<&'static str>) {
    let operands = kinds_of_move(to, from);
    let strength = matches!(to, Place::Memory { bits: ..=64, .. }).then_some(Ordering::RELEASE);
    table.row(name, to.result(), operands).may_be_atomic(strength).not_run(not_run).means(move |x| {
        let (pointer, value) = (to.pointer(x)?, from.read(x)?);
        x.step.keeps_origin = matches!(from, Place::Register(_));
        write(x, pointer, value)
    });
}
