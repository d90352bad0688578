//! Float constants, as LLVM's `LLLexer` reads them and its `AsmWriter` writes them.

use std::fmt::{self, Write};

use super::FloatFormat::{self, BFloat, Double, Half, Quad, Single};

/// The bits of a constant of `format`. `None` unless the text is exactly such a float, as LLVM demands too.
pub fn read(format: FloatFormat, text: &str) -> Option<u128> {
    let hex = |prefix: &str, digits: usize| {
        let text = text.strip_prefix(prefix).filter(|text| text.len() <= digits && !text.starts_with('+'))?;
        u128::from_str_radix(text, 16).ok()
    };
    let own = match format {
        Half => hex("0xH", 4),
        BFloat => hex("0xR", 4),
        // The low half comes first.
        Quad => hex("0xL", 32).filter(|_| text.len() == "0xL".len() + 32).map(|bits| bits.rotate_left(64)),
        Single | Double => None,
    };
    let decimal = || text.parse::<f64>().ok().filter(|_| text.contains('.')).map(|value| value.to_bits().into());
    own.or_else(|| from_double(format, hex("0x", 16).or_else(decimal)?))
}

/// A NaN keeps its payload and whether it is quiet.
fn from_double(format: FloatFormat, double: u128) -> Option<u128> {
    if !Double.is_nan(double) {
        let (bits, is_exact) = format.convert(double, Double);
        return is_exact.then_some(bits);
    }
    let lost = Double.fraction_bits().checked_sub(format.fraction_bits())?;
    let sign = double / Double.sign_bit();
    let payload = double % (2 * Double.quiet_bit());
    (payload.trailing_zeros() >= lost).then(|| (sign * format.sign_bit()) | format.infinity() | payload >> lost)
}

/// With its type, as in `float 1.5e0`.
pub fn write(f: &mut impl Write, format: FloatFormat, bits: u128) -> fmt::Result {
    let double = match format {
        Half => return write!(f, "half 0xH{bits:04X}"),
        BFloat => return write!(f, "bfloat 0xR{bits:04X}"),
        Quad => return write!(f, "fp128 0xL{:032X}", bits.rotate_left(64)),
        // A conversion would make it quiet.
        Single if format.is_nan(bits) => {
            let sign = bits / Single.sign_bit();
            let payload = bits % (2 * Single.quiet_bit());
            (sign * Double.sign_bit())
                | Double.infinity()
                | payload << (Double.fraction_bits() - Single.fraction_bits())
        }
        Single => Double.convert(bits, format).0,
        Double => bits,
    };
    let decimal = format!("{:.6e}", f64::from_bits(double as u64));
    match decimal.split_once('e').filter(|_| read(format, &decimal) == Some(bits)) {
        Some((digits, exponent)) => write!(f, "{format} {digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0)),
        None => write!(f, "{format} 0x{double:016X}"),
    }
}
