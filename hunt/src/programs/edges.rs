//! Constants at which lowerings change their behaviour, by the role of the operand.

use mirtv_ir::FloatFormat;
use num_bigint::BigInt;

use crate::programs::dice::Dice;
use crate::programs::float;

/// What an operand is for, which says what its edge values are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Data,
    /// An amount or index that gives poison from this bound on.
    Below(u32),
    /// An amount that counts modulo this.
    Modulo(u32),
    Divisor,
    Address,
    Float(FloatFormat),
    /// An integer that is converted to this format.
    Rounded(FloatFormat),
    /// An integer that scales a float of this format.
    Exponent(FloatFormat),
}

impl Role {
    /// Whether any value will do, such as the result of an earlier instruction.
    pub(crate) fn is_data(self) -> bool {
        matches!(self, Role::Data | Role::Float(_) | Role::Rounded(_))
    }
}

fn power(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

/// The edge values of an operand of `bits`, the most telling first. Each leaves the result defined.
pub(crate) fn edges(bits: u32, role: Role) -> Vec<BigInt> {
    let mut values: Vec<BigInt> = match role {
        Role::Below(bound) | Role::Modulo(bound) => {
            let half = bound / 2;
            let inside = [half, 0, bound - 1, half + 1, half.saturating_sub(1), 1, 32, 31, 33, 16, 64];
            let beyond = [bound, bound + 1, 2 * bound].into_iter().filter(|_| role == Role::Modulo(bound));
            inside.into_iter().filter(|&amount| amount < bound).chain(beyond).map(BigInt::from).collect()
        }
        Role::Divisor => vec![3.into(), (-1).into(), power(bits - 1), 1.into(), 4.into(), 7.into(), (-6).into()],
        Role::Data | Role::Address => {
            vec![0.into(), (-1).into(), power(bits - 1), 1.into(), power(bits - 1) - 1, power(bits / 2)]
        }
        Role::Float(format) => float::edges::edges(format).into_iter().map(BigInt::from).collect(),
        Role::Rounded(format) => [edges(bits, Role::Data), float::edges::ties(format, bits)].concat(),
        Role::Exponent(format) => float::edges::exponents(format),
    };
    let mask = power(bits) - 1;
    values.iter_mut().for_each(|value| *value &= &mask);
    let mut distinct = Vec::new();
    for value in values {
        if !distinct.contains(&value) && (role != Role::Divisor || value != BigInt::ZERO) {
            distinct.push(value);
        }
    }
    distinct
}

/// A constant for an operand of `bits`. Now and then it is out of range.
pub(crate) fn constant(dice: &mut dyn Dice, bits: u32, role: Role) -> BigInt {
    match (role, dice.below(32)) {
        (Role::Float(format), _) => float::edges::constant(dice, format).into(),
        (Role::Below(bound), 31) => (bound + dice.bits_below(3)).into(),
        (Role::Below(bound) | Role::Modulo(bound), 16..) => dice.bits_below(bound).into(),
        (Role::Below(_) | Role::Modulo(_), _) | (Role::Exponent(_), 16..) | (_, 0..11) => {
            let mut edges = edges(bits, role);
            edges.swap_remove(dice.below(edges.len()))
        }
        // AMDGPU encodes -16 to 64 inline.
        (_, 11..16) => (dice.below(84) as i32 - 18).into(),
        (_, 16..19) => power(dice.bits_below(bits)),
        (_, 19..26) => mask(dice, bits),
        (_, 26..28) => !mask(dice, bits),
        _ => (0..bits.div_ceil(8)).fold(BigInt::ZERO, |value, _| (value << 8) + dice.below(256)),
    }
}

/// One run of ones, which most often starts at bit 0 and has a round length.
pub(crate) fn mask(dice: &mut dyn Dice, bits: u32) -> BigInt {
    let length = if dice.one_in(2) { 1 + dice.bits_below(bits) } else { dice.pick(&[8, 16, 32, 5, 24]).min(bits) };
    (power(length) - 1) << if dice.one_in(3) { dice.bits_below(bits - length + 1) } else { 0 }
}
