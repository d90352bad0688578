//! Arithmetic on the values of a [`Domain`], with operators.

mod integers;

use std::ops;

use mirtv_ir::{FloatFormat, Name, Pred};
use smallvec::SmallVec;

use crate::{Bits, Domain, FloatPrim, Halt, Offset, Prim, Result, Symbol, Variable};

/// A bit-vector with no undef or poison. The operands of an operation have equal widths.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    domain: &'a dyn Domain,
    id: u32,
    width: u32,
}

macro_rules! operators {
    ($($operator:ident $method:ident $prim:ident,)*) => {$(
        impl<'a> ops::$operator for Word<'a> {
            type Output = Word<'a>;
            fn $method(self, other: Self) -> Self {
                self.binary(Prim::$prim, other)
            }
        }

        impl<'a> ops::$operator<u32> for Word<'a> {
            type Output = Word<'a>;
            fn $method(self, other: u32) -> Self {
                self.binary(Prim::$prim, self.like(other.into()))
            }
        }
    )*};
}

operators! {
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Add add Add, Sub sub Sub, Mul mul Mul, Div div UDiv,
    Rem rem URem, Shl shl Shl, Shr shr LShr,
}

impl ops::Not for Word<'_> {
    type Output = Self;
    fn not(self) -> Self {
        self.apply(Prim::Not, &[self.id], self.width)
    }
}

impl ops::Neg for Word<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.like(0) - self
    }
}

impl<'a> Word<'a> {
    pub fn new(domain: &'a dyn Domain, id: u32, width: u32) -> Self {
        Word { domain, id, width }
    }

    pub(crate) fn constant(domain: &'a dyn Domain, bits: Bits) -> Self {
        Word { domain, width: bits.width(), id: domain.constant(bits) }
    }

    pub fn id(self) -> u32 {
        self.id
    }

    pub fn width(self) -> u32 {
        self.width
    }

    pub fn known(self) -> Option<Bits> {
        self.domain.known(self.id)
    }

    /// The value, if the domain knows it and it fits.
    pub(crate) fn known_number(self) -> Option<u128> {
        self.known()?.to_u128()
    }

    /// Whether the domain knows this to be zero.
    pub fn is_known_zero(self) -> bool {
        self.known().is_some_and(|bits| bits.is_zero())
    }

    pub fn is_known_ones(self) -> bool {
        self.known().is_some_and(|bits| bits.is_ones())
    }

    /// A constant in the same domain.
    pub(crate) fn beside(self, bits: Bits) -> Self {
        Word::constant(self.domain, bits)
    }

    pub(crate) fn number(self, width: u32, value: u128) -> Self {
        self.beside(Bits::new(width, value))
    }

    /// A constant of the same width.
    pub(crate) fn like(self, value: u128) -> Self {
        self.number(self.width, value)
    }

    pub(crate) fn ones(self) -> Self {
        Word::constant(self.domain, Bits::ones(self.width))
    }

    pub(crate) fn signed_min(self) -> Self {
        self.like(1) << (self.width - 1)
    }

    pub(crate) fn variable(self, variable: Variable, width: u32) -> Self {
        Word { id: self.domain.variable(variable, width), width, ..self }
    }

    pub(crate) fn input(self, name: impl Into<Name>, width: u32) -> Self {
        self.variable(Variable::Input(name.into()), width)
    }

    /// The value of an uninterpreted function at this argument.
    pub(crate) fn pass_to(self, symbol: Symbol) -> Self {
        Word { id: self.domain.call(symbol, self.id), width: symbol.width(), ..self }
    }

    pub(crate) fn float(prim: FloatPrim, args: &[Self]) -> Self {
        let ids: SmallVec<[u32; 4]> = args.iter().map(|arg| arg.id).collect();
        args[0].apply(Prim::Float(prim), &ids, prim.width())
    }

    /// See [`Domain::note_number`].
    pub(crate) fn note_number(self, format: FloatFormat, number: Self) {
        self.domain.note_number(self.id, format, number.id);
    }

    pub(crate) fn as_number(self, format: FloatFormat) -> Self {
        Word { id: self.domain.as_number(self.id, format), ..self }
    }

    pub(crate) fn expect(self, ty: Option<mirtv_ir::Type>) {
        self.domain.expect(ty);
    }

    pub(crate) fn as_offset(self) -> Offset {
        if self.width <= 128 { self.domain.as_offset(self.id) } else { Offset { base: Some(self.id), offset: 0 } }
    }

