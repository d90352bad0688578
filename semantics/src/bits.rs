//! Bit-vectors of any width: native words up to 128 bits, big integers beyond.

use std::fmt;

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{ToPrimitive, Zero};
use smallvec::SmallVec;

use crate::Prim;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Bits {
    width: u32,
    digits: Digits,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Digits {
    Native(u128),
    /// For every width over 128, whatever the value.
    Big(BigUint),
}

const fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

impl Bits {
    /// The low `width` bits of `value`.
    pub fn new(width: u32, value: u128) -> Bits {
        Bits {
            width,
            digits: if width <= 128 { Digits::Native(value & mask(width)) } else { Digits::Big(value.into()) },
        }
    }

    /// `value` in two's complement, wrapped to `width`.
    pub fn from_integer(width: u32, value: &BigInt) -> Bits {
        let magnitude = Bits::from_big(width, value.magnitude().clone());
        if value.sign() == Sign::Minus {
            Bits::apply(Prim::Sub, &[&Bits::new(width, 0), &magnitude])
        } else {
            magnitude
        }
    }

    /// The first byte is the lowest. There must be one.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Bits {
        Bits::from_big(8 * bytes.len() as u32, BigUint::from_bytes_le(bytes))
    }

    pub fn ones(width: u32) -> Bits {
        if width <= 128 { Bits::new(width, u128::MAX) } else { Bits { width, digits: Digits::Big(big_mask(width)) } }
    }

    /// Draws 128 bits at a time from `next`.
    pub fn from_fn(width: u32, mut next: impl FnMut() -> u128) -> Bits {
        if width <= 128 {
            return Bits::new(width, next());
        }
        Bits::from_big(
            width,
            (0..width.div_ceil(128)).fold(BigUint::zero(), |high, _| high << 128 | BigUint::from(next())),
        )
    }

    fn from_big(width: u32, value: BigUint) -> Bits {
        let value = if value.bits() > width.into() { value & big_mask(width) } else { value };
        if width <= 128 {
            Bits::new(width, value.to_u128().unwrap_or(0))
        } else {
            Bits { width, digits: Digits::Big(value) }
        }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn unsigned(&self) -> BigUint {
        match &self.digits {
            Digits::Native(value) => (*value).into(),
            Digits::Big(value) => value.clone(),
        }
    }

    fn signed(&self) -> BigInt {
        BigInt::from(self.unsigned()) - (BigInt::from(u8::from(self.bit(self.width - 1))) << self.width)
    }

    /// The value, if it fits.
    pub fn to_u128(&self) -> Option<u128> {
        match &self.digits {
            Digits::Native(value) => Some(*value),
            Digits::Big(value) => value.to_u128(),
        }
    }

    pub fn is_zero(&self) -> bool {
        self.to_u128() == Some(0)
    }

    pub fn is_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    pub fn count_ones(&self) -> u32 {
        match &self.digits {
            Digits::Native(value) => value.count_ones(),
            Digits::Big(value) => value.count_ones() as u32,
        }
    }

    /// How many bits from `start` up equal the bit at `start`.
    pub fn run_length(&self, start: u32) -> u32 {
        match &self.digits {
            Digits::Native(value) => {
                let rest = value >> start;
                (if rest & 1 == 1 { rest.trailing_ones() } else { rest.trailing_zeros() }).min(self.width - start)
            }
            Digits::Big(_) => (start..self.width).take_while(|&at| self.bit(at) == self.bit(start)).count() as u32,
        }
    }

    pub fn bit(&self, index: u32) -> bool {
        match &self.digits {
            Digits::Native(value) => value >> index & 1 == 1,
            Digits::Big(value) => value.bit(index.into()),
        }
    }

    /// `width` bits from bit `low` up. Bits past the top are zero.
    pub fn slice(&self, low: u32, width: u32) -> Bits {
        match &self.digits {
            Digits::Native(value) => Bits::new(width, value.checked_shr(low).unwrap_or(0)),
            Digits::Big(value) => Bits::from_big(width, value >> low),
        }
    }

    /// The value of a primitive, as SMT-LIB defines it.
    pub fn apply(prim: Prim, args: &[&Bits]) -> Bits {
        let width = prim.width(args.iter().map(|arg| arg.width));
        if width <= 128 && args.iter().all(|arg| arg.width <= 128) {
            let native = |index: usize| (args[index].to_u128().unwrap_or(0), args[index].width);
            return Bits::new(width, prim.native(args.len(), native));
        }
        let (a, b) = (args[0], args[args.len() - 1]);
        let amount = || b.to_u128().map_or(width, |amount| amount.min(width.into()) as u32);
        let big = |value| Bits::from_big(width, value);
        let signed = |value: BigInt| Bits::from_integer(width, &value);
        match prim {
            Prim::Not => big(a.unsigned() ^ big_mask(width)),
            Prim::And => big(a.unsigned() & b.unsigned()),
            Prim::Or => big(a.unsigned() | b.unsigned()),
            Prim::Xor => big(a.unsigned() ^ b.unsigned()),
            Prim::Add => big(a.unsigned() + b.unsigned()),
            Prim::Sub => big(a.unsigned() + (b.unsigned() ^ big_mask(width)) + 1u8),
            Prim::Mul => big(a.unsigned() * b.unsigned()),
            Prim::SDiv if b.is_zero() && a.bit(width - 1) => Bits::new(width, 1),
            Prim::UDiv | Prim::SDiv if b.is_zero() => Bits::ones(width),
            Prim::URem | Prim::SRem if b.is_zero() => a.clone(),
            Prim::UDiv => big(a.unsigned() / b.unsigned()),
            Prim::URem => big(a.unsigned() % b.unsigned()),
            Prim::SDiv => signed(a.signed() / b.signed()),
            Prim::SRem => signed(a.signed() % b.signed()),
            Prim::Shl => big(a.unsigned() << amount()),
            Prim::LShr => big(a.unsigned() >> amount()),
            Prim::AShr => signed(a.signed() >> amount()),
            Prim::Eq => Bits::new(1, (a == b).into()),
            Prim::Ult => Bits::new(1, (a.unsigned() < b.unsigned()).into()),
            Prim::Slt => Bits::new(1, (a.signed() < b.signed()).into()),
            Prim::Ite => args[if a.is_zero() { 2 } else { 1 }].clone(),
            Prim::Extract { low, .. } => a.slice(low, width),
            Prim::Concat => {
                big(args.iter().rev().fold(BigUint::zero(), |high, part| high << part.width | part.unsigned()))
            }
            Prim::Repeat(_) => signed(a.signed()),
            Prim::Float(prim) => unreachable!("{prim} of more than 128 bits"),
        }
    }
}

fn big_mask(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

impl Prim {
    /// [`Bits::apply`] where nothing is wider than 128 bits. `arg` gives an argument's value and width.
    /// Bits of the result above its width are unspecified.
    #[inline(always)]
    pub fn native(self, count: usize, arg: impl Fn(usize) -> (u128, u32)) -> u128 {
        let ((a, width), (b, _)) = (arg(0), arg(count - 1));
        let signed = |value: u128| (value << (128 - width)) as i128 >> (128 - width);
        match self {
            Prim::Not => !a,
            Prim::And => a & b,
            Prim::Or => a | b,
            Prim::Xor => a ^ b,
            Prim::Add => a.wrapping_add(b),
            Prim::Sub => a.wrapping_sub(b),
            Prim::Mul => a.wrapping_mul(b),
            Prim::UDiv => a.checked_div(b).unwrap_or(u128::MAX),
            Prim::URem => a.checked_rem(b).unwrap_or(a),
            Prim::SDiv if b == 0 && signed(a) < 0 => 1,
            Prim::SDiv if b == 0 => u128::MAX,
            Prim::SDiv => signed(a).wrapping_div(signed(b)) as u128,
            Prim::SRem if b == 0 => a,
            Prim::SRem => signed(a).wrapping_rem(signed(b)) as u128,
            Prim::Shl | Prim::LShr if b >= width.into() => 0,
            Prim::Shl => a << b,
            Prim::LShr => a >> b,
            Prim::AShr => (signed(a) >> b.min(127)) as u128,
            Prim::Eq => (a == b).into(),
            Prim::Ult => (a < b).into(),
            Prim::Slt => (signed(a) < signed(b)).into(),
            Prim::Ite => arg(if a == 0 { 2 } else { 1 }).0,
            Prim::Extract { low, .. } => a >> low,
            Prim::Concat => {
                (0..count).rev().map(arg).fold(0, |high: u128, (part, width)| high.wrapping_shl(width) | part)
            }
            Prim::Repeat(_) => a.wrapping_neg(),
            Prim::Float(prim) => prim.value(&(0..count).map(arg).collect::<SmallVec<[_; 4]>>()),
        }
    }
}

/// Hexadecimal, with `0x`.
impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.unsigned())
    }
}

impl fmt::Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}:{}", self.width)
    }
}
