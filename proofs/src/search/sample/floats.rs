//! The floats that samples take: those at which rounding, flushing or a conversion changes its course.
//!
//! The sampler does not know which bits of an input are a float. In each sample it takes most inputs, and most of memory,
//! to be packed with floats of one of the formats that the functions use.

use fastrand::Rng;
use mirtv_ir::FloatFormat;

use crate::bits::mask;

/// The widths of integers, whose ranges end at these powers of two.
const RANGES: [u32; 10] = [7, 8, 15, 16, 31, 32, 63, 64, 127, 128];

/// `width` bits, at most 128, of floats of `format` side by side, or a part of one float. `formats` are all in use.
pub(super) fn packed(rng: &mut Rng, format: FloatFormat, formats: &[FloatFormat], width: u32) -> u128 {
    if rng.u8(..12) == 0 {
        return integer_near_a_tie(rng, format, width);
    }
    let (bits, first) = (format.bits(), float(rng, format, formats));
    if width < bits {
        // The top part has the sign and the exponent.
        return if rng.u8(..4) == 0 { first } else { first >> (bits - width) };
    }
    (1..width / bits).fold(first, |low, lane| low | float(rng, format, formats) << (lane * bits))
}

/// `value` or a float beside it, with either sign.
pub(super) fn near(rng: &mut Rng, format: FloatFormat, value: u128, width: u32) -> u128 {
    let sign = if rng.bool() { 1 << (format.bits().min(width) - 1) } else { 0 };
    (value ^ sign).wrapping_add(rng.u128(..3)).wrapping_sub(1)
}

pub(super) fn float(rng: &mut Rng, format: FloatFormat, formats: &[FloatFormat]) -> u128 {
    let (digits, bias) = (format.fraction_bits() as i32, format.bias() as i32);
    let other = formats[rng.usize(..formats.len())];
    let (other_digits, other_bias) = (other.fraction_bits() as i32, other.bias() as i32);
    let power = match rng.u8(..16) {
        0..=2 => -bias,
        3..=5 => bias + 1,
        6 => [1 - bias, 2 - bias, bias, bias / 2, -bias / 2][rng.usize(..5)],
        7..=9 => rng.i32(-2..=2),
        10 => rng.i32(0..=digits + 1),
        11 => digits + rng.i32(-1..=1),
        12 => RANGES[rng.usize(..RANGES.len())] as i32 - rng.i32(0..=1),
        13 if rng.bool() => other_bias + rng.i32(0..=1),
        13 => 1 - other_bias - rng.i32(0..=other_digits + 2),
        14 => rng.i32(-digits - 2..=64),
        _ => rng.i32(-bias..=bias),
    };
    // How many low bits a rounding drops: to an integer, to the other format, or to a denormal of that.
    let dropped =
        [digits - power, digits - other_digits, digits - other_digits + 1 - other_bias - power][rng.usize(..3)];
    let dropped = if (1..=digits).contains(&dropped) { dropped } else { rng.i32(1..=digits) };
    let fraction = match rng.u8(..12) {
        0..=3 => 0,
        4 => 1,
        5 => u128::MAX,
        6 => format.quiet_bit(),
        7..=9 => near_a_tie(rng, dropped as u32),
        _ => rng.u128(..),
    };
    let exponent = (power + bias).clamp(0, 2 * bias + 1) as u128;
    (u128::from(rng.bool()) * format.sign_bit()) | exponent << digits | fraction & mask(digits as u32)
}

/// A number whose `dropped` low bits are a half, or one more or less than that.
fn near_a_tie(rng: &mut Rng, dropped: u32) -> u128 {
    let kept = [0, 1, u128::MAX, rng.u128(..)][rng.usize(..4)];
    (kept << dropped | 1 << (dropped - 1)).wrapping_add(rng.u128(..3)).wrapping_sub(1)
}

/// An integer of either sign that lies half way between two floats, or nearly.
fn integer_near_a_tie(rng: &mut Rng, format: FloatFormat, width: u32) -> u128 {
    let precision = format.fraction_bits() + 1;
    let length = rng.u32(precision + 1..=width.max(precision + 1));
    let magnitude = near_a_tie(rng, length - precision) & mask(length) | 1 << (length - 1);
    if rng.u8(..4) == 0 { magnitude.wrapping_neg() } else { magnitude }
}
