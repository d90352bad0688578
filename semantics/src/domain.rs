//! The bit-vector abstraction that the interpreter and the prover both implement.

use mirtv_ir::Name;

use crate::Bits;

/// A store of bit-vectors, each named by a number. Meanings reach it through [`Word`](crate::Word).
pub trait Domain {
    fn constant(&self, bits: Bits) -> u32;

    fn apply(&self, prim: Prim, args: &[u32]) -> u32;

    /// The same variable always gives the same value.
    fn variable(&self, variable: Variable, width: u32) -> u32;

    /// A byte of the memory that the function starts with.
    fn initial_byte(&self, space: u32, address: u32) -> u32;

    /// The value, if the domain knows it. Meanings use this only to skip work.
    fn known(&self, word: u32) -> Option<Bits>;

    /// Whether to give up, which is asked after each instruction.
    fn out_of_time(&self) -> bool {
        false
    }
}

/// The operations of SMT-LIB's bit-vectors. A truth value is one bit.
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
}

impl Prim {
    /// The result's width, given those of the arguments.
    pub fn width(self, args: impl Iterator<Item = u32>) -> u32 {
        match self {
            Prim::Eq | Prim::Ult | Prim::Slt => 1,
            Prim::Extract { width, .. } | Prim::Repeat(width) => width,
            Prim::Concat => args.sum(),
            _ => args.last().unwrap_or(0),
        }
    }
}

/// A value that the function does not compute. A key names the place in the execution where it arises, and is the same
/// in every domain, so that a solver's model can be replayed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    /// Shared by source and target.
    Input(Name),
    /// An undef or poison value of the target. A proof must hold whatever it is.
    Arbitrary(u64),
    /// An undef value of the source. A proof may pick it; `hint` is a word that is often the right pick.
    Choice { key: u64, hint: u32 },
}

/// Derives a key from two others.
pub(crate) fn mix(a: u64, b: u64) -> u64 {
    // The finalizer of SplitMix64.
    let x = a.rotate_left(23).wrapping_add(b).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(a);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}
