//! The values that registers and memory are filled with: edges more often than chance would have them.

use fastrand::Rng;
use mirtv_ir::FloatFormat;

/// What the lanes of one trial are.
#[derive(Clone, Copy)]
pub(super) enum Element {
    Integer(u32),
    Float(FloatFormat),
}

impl Element {
    /// `count` little-endian bytes.
    pub(super) fn fill(self, count: usize, rng: &mut Rng) -> Vec<u8> {
        let lanes = std::iter::repeat_with(|| match self {
            Element::Integer(bits) => integer(bits, rng).to_le_bytes().into_iter().take(bits as usize / 8),
            Element::Float(format) => float(format, rng).to_le_bytes().into_iter().take(format.bits() as usize / 8),
        });
        lanes.flatten().take(count).collect()
    }
}

fn integer(bits: u32, rng: &mut Rng) -> u64 {
    let nudged = |value: u64, rng: &mut Rng| value.wrapping_add_signed(rng.i64(-1..=1));
    match rng.u8(..8) {
        0 => nudged(0, rng),
        1 => nudged(1 << (bits - 1), rng),
        2 => nudged(1 << rng.u32(..bits), rng),
        3 => rng.i64(-8..=70) as u64,
        4 => (rng.i64(..) >> rng.u32(64 - bits..64)) as u64,
        5 => 0,
        _ => rng.u64(..),
    }
}

fn float(format: FloatFormat, rng: &mut Rng) -> u64 {
    let nudged = |bits: u128, rng: &mut Rng| bits.saturating_add_signed(rng.i128(-1..=1));
    let magnitude = match rng.u8(..9) {
        0 => nudged(0, rng),
        1 => nudged(1 << format.fraction_bits(), rng),
        2 => nudged(format.infinity(), rng),
        3 => format.infinity() | rng.u128(..1 << format.fraction_bits()),
        // Ties, and the ends of the ranges of integers.
        4 => format.nearest(f64::from(rng.u8(..8)) / 2.0),
        5 => nudged(format.nearest(2f64.powi([0, 15, 16, 31, 32, 63, 64][rng.usize(..7)])), rng),
        6 => rng.u128(..format.sign_bit()),
        _ => format.nearest(rng.f64() * 100.0),
    };
    (if rng.bool() { magnitude | format.sign_bit() } else { magnitude }) as u64
}
