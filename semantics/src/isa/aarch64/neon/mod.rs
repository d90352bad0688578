//! The rows of NEON, but for those that compute on floats.

mod arithmetic;
mod constants;
mod shuffles;
mod structures;
mod widening;

use crate::isa::cpu::Table;

pub(super) fn add(table: &mut Table) {
    arithmetic::add(table);
    widening::add(table);
    shuffles::add(table);
    constants::add(table);
    structures::add(table);
}
