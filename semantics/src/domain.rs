//! The bit-vector abstraction that the interpreter and the prover both implement.

use mirtv_ir::{FloatFormat, Name, Type};

use crate::{Bits, Prim};

/// A store of bit-vectors, each named by a number. Meanings reach it through [`Word`](crate::Word).
pub trait Domain {
    fn constant(&self, bits: Bits) -> u32;

    fn apply(&self, prim: Prim, args: &[u32]) -> u32;

    /// The same variable always gives the same value.
    fn variable(&self, variable: Variable, width: u32) -> u32;

    /// An uninterpreted function: equal arguments give equal values, and nothing else is known.
    fn call(&self, symbol: Symbol, argument: u32) -> u32;

    /// The value, if the domain knows it. Meanings use this only to skip work.
    fn known(&self, word: u32) -> Option<Bits>;

    /// A word of at most 128 bits as a base and a constant. This too serves only to skip work.
    fn as_offset(&self, word: u32) -> Offset;

    /// Says that `word` and `number`, as floats, are always the same bits or both NaNs. This serves only to skip work.
    fn note_number(&self, _word: u32, _format: FloatFormat, _number: u32) {}

    /// Some word that is `word` in that sense, by what has been noted.
    fn as_number(&self, word: u32, _format: FloatFormat) -> u32 {
        word
    }

    /// Says what type the inputs that are read next will be taken for. This serves only to draw likely ones.
    fn expect(&self, _ty: Option<Type>) {}

    /// Whether to give up for want of time or memory. Whatever takes long asks this as it goes.
    fn is_exhausted(&self) -> bool;
}

/// A word that equals `base + offset`, with wrapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Offset {
    /// `None` for a constant.
    pub base: Option<u32>,
    pub offset: u128,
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
    /// What a phi of the target holds where a piece starts.
    Phi { cut: Cut, index: usize },
    /// Whether the source's bits of that phi are all poison.
    PoisonPhi { cut: Cut, index: usize },
    /// A part of a phi of the source that the target does not have.
    LonePhi { cut: Cut, index: usize, part: usize },
    /// What a register unit holds where a piece starts.
    Unit { cut: Cut, name: Name, is_of_target: bool },
    /// When a piece starts.
    Time(Cut),
}

/// An uninterpreted function. Source and target share them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    /// The byte that an address holds when an epoch starts.
    Memory { region: Region, epoch: Epoch, lane: Lane },
    /// The bits in which the byte that a volatile load reads at a time differs from what memory holds.
    Volatile,
    /// A byte of what a call leaves in a register unit, by the call's number and the byte's place.
    Returned(UnitName),
    /// In a piece, a byte of what a lane holds, by a name for the value, the lane's number and the byte's place.
    OtherLane,
}

/// The name of a register unit, in a form that can be copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitName([u8; 16]);

impl UnitName {
    /// `None` if the name is too long.
    pub(crate) fn new(name: &str) -> Option<UnitName> {
        let mut letters = [0; 16];
        letters.get_mut(..name.len())?.copy_from_slice(name.as_bytes());
        Some(UnitName(letters))
    }

    pub(crate) fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}

impl Symbol {
    /// The width of its values.
    pub fn width(self) -> u32 {
        match self {
            Symbol::Memory { .. } | Symbol::Volatile | Symbol::Returned(_) | Symbol::OtherLane => 8,
        }
    }
}

/// Bytes that no other region shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Region {
    /// The address space that stands for all that name the same bytes.
    Space(u32),
    /// A stack slot or a pool constant, addressed by offset.
    Object(ObjectId),
}

impl Region {
    /// Whether it is ordinary memory, which outlives the function and which a callee can reach.
    pub(crate) fn is_shared(self) -> bool {
        matches!(self, Region::Space(_))
    }
}

/// A stack slot or a pool constant. One of the source and its partner in the target have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub(crate) usize);

/// The width of a call's number. Those on one path are numbered from 1.
pub(crate) const CALL_BITS: u32 = 32;

/// The argument at which a [`Symbol`] gives what a call left at `place`: an address, or a byte of a register.
pub(crate) fn call_argument(call: u32, place: u128) -> u128 {
    place << CALL_BITS | u128::from(call)
}

/// The call and the place of a [`call_argument`].
pub(crate) fn call_and_place(argument: u128) -> (u32, u128) {
    (argument as u32, argument >> CALL_BITS)
}

/// A point from which memory is known only by what is stored afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Epoch {
    Entry,
    /// The return from a call. The call's number stands below the address in the argument.
    Call,
    /// The start of a piece, or one of its seals.
    Piece {
        cut: Cut,
        seals: u32,
    },
}

/// A pair of places at which the two functions are cut, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cut(pub(crate) usize);

impl Cut {
    pub const ENTRY: Cut = Cut(0);

    pub fn index(self) -> usize {
        self.0
    }
}

/// The lane that is observed, or the second one that runs beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lane {
    This,
    Other,
}
