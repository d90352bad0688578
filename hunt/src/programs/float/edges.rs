//! The floats at which lowerings change their behaviour, as bits, and the other operands of opcodes on floats.

use mirtv_ir::{FloatFormat, FloatPred};
use num_bigint::BigInt;

use crate::programs::dice::Dice;

/// The widths of the integers whose ranges have edges among the floats.
const INTEGER_WIDTHS: [u32; 8] = [31, 32, 63, 64, 15, 16, 7, 8];

/// The bits of a mask of classes, from the lowest: both NaNs, then from minus infinity up to plus infinity.
const ALL_CLASSES: u32 = 0x3ff;
const NANS: u32 = 0x3;
/// Those that lowerings test in one step: NaN, infinite, zero, denormal, normal, finite and its two halves, zero or
/// denormal, negative, positive, and none.
const CLASS_GROUPS: [u32; 12] = [NANS, 0x204, 0x60, 0x90, 0x108, 0x1f8, 0x1c0, 0x38, 0xf0, 0x3c, 0x3c0, 0];

/// The edge values of a format, the most telling first. Some may repeat.
pub(crate) fn edges(format: FloatFormat) -> Vec<u128> {
    let sign = format.sign_bit();
    let infinity = format.infinity();
    let least_normal = 1 << format.fraction_bits();
    let mut values = [0.0, -1.0, 2.5, -0.0, 1.0, 2.0, 0.5, -1.5].map(|number| format.nearest(number)).to_vec();
    values.extend([infinity, sign | infinity, format.quiet_nan(), infinity | 1, sign | format.quiet_nan() | 1]);
    values.extend([1, sign | (least_normal - 1), least_normal, infinity - 1]);
    // The last floats below a half and with a fraction, which a rounding by addition gets wrong.
    values.extend([format.nearest(0.5) - 1, power(format, format.fraction_bits() as i32) - 1]);
    values.extend([power(format, 31), sign | power(format, 31), power(format, 32) - 1, power(format, 63)]);
    values
}

pub(crate) fn constant(dice: &mut dyn Dice, format: FloatFormat) -> u128 {
    let magnitude = match dice.below(16) {
        0..7 => return dice.pick(&edges(format)),
        // AMDGPU encodes these inline, and folds some into the instruction before.
        7..10 => format.nearest(dice.pick(&[1.0, 0.0, 0.5, 2.0, 4.0, 0.5 * std::f64::consts::FRAC_1_PI])),
        10 => format.nearest(dice.below(32) as f64 / 2.0),
        11 => any_power(dice, format),
        12 => power(format, dice.pick(&INTEGER_WIDTHS) as i32) + dice.below(3) as u128 - 1,
        13 => near_tie(dice, format),
        _ => (0..format.bits() / 8).fold(0, |bits, _| bits << 8 | dice.detail(256) as u128),
    };
    magnitude ^ if dice.one_in(3) { format.sign_bit() } else { 0 }
}

/// The float of another format that stands for the same: the same edge, or else the nearest number.
pub(crate) fn counterpart(bits: u128, from: FloatFormat, to: FloatFormat) -> u128 {
    match edges(from).iter().position(|edge| *edge == bits) {
        Some(at) => edges(to)[at],
        None => to.convert(bits, from).0,
    }
}

/// A positive power of two: a small one, or one near an end of the normal range.
pub(crate) fn any_power(dice: &mut dyn Dice, format: FloatFormat) -> u128 {
    let (bias, step) = (format.bias() as i32, dice.below(8) as i32);
    power(format, dice.pick(&[step, -step, bias - step, 1 - bias + step]))
}

/// Two to the `exponent`, which must not be below the normal range. Above it, infinity.
fn power(format: FloatFormat, exponent: i32) -> u128 {
    (((format.bias() as i32 + exponent) as u128) << format.fraction_bits()).min(format.infinity())
}

/// At or next to the middle between two neighbours of a narrower format, where rounding twice goes wrong.
fn near_tie(dice: &mut dyn Dice, format: FloatFormat) -> u128 {
    let narrow = dice.pick(&[FloatFormat::Half, FloatFormat::Single, FloatFormat::Double]);
    let half_step = 1 << format.fraction_bits().saturating_sub(narrow.fraction_bits() + 1);
    format.nearest(1.0) + dice.pick(&[1, 3]) * half_step + dice.below(3) as u128 - 1
}

/// Exponents that take a float of `format` to the ends of its range and past them, and those that do not fit 16 bits.
pub(crate) fn exponents(format: FloatFormat) -> Vec<BigInt> {
    let (bias, fraction) = (i64::from(format.bias()), i64::from(format.fraction_bits()));
    let ends = [bias, bias + 1, -bias, -bias - fraction, 2 * bias + fraction, -2 * bias - fraction];
    [0, -1, 2, 1].into_iter().chain(ends).chain([1 << 15, 1 << 16, -(1 << 31), 1 << 32]).map(BigInt::from).collect()
}

/// Integers of `bits` that lie at or next to the middle between two floats of `format`.
pub(crate) fn ties(format: FloatFormat, bits: u32) -> Vec<BigInt> {
    let precision = format.fraction_bits() + 1;
    let tops = [precision, bits.saturating_sub(2), bits - 1].into_iter().filter(|top| (precision..bits).contains(top));
    let around = |top: u32| {
        let (base, half_step) = (BigInt::from(1) << top, BigInt::from(1) << (top - precision));
        [&base + &half_step, &base + &half_step + 1, base + 3 * half_step]
    };
    tops.flat_map(around).collect()
}

/// A predicate for `G_FCMP`. The two that do not read their operands come last.
pub(crate) fn predicate(dice: &mut dyn Dice) -> FloatPred {
    FloatPred::ALL[(1 + dice.below(FloatPred::ALL.len())) % FloatPred::ALL.len()]
}

/// A mask for `G_IS_FPCLASS`: a usual group, one class or any set; as it is, with the NaNs, or inverted.
pub(crate) fn classes(dice: &mut dyn Dice) -> u32 {
    let mask = match dice.below(3) {
        0 => dice.pick(&CLASS_GROUPS),
        1 => 1 << dice.below(ALL_CLASSES.count_ones() as usize),
        _ => dice.bits_below(ALL_CLASSES),
    };
    dice.pick(&[mask, mask | NANS, ALL_CLASSES - mask, ALL_CLASSES - (mask | NANS)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edges_hold_each_class_of_float() {
        let shown: Vec<String> =
            edges(FloatFormat::Single).iter().map(|&bits| FloatFormat::Single.show(bits)).collect();
        for number in ["0.0", "-0.0", "1e-45", "inf", "-inf", "nan", "snan", "0.49999997", "8388607.5", "-2147483600.0"]
        {
            assert!(shown.iter().any(|it| it == number), "{number} is not among {shown:?}");
        }
    }

    #[test]
    fn a_tie_is_an_integer_that_no_float_is() {
        assert_eq!(ties(FloatFormat::Single, 32)[..3], [16_777_217.into(), 16_777_218.into(), 16_777_219.into()]);
        assert_eq!(ties(FloatFormat::Double, 32), []);
    }
}
