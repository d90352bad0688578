//! The operations on floats that a domain must have. All else about floats is a formula on bits.

use std::fmt;
use std::hash::{Hash, Hasher};

use mirtv_ir::FloatFormat;

use super::conversions::Rounding;
use super::inexact::Inexact;

/// A total function on bits. Whatever NaN it takes, the NaN that it gives is positive, quiet and has no payload.
#[derive(Clone, Copy, Debug, Eq)]
pub struct FloatPrim {
    pub op: FloatOp,
    /// Of the operands that are floats.
    pub from: FloatFormat,
    /// Of the result, if that is a float.
    pub to: FloatFormat,
    pub rounding: Rounding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Mul,
    Div,
    Fma,
    Sqrt,
    /// C's `fmod`.
    Rem,
    /// A product by 2 to the power of a signed number of 32 bits.
    Scale,
    RoundToIntegral,
    Convert,
    FromInt {
        signed: bool,
    },
    /// Towards zero and saturating. A NaN gives 0.
    ToInt {
        signed: bool,
        width: u8,
    },
    /// A sine, a logarithm or an estimate of the hardware. It is uninterpreted.
    Inexact(Inexact),
    /// The NaN that the machine makes in an operation. It is uninterpreted, but for its quiet bit.
    Nan {
        of: NanMaker,
        is_quiet: bool,
    },
    /// What else the machine does where LLVM leaves it free. It is uninterpreted.
    Open {
        question: Question,
        width: u8,
    },
}

/// The operations that may each have a way of their own to make a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NanMaker {
    Add,
    Mul,
    Div,
    Fma,
    Extreme,
    Canonicalize,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    /// Whether `nsz` changes the sign of a zero, or `minnum` takes the other of two.
    FlipsZero,
    /// Whether `minnum` or `maxnum` gives a NaN for a signalling one.
    HeedsSignalling,
    /// A result that is not specified.
    Result,
}

impl FloatPrim {
    /// On one format, to the nearest.
    pub const fn new(op: FloatOp, format: FloatFormat) -> FloatPrim {
        FloatPrim { op, from: format, to: format, rounding: Rounding::NearestEven }
    }

    pub const fn width(self) -> u32 {
        match self.op {
            FloatOp::ToInt { width, .. } | FloatOp::Open { width, .. } => width as u32,
            _ => self.to.bits(),
        }
    }

    /// Whether a proof may assume only that equal arguments give equal values.
    ///
    /// The first argument of such an operation is the input [`MACHINE`](crate::MACHINE), and so it is never folded to a
    /// constant. The interpreter gives it the values of one machine that LLVM allows, which serve a counterexample.
    pub const fn is_uninterpreted(self) -> bool {
        matches!(self.op, FloatOp::Inexact(_) | FloatOp::Nan { .. } | FloatOp::Open { .. })
    }

    /// Those of `count` arguments whose order does not matter.
    pub const fn commuting(self, count: usize) -> std::ops::Range<usize> {
        match self.op {
            FloatOp::Add | FloatOp::Mul | FloatOp::Fma => 0..2,
            FloatOp::Nan { .. } | FloatOp::Open { .. } => 1..count,
            _ => 0..0,
        }
    }
}

// Derived, these two would be inlined into those of `Prim`, and make them too large to inline where integers need them.
impl PartialEq for FloatPrim {
    #[inline(never)]
    fn eq(&self, other: &Self) -> bool {
        (self.op, self.from, self.to, self.rounding) == (other.op, other.from, other.to, other.rounding)
    }
}

impl Hash for FloatPrim {
    #[inline(never)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.op, self.from, self.to, self.rounding).hash(state);
    }
}

/// A name that no other operation has. Keys of the cache are made from it, so it stays while the meaning does.
impl fmt::Display for FloatPrim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = |signed| if signed { 's' } else { 'u' };
        match self.op {
            FloatOp::Add => f.write_str("add"),
            FloatOp::Mul => f.write_str("mul"),
            FloatOp::Div => f.write_str("div"),
            FloatOp::Fma => f.write_str("fma"),
            FloatOp::Sqrt => f.write_str("sqrt"),
            FloatOp::Rem => f.write_str("rem"),
            FloatOp::Scale => f.write_str("scale"),
            FloatOp::RoundToIntegral => f.write_str("round"),
            FloatOp::Convert => f.write_str("convert"),
            FloatOp::FromInt { signed } => write!(f, "from-{}", sign(signed)),
            FloatOp::ToInt { signed, width } => write!(f, "to-{}{width}", sign(signed)),
            FloatOp::Inexact(function) => write!(f, "inexact-{}", function.name()),
            FloatOp::Nan { of, is_quiet } => write!(f, "nan{}-{}", of as u8, u8::from(is_quiet)),
            FloatOp::Open { question, width } => write!(f, "open{}-{width}", question as u8),
        }?;
        write!(f, ".{}.{}.{}", self.from, self.to, self.rounding.name())
    }
}
