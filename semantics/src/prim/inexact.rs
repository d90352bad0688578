//! The functions whose accuracy LLVM does not state: those of the C library, and the hardware's estimates.
//!
//! A proof knows nothing of them. The interpreter takes the nearest float to what `libm` gives.

use std::f64::consts::{FRAC_2_PI, TAU};

use mirtv_ir::FloatFormat;

use super::conversions::{as_f64, as_signed};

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

    /// `value`, but the format's largest number in place of an infinity.
    fn finite(&self, value: f64) -> f64 {
        let largest = as_f64(self.format, self.format.infinity() - 1);
        value.clamp(-largest, largest)
    }

    /// The face of a cube that a direction points at, the two coordinates on that face, and the major axis.
    fn cube(&self) -> [f64; 4] {
        let [x, y, z] = [0, 1, 2].map(|index| self.float(index));
        if z.abs() >= x.abs() && z.abs() >= y.abs() {
            if z < 0.0 { [5.0, -x, -y, z] } else { [4.0, x, -y, z] }
        } else if y.abs() >= x.abs() {
            if y < 0.0 { [3.0, x, -z, y] } else { [2.0, x, z, y] }
        } else if x < 0.0 {
            [1.0, z, -y, x]
        } else {
            [0.0, -z, -y, x]
        }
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

    // AMDGPU's. None is a function of the library, however close it may come.
    Rcp "rcp" |x| x.float(0).recip();
    RcpIflag "rcp-iflag" |x| x.float(0).recip();
    RcpLegacy "rcp-legacy" |x| zero_for_infinity(x.float(0).recip());
    Rsq "rsq" |x| x.float(0).sqrt().recip();
    RsqLegacy "rsq-legacy" |x| zero_for_infinity(x.float(0).sqrt().recip());
    RsqClamp "rsq-clamp" |x| x.finite(x.float(0).sqrt().recip());
    RoughSqrt "rough-sqrt" |x| x.float(0).sqrt();
    RoughExp2 "rough-exp2" |x| libm::exp2(x.float(0));
    RoughLog2 "rough-log2" |x| libm::log2(x.float(0));
    RoughTanh "rough-tanh" |x| libm::tanh(x.float(0));
    LogClamp "log-clamp" |x| x.finite(libm::log2(x.float(0)));
    SinOfTurns "sin-of-turns" |x| libm::sin(x.float(0) % 1.0 * TAU);
    CosOfTurns "cos-of-turns" |x| libm::cos(x.float(0) % 1.0 * TAU);
    FastDiv "fast-div" |x| x.float(0) / x.float(1);
    SignedNorm "signed-norm" |x| (x.float(0).clamp(-1.0, 1.0) * 32767.0).round_ties_even();
    UnsignedNorm "unsigned-norm" |x| (x.float(0).clamp(0.0, 1.0) * 65535.0).round_ties_even();
    CubeFace "cube-face" |x| x.cube()[0];
    CubeS "cube-s" |x| x.cube()[1];
    CubeT "cube-t" |x| x.cube()[2];
    CubeAxis "cube-axis" |x| 2.0 * x.cube()[3];
    // The interpreter's machine scales no division, and has all of 2/π in the first segment.
    DivScale "div-scale" |x| x.float(0);
    DivIsScaled "div-is-scaled" |_| 0.0;
    DivFmas "div-fmas" |x| libm::fma(x.float(0), x.float(1), x.float(2)) * libm::exp2(32.0 * x.integer(3).abs());
    DivFixup "div-fixup" |x| fixed_quotient(x.float(0), x.float(2) / x.float(1));
    TrigPreop "trig-preop" |x| if x.integer(1) == 0.0 { FRAC_2_PI } else { 0.0 };
}

fn zero_for_infinity(x: f64) -> f64 {
    if x.is_infinite() { 0.0_f64.copysign(x) } else { x }
}

fn fixed_quotient(estimate: f64, exact: f64) -> f64 {
    if exact.is_normal() { estimate.copysign(exact) } else { exact }
}
