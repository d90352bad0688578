//! The rows that compute on floats, alone and in vectors.

mod arithmetic;
mod conversions;
mod names;

use crate::isa::cpu::Table;

pub(super) fn add(table: &mut Table) {
    arithmetic::add(table);
    conversions::add(table);
}