    /// Fails once this word's domain has run out of time or memory.
    pub(crate) fn check_budget(self) -> Result<()> {
        if self.domain.is_exhausted() { Err(Halt::Exhausted) } else { Ok(()) }
    }

    fn apply(self, prim: Prim, args: &[u32], width: u32) -> Self {
        Word { id: self.domain.apply(prim, args), width, ..self }
    }

    pub(crate) fn binary(self, prim: Prim, other: Self) -> Self {
        assert_eq!(self.width, other.width, "{prim:?} of unequal widths");
        self.apply(prim, &[self.id, other.id], prim.width([self.width].into_iter()))
    }

    pub(crate) fn ashr(self, amount: Self) -> Self {
        self.binary(Prim::AShr, amount)
    }

    pub(crate) fn eq(self, other: Self) -> Self {
        self.binary(Prim::Eq, other)
    }

    pub(crate) fn ne(self, other: Self) -> Self {
        !self.eq(other)
    }

    pub(crate) fn ult(self, other: Self) -> Self {
        self.binary(Prim::Ult, other)
    }

    pub(crate) fn slt(self, other: Self) -> Self {
        self.binary(Prim::Slt, other)
    }

    pub(crate) fn less(self, other: Self, signed: bool) -> Self {
        if signed { self.slt(other) } else { self.ult(other) }
    }

    pub(crate) fn compare(self, pred: Pred, other: Self) -> Self {
        match pred {
            Pred::Eq => self.eq(other),
            Pred::Ne => self.ne(other),
            Pred::Ult | Pred::Slt => self.less(other, pred.is_signed()),
            Pred::Uge | Pred::Sge => !self.less(other, pred.is_signed()),
            Pred::Ugt | Pred::Sgt => other.less(self, pred.is_signed()),
            Pred::Ule | Pred::Sle => !other.less(self, pred.is_signed()),
        }
    }

    fn can_hold(self, value: u64) -> bool {
        self.width >= 64 || value >> self.width == 0
    }

    /// Whether this equals `value`, which need not fit.
    pub(crate) fn is(self, value: u64) -> Self {
        if self.can_hold(value) { self.eq(self.like(value.into())) } else { self.number(1, 0) }
    }

    /// Whether this is unsigned less than `limit`, which need not fit.
    pub(crate) fn below(self, limit: u64) -> Self {
        if self.can_hold(limit) { self.ult(self.like(limit.into())) } else { self.number(1, 1) }
    }

    /// Whether any bit is set.
    pub fn any(self) -> Self {
        if self.width == 1 { self } else { !self.is(0) }
    }

    /// `then` if this one bit is set, else `otherwise`.
    pub(crate) fn select(self, then: Self, otherwise: Self) -> Self {
        assert!(self.width == 1 && then.width == otherwise.width, "a selection of unequal widths");
        self.apply(Prim::Ite, &[self.id, then.id, otherwise.id], then.width)
    }

    pub fn slice(self, low: u32, width: u32) -> Self {
        assert!(width > 0 && low + width <= self.width, "a slice outside its word");
        if width == self.width { self } else { self.apply(Prim::Extract { low, width }, &[self.id], width) }
    }

    pub(crate) fn bit(self, index: u32) -> Self {
        self.slice(index, 1)
    }

    pub(crate) fn sign(self) -> Self {
        self.bit(self.width - 1)
    }

    /// Joins at least one part, the lowest first.
    pub(crate) fn concat(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts: SmallVec<[Self; 8]> = parts.into_iter().collect();
        let ids: SmallVec<[u32; 8]> = parts.iter().map(|part| part.id).collect();
        if let [only] = parts[..] {
            only
        } else {
            parts[0].apply(Prim::Concat, &ids, parts.iter().map(|part| part.width).sum())
        }
    }

    /// This one bit, `width` times.
    pub(crate) fn repeat(self, width: u32) -> Self {
        if width == 1 { self } else { self.apply(Prim::Repeat(width), &[self.id], width) }
    }

    /// Extends or truncates.
    pub(crate) fn resize(self, width: u32, signed: bool) -> Self {
        match width.saturating_sub(self.width) {
            0 => self.slice(0, width),
            extra => Word::concat([self, if signed { self.sign().repeat(extra) } else { self.number(extra, 0) }]),
        }
    }

    /// Extends with zeros, or truncates.
    pub(crate) fn zext(self, width: u32) -> Self {
        self.resize(width, false)
    }

    pub(crate) fn sext(self, width: u32) -> Self {
        self.resize(width, true)
    }
}
