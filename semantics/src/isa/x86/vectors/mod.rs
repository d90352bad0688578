//! The rows on vectors, but for those that compute on floats lane by lane.

mod arithmetic;
mod horizontal;
mod lanes;
mod moves;
mod shuffles;
mod variable_shuffles;

use super::places::Mode;
use crate::isa::cpu::Table;

pub(super) fn add(table: &mut Table, mode: Mode) {
    arithmetic::add(table, mode);
    horizontal::add(table, mode);
    shuffles::add(table, mode);
    variable_shuffles::add(table, mode);
    moves::add(table, mode);
}
