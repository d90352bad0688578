//! The primitive operations, which every domain must have.

mod conversions;
mod float;
mod inexact;
mod soft;

pub use conversions::Rounding;
pub use float::{FloatOp, FloatPrim, NanMaker, Question};
pub use inexact::Inexact;

/// The operations of SMT-LIB's bit-vectors, and those on floats. A truth value is one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prim {
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    SDiv,
    SRem,
    Shl,
    LShr,
    AShr,
    Eq,
    Ult,
    Slt,
    /// Condition, value if set, value if clear.
    Ite,
    Extract {
        low: u32,
        width: u32,
    },
    /// Any number of parts, the lowest first.
    Concat,
    /// One bit, so many times.
    Repeat(u32),
    Float(FloatPrim),
}

impl Prim {
    /// The result's width, given those of the arguments.
    pub fn width(self, args: impl Iterator<Item = u32>) -> u32 {
        match self {
            Prim::Eq | Prim::Ult | Prim::Slt => 1,
            Prim::Extract { width, .. } | Prim::Repeat(width) => width,
            Prim::Concat => args.sum(),
            Prim::Float(prim) => prim.width(),
            _ => args.last().unwrap_or(0),
        }
    }
}
