//! The values of a trial run. Each is a function of the run's seed and of what is asked for, so a run can be repeated.

use fastrand::Rng;
use mirtv_ir::{FloatFormat, Type};
use mirtv_semantics::{Bits, Unset};

/// The target's undef and poison. Flags break at the ends of a range, so in some runs it lies there.
pub(super) fn arbitrary(seed: u64, key: u64, width: u32) -> Bits {
    let mut rng = Rng::with_seed(key ^ seed);
    let top = 1 << (width.min(128) - 1);
    match seed % 4 {
        1 if width <= 128 => Bits::new(width, [top, top - 1, u128::MAX][rng.usize(..3)]),
        _ => Bits::from_fn(width, || rng.u128(..)),
    }
}

/// Pointers are aligned, and other numbers mostly small, so that accesses are defined and loops end.
pub(super) fn input(seed: u64, Unset { name, width, address, ty }: Unset) -> Bits {
    // The bytes of one value are drawn together.
    let bytes = ty.map_or(1, |ty| u128::from(ty.element_bits().div_ceil(8).next_power_of_two().min(16)));
    let (start, low) = address.map_or((0, 0), |address| (address - address % bytes, 8 * (address % bytes) as u32));
    let mut rng =
        Rng::with_seed(name ^ Rng::with_seed(seed).u64(..) ^ Rng::with_seed(start as u64).u64(..).rotate_left(17));
    let bits = if address.is_some() { 8 * bytes as u32 } else { width };
    let is_pointer = ty.is_some_and(|ty| ty.element().is_pointer());
    // Registers have no type on some targets, nor has what is copied to one.
    let step = if seed.is_multiple_of(2) && bits > 8 && ty.is_none_or(|ty| ty.bits() >= 64) { 16 } else { 1 };
    let value = match rng.u8(..8) {
        0 if is_pointer && seed % 4 == 1 => 0,
        1 if is_pointer && seed % 4 == 3 => rng.u128(1..8) << 4,
        _ if is_pointer => rng.u128(1..1 << 19) << 12,
        0 => 0,
        1..=4 => rng.u128(1..24 / step + 3) * step,
        5 if seed % 8 >= 4 => u128::MAX - rng.u128(..2),
        5 | 6 if seed % 8 < 4 && ty.is_some() => {
            let tiny = rng.u128(..3);
            match FloatFormat::of(Type::scalar(bits)).filter(|_| seed % 8 == 2) {
                // A float of a size near 1.
                Some(format) => format.infinity() / 2 + rng.u128(..1 << format.fraction_bits()),
                None => tiny,
            }
        }
        _ if bits > 128 => return Bits::from_fn(width, || rng.u128(..)),
        _ => rng.u128(..) / step * step,
    };
    Bits::new(width, value >> low)
}
