//! The value of each operation on floats, by LLVM's own soft floats.

use mirtv_ir::{FloatFormat, with_soft_float};
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;
use smallvec::SmallVec;

use super::conversions::{Rounding, as_signed, convert, round};
use super::float::{FloatOp, FloatPrim};
use super::inexact::Arguments;
use crate::key::mix;

impl FloatPrim {
    /// Each argument is its bits and its width.
    pub fn value(self, args: &[(u128, u32)]) -> u128 {
        let bits = match self.op {
            FloatOp::Nan { of, is_quiet } => return self.machines_nan(of as u64, is_quiet, args),
            FloatOp::Open { question, .. } => return luck(question as u64, args).into(),
            FloatOp::ToInt { signed, width } => {
                return with_soft_float!(self.from, From => to_integer(From::from_bits(args[0].0), signed, width.into()));
            }
            FloatOp::Inexact(function) => {
                self.to.nearest(function.value(&Arguments { format: self.from, words: &args[1..] }))
            }
            FloatOp::Convert => convert(args[0].0, self.from, self.to, self.rounding),
            FloatOp::Sqrt => square_root(args[0].0, self.to, self.rounding),
            _ => with_soft_float!(self.to, To => self.arithmetic::<To>(args).to_bits()),
        };
        if self.to.is_nan(bits) { self.to.quiet_nan() } else { bits }
    }

    fn arithmetic<F: Float>(self, args: &[(u128, u32)]) -> F {
        let (x, round) = (|index: usize| F::from_bits(args[index].0), round(self.rounding));
        match self.op {
            FloatOp::Add => x(0).add_r(x(1), round).value,
            FloatOp::Mul => x(0).mul_r(x(1), round).value,
            FloatOp::Div => x(0).div_r(x(1), round).value,
            FloatOp::Fma => x(0).mul_add_r(x(1), x(2), round).value,
            FloatOp::Rem => remainder(x(0), x(1)),
            FloatOp::Scale => x(0).scalbn_r(as_signed(args[1]) as i32, round),
            FloatOp::RoundToIntegral => x(0).round_to_integral(round).value,
            FloatOp::FromInt { signed: true } => F::from_i128_r(as_signed(args[0]), round).value,
            FloatOp::FromInt { signed: false } => F::from_u128_r(args[0].0, round).value,
            _ => unreachable!("{self} is no arithmetic in one format"),
        }
    }

    /// Machine 0 makes the preferred NaN. The others take a sign, and perhaps an operand's payload, by luck.
    fn machines_nan(self, maker: u64, is_quiet: bool, args: &[(u128, u32)]) -> u128 {
        let luck = luck(maker << 8 | self.to as u64, args);
        let mut nans: SmallVec<[u128; 3]> =
            args[1..].iter().map(|arg| arg.0).filter(|&bits| self.from.is_nan(bits)).collect();
        nans.sort_unstable();
        let payload = |bits: &u128| bits << (128 - self.from.fraction_bits()) >> (128 - self.to.fraction_bits());
        // The lowest bit of the luck is the sign. The rest picks an operand, or the place past the last, which is none.
        let pick = (luck as usize >> 1).checked_sub(1);
        let taken = pick.and_then(|number| nans.get(number % (nans.len() + 1)));
        let quiet = if is_quiet || taken.is_none() { self.to.quiet_bit() } else { 0 };
        (u128::from(luck & 1) * self.to.sign_bit()) | self.to.infinity() | quiet | taken.map_or(0, payload)
    }
}

/// Zero on machine 0, which is the first argument. On any other, a hash of the rest in whatever order.
fn luck(salt: u64, args: &[(u128, u32)]) -> u64 {
    let operands = args[1..].iter().map(|&(bits, _)| mix((bits >> 64) as u64, bits as u64)).fold(0, u64::wrapping_add);
    if args[0].0 == 0 { 0 } else { mix(mix(args[0].0 as u64, salt), operands) }
}

fn to_integer<F: Float>(x: F, signed: bool, width: u32) -> u128 {
    let (magnitude, most) = (x.abs().to_u128(128).value, u128::MAX >> (128 - width));
    match (signed, x.is_negative()) {
        (false, true) => 0,
        (false, false) => magnitude.min(most),
        (true, false) => magnitude.min(most >> 1),
        (true, true) => magnitude.min((most >> 1) + 1).wrapping_neg(),
    }
}

/// A finite magnitude that is not zero, as an integer of the format's precision and the power of two that scales it.
fn significand<F: Float>(x: F) -> (u128, i32) {
    let exponent = x.ilogb() - (F::PRECISION as i32 - 1);
    (x.abs().scalbn(-exponent).to_u128(128).value, exponent)
}

/// The library has none. This one is worked out on a quad, which holds every root of a narrower float with bits to spare.
fn square_root(bits: u128, format: FloatFormat, rounding: Rounding) -> u128 {
    let x = Quad::from_bits(convert(bits, format, FloatFormat::Quad, rounding));
    if x.is_negative() || !x.is_finite_non_zero() {
        return if x.is_negative() && !x.is_zero() { format.quiet_nan() } else { bits };
    }
    // The last bit of the integer root says whether anything is left over.
    let (digits, exponent) = significand(x);
    let shift = if format == FloatFormat::Quad { 120 } else { 40 } + exponent.rem_euclid(2);
    let square = BigUint::from(digits) << shift;
    let root = square.sqrt();
    let root = root.to_u128().unwrap_or(0) | u128::from(&root * &root != square);
    let root = Quad::from_u128_r(root, round(rounding)).value.scalbn((exponent - shift) / 2);
    convert(root.to_bits(), FloatFormat::Quad, format, rounding)
}

/// The library's takes a step for each bit between the exponents.
fn remainder<F: Float>(x: F, y: F) -> F {
    if !x.is_finite_non_zero() || !y.is_finite_non_zero() || x.abs() < y.abs() {
        return x.c_fmod(y).value;
    }
    let ((dividend, high), (divisor, low)) = (significand(x), significand(y));
    let power = BigUint::from(2u8).modpow(&high.abs_diff(low).into(), &divisor.into());
    F::from_u128((power * dividend % divisor).to_u128().unwrap_or(0)).value.scalbn(low).copy_sign(x)
}
