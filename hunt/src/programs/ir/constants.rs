//! The constants of an idiom. Those that are named after one letter agree with each other, lane by lane.
//!
//! | Leaf | Is |
//! |---|---|
//! | `C`, `D`; `-C`, `~C`, `C+1`, `C-1` | Any constant, most often an edge |
//! | `K`, `L`; `K+1`, `w-K`, `2^K`, `2^L`, `2^K-1`, `2^L-1`, `-2^K`, `2^K+1` | An amount below the width. The last is twice `2^K` |
//! | `M`, `~M` | A run of ones |
//! | `w`, `w-1`, `w/2`, `min`, `max` | The width of the constant's type, and its signed limits |
//! | `t`, `t-1`, `tmin`, `tmax`, `tones` | The same of the idiom's result, and its unsigned limit |
//! | A number, `inf`, `poison`, `undef` | Itself |

use mirtv_frontend::syntax::{Operand, Type, Value};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::types::bits;
use crate::programs::dice::Dice;
use crate::programs::edges::Role;
use crate::programs::{edges, float};

pub(super) struct Constants {
    /// The width of a lane of the idiom's result.
    result_bits: u32,
    /// Whether all lanes are equal.
    is_uniform: bool,
    has_poison_lanes: bool,
    /// By letter, width and lane.
    drawn: FxHashMap<(char, u32, u32), BigInt>,
}

impl Constants {
    pub(super) fn new(dice: &mut dyn Dice, result: &Type) -> Constants {
        let (is_uniform, has_poison_lanes) = (!dice.one_in(3), dice.one_in(8));
        Constants { result_bits: bits(result.element()), is_uniform, has_poison_lanes, drawn: FxHashMap::default() }
    }

    /// `error` is added to the bits of the last lane, or of all if they are equal.
    pub(super) fn named(&mut self, dice: &mut dyn Dice, name: &str, ty: &Type, error: i32) -> Option<Operand> {
        let mut lane = |dice: &mut dyn Dice, at: u32| {
            let error = if self.is_uniform || at + 1 == ty.lanes().unwrap_or(1) { error } else { 0 };
            if self.has_poison_lanes && ty.lanes().is_some() && dice.one_in(4) {
                return Some(Operand::new(ty.element().clone(), Value::Poison));
            }
            let number = self.bits_of(dice, name, ty.element(), if self.is_uniform { 0 } else { at })?;
            Some(from_bits(ty.element(), number + error))
        };
        match (name, ty.lanes()) {
            ("poison", _) => Some(Operand::new(ty.clone(), Value::Poison)),
            ("undef", _) => Some(Operand::new(ty.clone(), Value::Undef)),
            (_, None) => lane(dice, 0),
            (_, Some(lanes)) => {
                let members = (0..lanes).map(|at| lane(dice, at)).collect::<Option<_>>()?;
                Some(Operand::new(ty.clone(), Value::Members(members)))
            }
        }
    }

    fn bits_of(&mut self, dice: &mut dyn Dice, name: &str, ty: &Type, lane: u32) -> Option<BigInt> {
        let (width, result) = (bits(ty), self.result_bits);
        let mut draw = |letter: char| {
            let fresh = || match (letter, ty) {
                (_, Type::Float(format)) => float::edges::constant(dice, *format).into(),
                ('K' | 'L', _) => edges::constant(dice, width, Role::Below(width)) % width,
                ('M', _) => edges::mask(dice, width),
                _ => edges::constant(dice, width, Role::Data),
            };
            self.drawn.entry((letter, width, lane)).or_insert_with(fresh).clone()
        };
        let power = |exponent: BigInt| BigInt::from(1) << u32::try_from(exponent).unwrap_or(0);
        Some(match (name, ty) {
            ("C" | "D", _) => draw(name.chars().next()?),
            (_, Type::Float(format)) => format.nearest(name.parse().ok()?).into(),
            ("K" | "L" | "M", _) => draw(name.chars().next()?),
            ("-C", _) => -draw('C'),
            ("~C", _) => !draw('C'),
            ("C+1", _) => draw('C') + 1,
            ("C-1", _) => draw('C') - 1,
            ("~M", _) => !draw('M'),
            ("K+1", _) => (draw('K') + 1) % width,
            ("w-K", _) => (width - draw('K')) % width,
            ("2^K", _) => power(draw('K')),
            ("2^L", _) => power(draw('L')),
            ("2^K-1", _) => power(draw('K')) - 1,
            ("2^L-1", _) => power(draw('L')) - 1,
            ("2^K+1", _) => power(draw('K') + 1),
            ("-2^K", _) => -power(draw('K')),
            ("w", _) => width.into(),
            ("w-1", _) => (width - 1).into(),
            ("w/2", _) => (width / 2).into(),
            ("min", _) => -power((width - 1).into()),
            ("max", _) => power((width - 1).into()) - 1,
            ("t", _) => result.into(),
            ("t-1", _) => (result - 1).into(),
            ("tmin", _) => -power((result - 1).into()),
            ("tmax", _) => power((result - 1).into()) - 1,
            ("tones", _) => power(result.into()) - 1,
            _ => name.parse().ok()?,
        })
    }
}

/// The scalar with the low bits of `number`. An integer is signed, as LLVM prints it.
pub(crate) fn from_bits(ty: &Type, number: BigInt) -> Operand {
    let modulus = BigInt::from(1) << bits(ty);
    let low: BigInt = number & (&modulus - 1);
    let value = match ty {
        Type::Float(_) => Value::Float(low.try_into().unwrap_or(0)),
        _ if low.bit(u64::from(bits(ty)).saturating_sub(1)) => Value::Int(low - modulus),
        _ => Value::Int(low),
    };
    Operand::new(ty.clone(), value)
}

pub(super) fn integer(bits: u32, number: impl Into<BigInt>) -> Operand {
    from_bits(&Type::Int(bits), number.into())
}
