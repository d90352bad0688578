//! The types of programs in LLVM IR, and how one is chosen to go with another.
//!
//! | Letter | From a type, gives |
//! |---|---|
//! | `T` | The result of the whole idiom |
//! | `A`, `N`, `W`, `I` | An integer with as many lanes: any, a narrower one, a wider one, one as wide |
//! | `F`, `H`, `E`, `G` | The same for floats |
//! | `B`, `b` | A boolean for each lane, and a single one |
//! | `V`, `U` | A vector of a scalar, and one with another number of lanes |
//! | `X`, `P` | Any other type of the same size, and a boolean for each bit |

use mirtv_frontend::syntax::Type;
use mirtv_ir::{FloatFormat, Op};

use crate::Types;
use crate::programs::dice::Dice;

/// Longer vectors take long to prove, and are only split.
const MAX_BITS: u32 = 512;
const MAX_LANES: u32 = 32;

/// The types that one program may have.
#[derive(Clone, Copy, Debug)]
pub(super) struct Palette {
    pub(super) types: Types,
    pub(super) has_vectors: bool,
    pub(super) has_floats: bool,
    /// Whether widths and numbers of lanes may be other than powers of two.
    pub(super) is_odd: bool,
}

impl Palette {
    fn widths(self) -> &'static [u32] {
        match self.types {
            Types::Scalar => &[32, 32, 64, 64, 16, 8],
            Types::Common => &[32, 32, 32, 64, 64, 64, 16, 16, 128],
            _ if self.is_odd => &[32, 64, 16, 8, 1, 2, 4, 7, 9, 12, 17, 24, 24, 31, 33, 40, 48, 63, 65, 96, 128],
            _ => &[32, 32, 32, 32, 32, 64, 64, 64, 64, 16, 16, 16, 8, 8, 8, 128],
        }
    }

    fn formats(self) -> &'static [FloatFormat] {
        use FloatFormat::*;
        if !self.has_floats {
            &[]
        } else if self.is_odd {
            &[Single, Double, Half, Half, BFloat]
        } else {
            &[Single, Single, Double, Double, Half]
        }
    }

    /// The type of a program's result.
    pub(super) fn any(self, dice: &mut dyn Dice) -> Type {
        let element = match dice.pick_from(self.formats().iter().copied()) {
            Some(format) if dice.one_in(2) => Type::Float(format),
            _ if dice.one_in(10) => Type::BOOL,
            _ => Type::Int(dice.pick(self.widths())),
        };
        if dice.one_in(4) { element } else { self.vector(dice, &element).unwrap_or(element) }
    }

    /// Most fill a register of 64, 128 or 256 bits.
    fn vector(self, dice: &mut dyn Dice, element: &Type) -> Option<Type> {
        let lanes = match dice.below(8) {
            0..3 if self.is_odd => dice.pick(&[3, 3, 1, 5, 6, 7]),
            3.. if bits(element) >= 8 => dice.pick(&[128, 128, 128, 64, 64, 256]) / bits(element).next_power_of_two(),
            _ => dice.pick(&[2, 2, 4, 4, 8, 16]),
        };
        let ty = Type::vector(lanes, element.clone());
        (self.has_vectors && (lanes > 1 || self.is_odd && lanes == 1) && is_small(&ty)).then_some(ty)
    }

    /// What a letter gives from `ty`, if there is such a type.
    pub(super) fn related(self, dice: &mut dyn Dice, letter: &str, ty: &Type) -> Option<Type> {
        let width = bits(ty.element());
        let integer = |dice: &mut dyn Dice, wanted: &dyn Fn(u32) -> bool, usual: u32| {
            let fits = |it: &u32| wanted(*it) && is_small(&ty.with_element(Type::Int(*it)));
            let usual = Some(usual).filter(|it| fits(it) && self.widths().contains(it) && !dice.one_in(3));
            usual.or_else(|| dice.pick_from(self.widths().iter().copied().filter(fits))).map(Type::Int)
        };
        let float = |dice: &mut dyn Dice, wanted: &dyn Fn(u32) -> bool| {
            dice.pick_from(self.formats().iter().copied().filter(|it| wanted(it.bits()))).map(Type::Float)
        };
        let element = match letter {
            "A" => integer(dice, &|_| true, ty.lanes().map_or(0, |lanes| 128 / lanes)),
            "N" => integer(dice, &|it| it < width, width / 2),
            "W" => integer(dice, &|it| it > width, width * 2),
            "I" => Some(Type::Int(width)),
            "F" => float(dice, &|_| true),
            "H" => float(dice, &|it| it < width),
            "E" => float(dice, &|it| it > width),
            "G" => float(dice, &|it| it == width),
            "B" => Some(Type::BOOL),
            "b" => return Some(Type::BOOL),
            "V" => return self.vector(dice, ty.element()),
            "U" => {
                let lanes = ty.lanes()?;
                let other = Type::vector(dice.pick(&[lanes * 2, lanes.div_ceil(2)]), ty.element().clone());
                return if dice.one_in(4) { self.vector(dice, ty.element()) } else { Some(other).filter(is_small) };
            }
            "P" => return Some(Type::vector(bits(ty), Type::BOOL)).filter(|it| self.has_vectors && is_small(it)),
            "X" => return self.of_same_size(dice, ty),
            _ => unreachable!("`{letter}` is no letter of a type"),
        };
        Some(ty.with_element(element?)).filter(is_small)
    }

    fn of_same_size(self, dice: &mut dyn Dice, ty: &Type) -> Option<Type> {
        let integers = self.widths().iter().map(|width| Type::Int(*width));
        let elements = integers.chain(self.formats().iter().map(|format| Type::Float(*format)));
        let filled = |element: Type| match bits(ty) / bits(&element) {
            1 => Some(element),
            lanes => self.has_vectors.then(|| Type::vector(lanes, element)),
        };
        let mut all: Vec<Type> =
            elements.filter_map(filled).filter(|it| bits(it) == bits(ty) && it != ty && is_small(it)).collect();
        (!all.is_empty()).then(|| all.swap_remove(dice.below(all.len())))
    }
}

