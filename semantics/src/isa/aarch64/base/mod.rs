//! The rows of the base instructions, as Arm's manual calls those that need no floats and no vectors.

mod addresses;
mod atomics;
mod conditions;
mod integer;
mod memory;
mod sums;

use crate::isa::cpu::Table;

pub(super) fn add(table: &mut Table) {
    sums::add(table);
    integer::add(table);
    conditions::add(table);
    addresses::add(table);
    memory::add(table);
    atomics::add(table);
}
