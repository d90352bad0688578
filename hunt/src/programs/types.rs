//! The types that programs are made of.

use std::fmt;
use std::str::FromStr;

use mirtv_ir::{Arch, FloatFormat, Type};

use crate::Error;
use crate::programs::abi::Abi;
use crate::programs::dice::Dice;

/// AMDGPU's widest register.
pub(crate) const MAX_BITS: u32 = 1024;
pub(crate) const MAX_SCALAR_BITS: u32 = 256;
pub(crate) const MAX_LANES: u32 = 16;

/// Which types a generator starts from. Conditions, and the results of merges and extensions, may be others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Types {
    /// s16, s32, s64 and s128, and vectors of them.
    Common,
    /// s8, s16, s32 and s64, and vectors only for the opcodes that need them.
    Scalar,
    /// s1 to s256 with odd widths, and vectors of 2 to 16 lanes.
    #[default]
    All,
}

const NAMES: [(Types, &str); 3] = [(Types::Common, "common"), (Types::Scalar, "scalar"), (Types::All, "all")];

impl Types {
    pub(crate) fn widths(self) -> &'static [u32] {
        match self {
            Types::Common => &[32, 64, 16, 128],
            Types::Scalar => &[32, 64, 16, 8],
            Types::All => &[32, 64, 16, 128, 8, 1, 7, 24, 33, 48, 65, 96, 256],
        }
    }

    /// AMDGPU has no `fp128`. There is no bfloat, which `llc` 22 cannot tell from a half.
    pub(crate) fn formats(self, abi: Abi) -> &'static [FloatFormat] {
        use FloatFormat::*;
        if self == Types::Scalar || abi.arch == Arch::Amdgpu {
            &[Single, Double, Half]
        } else {
            &[Single, Double, Half, Quad]
        }
    }

    pub(crate) fn scalar(self, dice: &mut dyn Dice) -> Type {
        Type::scalar(match dice.below(16) {
            0..6 => dice.pick(&[32, 64, 16]),
            15 if self == Types::All => 1 + dice.bits_below(MAX_SCALAR_BITS / 2),
            _ => dice.pick(self.widths()),
        })
    }

    /// Mostly short vectors: long ones take much longer to prove, and seldom meet another rule.
    pub(crate) fn vector(self, dice: &mut dyn Dice) -> Type {
        let element = match dice.below(6) {
            4 if self != Types::Common => Type::scalar(8),
            4.. => self.scalar(dice),
            _ => Type::scalar(dice.pick(&[32, 16, 16, 64])),
        };
        let lanes = match dice.below(16) {
            0..12 => dice.pick(&[2, 2, 3, 4]),
            15 if self == Types::All => dice.pick(&[16, 7, 9, 12]),
            _ => dice.pick(&[5, 6, 8]),
        };
        Type::vector(lanes.min(MAX_BITS / element.bits()), element)
    }

    /// The rows of a grid: each width as a scalar, and vectors that are legal, too long, odd, or of odd lanes.
    pub(crate) fn grid(self) -> Vec<Type> {
        const VECTORS: &[(u32, &[u32])] = &[
            (1, &[2]),
            (7, &[3]),
            (8, &[2, 3, 4, 16]),
            (16, &[2, 3, 4, 5, 8]),
            (24, &[2]),
            (32, &[2, 3, 4, 16]),
            (33, &[2]),
            (64, &[2, 3]),
            (128, &[2]),
        ];
        let vectors = VECTORS.iter().filter(|(bits, _)| self != Types::Scalar && self.widths().contains(bits));
        let vectors =
            vectors.flat_map(|&(bits, lanes)| lanes.iter().map(move |&n| Type::vector(n, Type::scalar(bits))));
        let mut types: Vec<Type> = self.widths().iter().map(|&bits| Type::scalar(bits)).chain(vectors).collect();
        types.sort_by_key(|ty| (ty.is_vector(), ty.element_bits(), ty.lanes()));
        types
    }
}

impl FromStr for Types {
    type Err = Error;

    fn from_str(word: &str) -> Result<Types, Error> {
        let found = NAMES.iter().find(|(_, name)| *name == word).map(|(types, _)| *types);
        found.ok_or_else(|| Error::Usage(format!("`{word}` is no set of types; they are common, scalar and all")))
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, name) = NAMES[*self as usize];
        f.write_str(name)
    }
}
