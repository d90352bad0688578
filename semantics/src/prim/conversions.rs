//! Directions of rounding, and bits as a float of another format or as a number of the host.

use mirtv_ir::{FloatFormat, with_soft_float};
use rustc_apfloat::{Float, FloatConvert, Round};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
    NearestAway,
}

impl Rounding {
    /// As SMT-LIB has it.
    pub const fn name(self) -> &'static str {
        ["RNE", "RTP", "RTN", "RTZ", "RNA"][self as usize]
    }

    /// Whether a number and its negation are rounded alike.
    pub(crate) const fn is_symmetric(self) -> bool {
        !matches!(self, Rounding::Up | Rounding::Down)
    }
}

pub(super) fn round(rounding: Rounding) -> Round {
    match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
        Rounding::TowardZero => Round::TowardZero,
        Rounding::NearestAway => Round::NearestTiesToAway,
    }
}

pub(super) fn convert(bits: u128, from: FloatFormat, to: FloatFormat, rounding: Rounding) -> u128 {
    with_soft_float!(from, From => with_soft_float!(to, To => {
        FloatConvert::<To>::convert_r(From::from_bits(bits), round(rounding), &mut false).value.to_bits()
    }))
}

pub(super) fn as_f64(format: FloatFormat, bits: u128) -> f64 {
    f64::from_bits(convert(bits, format, FloatFormat::Double, Rounding::NearestEven) as u64)
}

pub(super) fn as_signed((bits, width): (u128, u32)) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}
