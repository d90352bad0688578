//! The operands to try: every edge, and random ones with few bits set, whose results often fall on or beside a tie.

use fastrand::Rng;
use mirtv_ir::FloatFormat;

use crate::Kind;

/// How many random cases follow the edges.
const RANDOM: usize = 150;
/// The widths of the integers that floats are converted to and from.
pub(crate) const WIDTHS: [u32; 8] = [1, 8, 16, 25, 32, 64, 65, 128];

pub(crate) fn ones(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

/// The same for the same kinds.
pub(crate) fn cases(kinds: &[Kind]) -> Vec<Vec<u128>> {
    let mut cases = vec![Vec::new()];
    for &kind in kinds {
        let edges = edges(kind, kinds.len());
        cases = cases.iter().flat_map(|case| edges.iter().map(move |&edge| [&case[..], &[edge]].concat())).collect();
    }
    let mut rng = Rng::with_seed(1);
    cases.extend((0..RANDOM * kinds.len()).map(|_| kinds.iter().map(|&kind| random(&mut rng, kind)).collect()));
    cases
}

/// The more operands an instruction has, the fewer edges each gets.
fn edges(kind: Kind, operands: usize) -> Vec<u128> {
    let mut edges: Vec<u128> = match kind {
        Kind::Float(format) => {
            magnitudes(format, operands).into_iter().flat_map(|x| [x, x | format.sign_bit()]).collect()
        }
        Kind::Integer(bits) => integers(bits).into_iter().flat_map(|x| [x, x.wrapping_neg()]).collect(),
        Kind::Exponent(format) => {
            let (bias, digits) = (format.bias() as i32, format.fraction_bits() as i32);
            let reach = [0, 1, digits, bias, bias + digits, 2 * bias + digits, 1 << 16, i32::MAX];
            reach.into_iter().flat_map(|power| [power, -power, -power - 1]).map(|power| power as u128).collect()
        }
    };
    edges.iter_mut().for_each(|edge| *edge &= ones(kind.bits()));
    edges.sort_unstable();
    edges.dedup();
    edges
}

fn magnitudes(format: FloatFormat, operands: usize) -> Vec<u128> {
    let (digits, infinity, one) = (format.fraction_bits() as i32, format.infinity(), power(format, 0));
    let mut all = vec![0, one + 1, infinity, infinity | 1];
    if operands <= 2 {
        all.extend([1, (1 << digits) - 1, power(format, -digits - 1), one, infinity - 1, format.quiet_nan()]);
    }
    if operands == 1 {
        let ends_of_integers = WIDTHS.into_iter().flat_map(|bits| [bits as i32, bits as i32 - 1]);
        let ends_of_formats = FloatFormat::ALL.iter().flat_map(|other| {
            let (bias, digits) = (other.bias() as i32, other.fraction_bits() as i32);
            [bias + 1, 1 - bias, -bias - digits]
        });
        let exponents = [-1, digits, digits + 1].into_iter().chain(ends_of_integers).chain(ends_of_formats);
        all.extend(exponents.map(|it| power(format, it)).flat_map(|x| [x.saturating_sub(1), x, x + 1]));
        // Half way between integers, just beyond the range of 8, 16 and 32 bits, and where a half overflows.
        let numbers = [1.5, 2.5, 128.5, 129.0, 32_768.5, 32_769.0, 2_147_483_648.5, 2_147_483_649.0, 65_520.0];
        all.extend(numbers.map(|number| format.nearest(number)));
    }
    all
}

/// Two to the `exponent`, or the nearer end of the normal range's closure.
fn power(format: FloatFormat, exponent: i32) -> u128 {
    let bias = format.bias() as i32;
    ((bias + exponent).clamp(0, 2 * bias + 1) as u128) << format.fraction_bits()
}

/// The ends of the range, and integers at and beside the middle between two floats of each format.
fn integers(bits: u32) -> Vec<u128> {
    let mut all = vec![0, 1, 65_519, 65_520, ones(bits) >> 1, 1 << (bits - 1)];
    for precision in FloatFormat::ALL.iter().map(|format| format.fraction_bits() + 1) {
        for top in
            [precision, bits.saturating_sub(2), bits - 1].into_iter().filter(|top| (precision..bits).contains(top))
        {
            let ties = [1, 3].map(|half_steps| (1 << top) + (half_steps << (top - precision)));
            all.extend(ties.into_iter().flat_map(|tie| [tie - 1, tie, tie + 1]));
        }
    }
    all
}

fn random(rng: &mut Rng, kind: Kind) -> u128 {
    match kind {
        Kind::Float(format) => {
            let (bias, digits) = (format.bias() as i32, format.fraction_bits() as i32);
            let exponents =
                [rng.i32(-1..=1), rng.i32(-digits - 2..=digits + 2), rng.i32(-bias..=bias), rng.i32(-bias..=2 - bias)];
            let sign = if rng.u8(..3) == 0 { format.sign_bit() } else { 0 };
            sign | power(format, exponents[rng.usize(..4)]) | digits_of(rng, format.fraction_bits())
        }
        Kind::Integer(bits) => digits_of(rng, bits),
        Kind::Exponent(format) => {
            let reach = [format.fraction_bits(), 2 * format.bias()][rng.usize(..2)] as i32;
            (rng.i32(-reach..=reach) as u32).into()
        }
    }
}

/// Any bits, or a few ones, or runs of them.
fn digits_of(rng: &mut Rng, bits: u32) -> u128 {
    let few = |rng: &mut Rng| (0..rng.u8(..3)).fold(0u128, |all, _| all | 1 << rng.u32(..bits));
    ones(bits) & [rng.u128(..), few(rng), few(rng).wrapping_sub(few(rng))][rng.usize(..3)]
}
