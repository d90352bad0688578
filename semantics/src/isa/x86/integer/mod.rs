//! The rows on general registers.

mod arithmetic;
mod atomics;
mod bits;
mod conditions;
mod moves;
mod products;
mod shifts;

use super::places::Mode;
use crate::isa::cpu::Table;

pub(super) fn add(table: &mut Table, mode: Mode) {
    moves::add(table, mode);
    arithmetic::add(table, mode);
    products::add(table, mode);
    bits::add(table, mode);
    conditions::add(table, mode);
    atomics::add(table, mode);
}
