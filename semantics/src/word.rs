//! Arithmetic on the values of a [`Domain`], with operators.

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

    pub(crate) fn min(self, other: Self, signed: bool) -> Self {
        self.less(other, signed).select(self, other)
    }

    pub(crate) fn max(self, other: Self, signed: bool) -> Self {
        other.less(self, signed).select(self, other)
    }

    pub(crate) fn median(self, b: Self, c: Self, signed: bool) -> Self {
        self.min(b, signed).max(self.max(b, signed).min(c, signed), signed)
    }

    pub(crate) fn abs(self) -> Self {
        self.sign().select(-self, self)
    }

    pub(crate) fn distance(self, other: Self, signed: bool) -> Self {
        self.less(other, signed).select(other - self, self - other)
    }

    /// The whole product, of twice the width. Its low half is the very term that the plain product is.
    pub(crate) fn wide_mul(self, other: Self, signed: bool) -> Self {
        Word::concat([self * other, self.mul_high(other, signed)])
    }

    pub(crate) fn mul_high(self, other: Self, signed: bool) -> Self {
        let [a, b] = [self, other].map(|factor| factor.resize(2 * self.width, signed));
        (a * b).slice(self.width, self.width)
    }

    /// Whether narrowing to `width` keeps the value.
    pub(crate) fn fits(self, width: u32, signed: bool) -> Self {
        self.zext(width).resize(self.width, signed).eq(self)
    }

    /// Narrows to `width`, clamping to its range.
    pub(crate) fn saturate(self, width: u32, signed: bool) -> Self {
        let narrow = self.zext(width);
        self.fits(width, signed).select(narrow, narrow.extreme(self.sign(), signed))
    }

    /// The largest value of this width; if signed and `negative`, the smallest.
    pub(crate) fn extreme(self, negative: Self, signed: bool) -> Self {
        if signed { negative.select(self.signed_min(), !self.signed_min()) } else { self.ones() }
    }

    /// `self + other + carry` or `self - other - carry`, and whether it leaves the range.
    pub(crate) fn add_or_sub(self, other: Self, carry: Option<Self>, subtract: bool, signed: bool) -> (Self, Self) {
        let combine = |a: Self, b: Self| if subtract { a - b } else { a + b };
        let at = |width| {
            let plain = combine(self.zext(width), other.zext(width));
            carry.map_or(plain, |carry| combine(plain, carry.zext(width)))
        };
        let result = at(self.width);
        let overflow = match (signed, carry, subtract) {
            (true, _, true) => (self.sign() ^ other.sign()) & (self.sign() ^ result.sign()),
            (true, _, false) => !(self.sign() ^ other.sign()) & (self.sign() ^ result.sign()),
            (false, None, true) => self.ult(other),
            (false, None, false) => (!other).ult(self),
            (false, Some(_), _) => at(self.width + 1).sign(),
        };
        (result, overflow)
    }

    pub(crate) fn saturating(self, other: Self, subtract: bool, signed: bool) -> Self {
        let (result, overflow) = self.add_or_sub(other, None, subtract, signed);
        overflow.select(if subtract && !signed { self.like(0) } else { self.extreme(self.sign(), signed) }, result)
    }

    /// The number of set bits, in `width` bits.
    pub(crate) fn count_ones(self, width: u32) -> Self {
        if self.width == 1 {
            return self.zext(width);
        }
        // Halves meet at a power of two, where lowerings split too.
        let (low, exact) = (self.width.next_power_of_two() / 2, self.width.ilog2() + 1);
        (self.slice(0, low).count_ones(exact) + self.slice(low, self.width - low).count_ones(exact)).zext(width)
    }

    /// The number of zeros above the highest set bit, or `if_zero`.
    pub(crate) fn leading_zeros(self, if_zero: Self) -> Self {
        (0..self.width).fold(if_zero, |rest, at| self.bit(at).select(rest.like((self.width - 1 - at).into()), rest))
    }

    pub(crate) fn trailing_zeros(self, if_zero: Self) -> Self {
        (0..self.width).rev().fold(if_zero, |rest, at| self.bit(at).select(rest.like(at.into()), rest))
    }

    /// Reverses the order of the groups of `group` bits.
    pub(crate) fn reverse(self, group: u32) -> Self {
        Word::concat((0..self.width / group).rev().map(|index| self.slice(index * group, group)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Concrete, Inputs};

    #[test]
    fn overflow_agrees_with_integers_on_every_four_bit_case() {
        let inputs = Inputs::default();
        let domain = Concrete::new(&inputs, &|_, width| Bits::new(width, 0));
        let word = |width, value: i32| Word::constant(&domain, Bits::new(width, value as u128));
        for case in 0..16 * 16 * 3 * 4 {
            let (subtract, signed, carry) = (case & 256 != 0, case & 512 != 0, case >> 10);
            let range = if signed { -8..8 } else { 0..16 };
            let (a, b) = (range.start + (case & 15), range.start + (case >> 4 & 15));
            let exact = if subtract { a - b - (carry & 1) } else { a + b + (carry & 1) };
            let (sum, overflow) =
                word(4, a).add_or_sub(word(4, b), (carry < 2).then(|| word(1, carry)), subtract, signed);
            assert_eq!(sum.known(), word(4, exact).known());
            assert_eq!(overflow.is_known_ones(), !range.contains(&exact), "case {case}");
        }
    }
}
