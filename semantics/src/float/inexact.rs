//! The functions whose accuracy LLVM does not state: those of the C library, and the hardware's estimates.
//!
//! A proof knows nothing of them. The interpreter takes the nearest float to what `libm` gives.

use mirtv_ir::FloatFormat;

use super::soft::{as_f64, as_signed};

/// The arguments of one call: each one's bits and width.
pub(super) struct Arguments<'a> {
    pub format: FloatFormat,
    pub words: &'a [(u128, u32)],
}

impl Arguments<'_> {
    fn float(&self, index: usize) -> f64 {
        as_f64(self.format, self.words[index].0)
    }

    fn integer(&self, index: usize) -> f64 {
        as_signed(self.words[index]) as f64
    }
}

macro_rules! functions {
    ($($variant:ident $name:literal $value:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Inexact {
            $($variant,)*
        }

        impl Inexact {
            pub const fn name(self) -> &'static str {
                match self { $(Inexact::$variant => $name,)* }
            }

            pub(super) fn value(self, arguments: &Arguments) -> f64 {
                let value: fn(&Arguments) -> f64 = match self { $(Inexact::$variant => $value,)* };
                value(arguments)
            }
        }
    };
}

functions! {
    Pow "pow" |x| libm::pow(x.float(0), x.float(1));
    PowI "powi" |x| libm::pow(x.float(0), x.integer(1));
    Exp "exp" |x| libm::exp(x.float(0));
    Exp2 "exp2" |x| libm::exp2(x.float(0));
    Exp10 "exp10" |x| libm::exp10(x.float(0));
    Log "log" |x| libm::log(x.float(0));
    Log2 "log2" |x| libm::log2(x.float(0));
    Log10 "log10" |x| libm::log10(x.float(0));
    Sin "sin" |x| libm::sin(x.float(0));
    Cos "cos" |x| libm::cos(x.float(0));
    Tan "tan" |x| libm::tan(x.float(0));
    Asin "asin" |x| libm::asin(x.float(0));
    Acos "acos" |x| libm::acos(x.float(0));
    Atan "atan" |x| libm::atan(x.float(0));
    Atan2 "atan2" |x| libm::atan2(x.float(0), x.float(1));
    Sinh "sinh" |x| libm::sinh(x.float(0));
    Cosh "cosh" |x| libm::cosh(x.float(0));
    Tanh "tanh" |x| libm::tanh(x.float(0));
}
