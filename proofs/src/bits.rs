//! Small helpers for concrete values.

use mirtv_semantics::{Bits, Prim};

/// `width` ones, which is at least one, or as many as fit.
pub(crate) fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width.min(128))
}

/// The 128 bits from `low` up.
pub(crate) fn word_at(bits: &Bits, low: u32) -> u128 {
    bits.slice(low, 128).to_u128().unwrap_or(0)
}

/// `bits` with `count` zeros from bit `low` up.
pub(crate) fn cleared(bits: &Bits, low: u32, count: u32) -> Bits {
    let width = bits.width();
    let field = Bits::apply(Prim::Shl, &[&Bits::ones(count).slice(0, width), &Bits::new(width, low.into())]);
    Bits::apply(Prim::And, &[bits, &Bits::apply(Prim::Not, &[&field])])
}
