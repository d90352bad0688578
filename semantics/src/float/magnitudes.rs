//! Arithmetic spelled so that it tells much even to a solver that takes the operations for uninterpreted.
//!
//! Signs, NaNs, the order of operands, and sums with zero and products by one are formulas on bits. What is left is the
//! operation itself, on magnitudes. Folds of negations and of neutral constants then need no adder or multiplier.

use super::{Float, FloatOp, FloatPrim};
use crate::Word;

/// A word that equals `prim` of `args`. `None` if there is nothing to say of the operation.
pub fn on_magnitudes<'a>(prim: FloatPrim, args: &[Word<'a>]) -> Option<Word<'a>> {
    let has_rules =
        matches!(prim.op, FloatOp::Add | FloatOp::Mul | FloatOp::Div | FloatOp::Fma | FloatOp::Sqrt | FloatOp::Rem);
    if !has_rules || !prim.rounding.is_symmetric() {
        return None;
    }
    let x = |index: usize| Float::new(prim.from, args[index]);
    let exact = |operands: &[Float<'a>]| x(0).with(Word::float(prim, &Vec::from_iter(operands.iter().map(|x| x.bits))));
    let (a, b) = (x(0), x(args.len().min(2) - 1));
    let (differ, one) = (a.sign() ^ b.sign(), a.constant(1.0));
    let is_one = |x: Float<'a>| x.abs().bits.eq(one.bits);
    let is_less = a.magnitude().ult(b.magnitude());
    let (small, large) = (Float::select(is_less, a, b).abs(), Float::select(is_less, b, a).abs());
    let is_zero_times_infinity = small.is_zero() & large.is_infinite();
    let (is_invalid, magnitude, sign) = match prim.op {
        FloatOp::Add => {
            let sum = Float::select(small.is_zero(), large, exact(&[small.with_sign(differ), large]));
            let cancels = differ & a.magnitude().eq(b.magnitude());
            (cancels & a.is_infinite(), sum, !cancels & is_less.select(b.sign(), a.sign()))
        }
        FloatOp::Mul => {
            let product = Float::select(is_one(large), small, exact(&[small, large]));
            (is_zero_times_infinity, Float::select(is_one(small), large, product), differ)
        }
        FloatOp::Div => {
            let is_invalid = a.is_zero() & b.is_zero() | a.is_infinite() & b.is_infinite();
            (is_invalid, Float::select(is_one(b), a, exact(&[a.abs(), b.abs()])), differ)
        }
        FloatOp::Fma => {
            let (c, opposes) = (x(2), differ ^ x(2).sign());
            let sum = exact(&[small, large, c.with_sign(opposes)]);
            // Only the operation itself can tell whether such a zero is exact, and so positive.
            let sign = (opposes & sum.is_zero())
                .select(exact(&[small.with_sign(differ), large, c]).sign(), sum.sign() ^ differ);
            (is_zero_times_infinity | opposes & large.is_infinite() & c.is_infinite(), sum, sign)
        }
        FloatOp::Sqrt => (a.sign() & !a.is_zero(), exact(&[a.abs()]), a.sign()),
        _ => (a.is_infinite() | b.is_zero(), exact(&[a.abs(), b.abs()]), a.sign()),
    };
    let is_nan = (0..args.len()).fold(is_invalid, |any, index| any | x(index).is_nan());
    let magnitude = Float::select(magnitude.is_nan(), a.like(prim.to.infinity()), magnitude);
    let sign = if fault!(MagnitudesLoseSign) { sign.like(0) } else { sign };
    Some(is_nan.select(a.bits.like(prim.to.quiet_nan()), magnitude.with_sign(sign).bits))
}