fn is_small(ty: &Type) -> bool {
    bits(ty) <= MAX_BITS && ty.lanes().unwrap_or(1) <= MAX_LANES
}

/// 0 for a type that is no number and no vector of numbers.
pub(crate) fn bits(ty: &Type) -> u32 {
    match ty {
        Type::Int(bits) => *bits,
        Type::Float(format) => format.bits(),
        Type::Vector(lanes, element) => lanes.saturating_mul(bits(element)),
        _ => 0,
    }
}

/// Whether every calling convention has it.
pub(crate) fn is_plain(ty: &Type) -> bool {
    match ty {
        Type::Int(bits) => matches!(bits, 8 | 16 | 32 | 64),
        Type::Float(format) => matches!(format, FloatFormat::Single | FloatFormat::Double),
        Type::Vector(lanes, element) => *lanes > 1 && is_plain(element) && matches!(bits(ty), 64 | 128),
        _ => matches!(ty, Type::Pointer(_)),
    }
}

/// A plain type with as many lanes as `ty`, which are wider integers.
pub(super) fn wider_plain(ty: &Type) -> Option<Type> {
    let wider = [32, 64, 16, 8].into_iter().filter(|&width| width > bits(ty.element()));
    wider.map(|width| ty.with_element(Type::Int(width))).find(is_plain)
}

/// The checker does not model how lanes that are not whole bytes lie in memory.
pub(super) fn is_storable(ty: &Type) -> bool {
    bits(ty) > 0 && (ty.lanes().is_none() || bits(ty.element()).is_multiple_of(8))
}

/// With integer lanes of the next usual width.
pub(super) fn in_whole_bytes(ty: &Type) -> Type {
    ty.with_element(Type::Int(bits(ty.element()).next_power_of_two().max(8)))
}

pub(super) fn is_valid_cast(op: Op, from: &Type, to: &Type) -> bool {
    let (old, new) = (bits(from.element()), bits(to.element()));
    let fits = match (op, from.element(), to.element()) {
        (Op::Bitcast, ..) => return bits(from) == bits(to),
        (Op::Trunc, Type::Int(_), Type::Int(_)) | (Op::FpTrunc, Type::Float(_), Type::Float(_)) => old > new,
        (Op::ZExt | Op::SExt, Type::Int(_), Type::Int(_)) | (Op::FpExt, Type::Float(_), Type::Float(_)) => old < new,
        (Op::FpToSi | Op::FpToUi, Type::Float(_), Type::Int(_)) => true,
        (Op::SiToFp | Op::UiToFp, Type::Int(_), Type::Float(_)) => true,
        _ => matches!(op, Op::PtrToInt | Op::IntToPtr | Op::AddrSpaceCast),
    };
    fits && from.lanes() == to.lanes()
}
