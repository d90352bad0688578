//! What the oracle's comparisons are made of: a demand that holds or fails, and the demand that bits are the same.

use mirtv_semantics::observe::Bit;

/// The error says how the target differs.
pub(super) type Same = Result<(), String>;

pub(super) fn demand(holds: bool, otherwise: &str) -> Same {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

/// A bit that the target lacks may be anything, so 0 will do.
pub(super) fn same_bits(what: &str, expected: &[Bit], got: &[Bit]) -> Same {
    let is_right = |(index, bit): (usize, &Bit)| match (bit, got.get(index).unwrap_or(&Bit::Is(false))) {
        (Bit::Marked | Bit::Open, _) | (_, Bit::Open) => true,
        (_, got) => got == bit,
    };
    if expected.iter().enumerate().all(is_right) {
        return Ok(());
    }
    Err(format!("{what}: expected {}, got {}", show(expected), show(got)))
}

fn show(bits: &[Bit]) -> String {
    let digit = |bit: &Bit| match bit {
        Bit::Is(false) => '0',
        Bit::Is(true) => '1',
        Bit::Marked => '!',
        Bit::Open => '?',
    };
    format!("0b{}", bits.iter().rev().map(digit).collect::<String>())
}
