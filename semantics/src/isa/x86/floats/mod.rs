//! The rows that compute on floats.

mod low_lane;
pub(super) mod operations;
mod packed;
mod scalar;

use super::places::Mode;
use crate::isa::cpu::Table;

pub(super) fn add(table: &mut Table, mode: Mode) {
    scalar::add(table, mode);
    low_lane::add(table, mode);
    packed::add(table, mode);
}
