//! Naming, picking and joining the lanes of a vector.

use crate::Value;

/// The letter of each width of lane.
pub(super) fn letter(bits: u32) -> char {
    ['B', 'W', 'D', 'Q'][bits.ilog2() as usize - 3]
}

pub(super) fn lane(vector: Value<'_>, bits: u32, index: u32) -> Value<'_> {
    vector.slice(index * bits, bits)
}

/// A vector of `count` lanes, each of which `lane` makes from its number.
pub(super) fn joined<'a>(count: u32, lane: impl FnMut(u32) -> Value<'a>) -> Value<'a> {
    Value::concat(&Vec::from_iter((0..count).map(lane)))
}
