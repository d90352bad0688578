//! Floating point as MIR spells it: formats, constants, predicates, and what a function says of its modes.

mod literal;
mod operands;
mod options;

use std::fmt;

pub use literal::{read as read_literal, write as write_literal};
pub use options::{DenormalMode, Denormals, FloatOptions, HardwareMode};
use rustc_apfloat::Float;

use crate::Type;

/// A binary format of IEEE 754, or bfloat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FloatFormat {
    Half,
    BFloat,
    Single,
    Double,
    Quad,
}

/// Evaluates `$body` with `$float` as the type of `rustc_apfloat` for a format.
#[doc(hidden)]
#[macro_export]
macro_rules! with_soft_float {
    ($format:expr, $float:ident => $body:expr) => {
        match $format {
            $crate::FloatFormat::Half => {
                type $float = rustc_apfloat::ieee::Half;
                $body
            }
            $crate::FloatFormat::BFloat => {
                type $float = rustc_apfloat::ieee::BFloat;
                $body
            }
            $crate::FloatFormat::Single => {
                type $float = rustc_apfloat::ieee::Single;
                $body
            }
            $crate::FloatFormat::Double => {
                type $float = rustc_apfloat::ieee::Double;
                $body
            }
            _ => {
                type $float = rustc_apfloat::ieee::Quad;
                $body
            }
        }
    };
}

impl FloatFormat {
    pub const ALL: &[FloatFormat] = {
        use FloatFormat::*;
        &[Half, BFloat, Single, Double, Quad]
    };

    /// How a float instruction reads a lane of this type. `s16` is a half; only `bf16` is a bfloat.
    pub fn of(ty: Type) -> Option<FloatFormat> {
        FloatFormat::ALL.iter().copied().find(|format| format.ty() == ty.element())
    }

    pub const fn ty(self) -> Type {
        if matches!(self, FloatFormat::BFloat) { Type::BFLOAT } else { Type::scalar(self.bits()) }
    }

    /// The type's name in LLVM IR.
    pub const fn name(self) -> &'static str {
        ["half", "bfloat", "float", "double", "fp128"][self as usize]
    }

    pub const fn bits(self) -> u32 {
        [16, 16, 32, 64, 128][self as usize]
    }

    pub const fn exponent_bits(self) -> u32 {
        [5, 8, 8, 11, 15][self as usize]
    }

    /// The bits below the exponent. The precision is one more.
    pub const fn fraction_bits(self) -> u32 {
        self.bits() - 1 - self.exponent_bits()
    }

    /// The exponent field of 1.0.
    pub const fn bias(self) -> u32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    pub const fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    /// The bit that tells a quiet NaN from a signalling one.
    pub const fn quiet_bit(self) -> u128 {
        1 << (self.fraction_bits() - 1)
    }

    pub const fn infinity(self) -> u128 {
        self.sign_bit() - (1 << self.fraction_bits())
    }

    /// The positive quiet NaN with no payload.
    pub const fn quiet_nan(self) -> u128 {
        self.infinity() | self.quiet_bit()
    }

    pub const fn is_nan(self, bits: u128) -> bool {
        bits & (self.sign_bit() - 1) > self.infinity()
    }

    /// The bits of the float that is nearest to `value`.
    pub fn nearest(self, value: f64) -> u128 {
        self.convert(value.to_bits().into(), FloatFormat::Double).0
    }

    /// The nearest float to one of another format, and whether it is the same number. A NaN becomes quiet.
    pub fn convert(self, bits: u128, from: FloatFormat) -> (u128, bool) {
        use rustc_apfloat::FloatConvert;
        let mut is_inexact = false;
        let bits = with_soft_float!(from, From => with_soft_float!(self, To => {
            FloatConvert::<To>::convert(From::from_bits(bits), &mut is_inexact).value.to_bits()
        }));
        (bits, !is_inexact)
    }

    /// The number that `bits` are: `-0.0`, `1.5`, `inf`, `nan` or `snan`, with digits enough to tell it from others.
    pub fn show(self, bits: u128) -> String {
        let sign = if bits & self.sign_bit() == 0 { "" } else { "-" };
        let magnitude = bits & (self.sign_bit() - 1);
        let number = match self {
            _ if self.is_nan(bits) && bits & self.quiet_bit() == 0 => "snan".to_owned(),
            _ if self.is_nan(bits) => "nan".to_owned(),
            _ if magnitude == self.infinity() => "inf".to_owned(),
            FloatFormat::Quad => match FloatFormat::Double.convert(magnitude, self) {
                (double, true) => format!("{:?}", f64::from_bits(double as u64)),
                _ => rustc_apfloat::ieee::Quad::from_bits(magnitude).to_string().to_lowercase(),
            },
            FloatFormat::Double => format!("{:?}", f64::from_bits(magnitude as u64)),
            _ => format!("{:?}", f32::from_bits(FloatFormat::Single.convert(magnitude, self).0 as u32)),
        };
        format!("{sign}{number}")
    }
}

impl fmt::Display for FloatFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The condition of a `G_FCMP`. Its number is LLVM's: one bit each for equal, greater, less and unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatPred {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
}

impl FloatPred {
    /// By number.
    pub const ALL: [FloatPred; 16] = {
        use FloatPred::*;
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True]
    };

    pub const fn name(self) -> &'static str {
        [
            "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
            "true",
        ][self as usize]
    }

    /// The condition that holds just where this one does not.
    pub const fn inverse(self) -> FloatPred {
        FloatPred::ALL[15 - self as usize]
    }
}
