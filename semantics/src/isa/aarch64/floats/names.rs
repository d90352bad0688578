//! How the names of instructions on floats spell a direction of rounding, and an arrangement.

use crate::float::Rounding;
use crate::isa::aarch64::classes::Lanes;

/// The letters of the directions of rounding.
pub(super) const ROUNDINGS: [(char, Rounding); 5] = [
    ('N', Rounding::NearestEven),
    ('A', Rounding::NearestAway),
    ('P', Rounding::Up),
    ('M', Rounding::Down),
    ('Z', Rounding::TowardZero),
];

/// Such as `v4f32`.
pub(super) fn float_lanes(lanes: Lanes) -> String {
    format!("v{}f{}", lanes.count, lanes.bits)
}
