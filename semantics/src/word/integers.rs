//! The operations on integers that several meanings share, as formulas on the primitive ones.

use super::Word;

impl Word<'_> {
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

    /// The magnitude of the difference.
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

    /// The sum, and its carry.
    pub(crate) fn overflowing_add(self, other: Self) -> (Self, Self) {
        self.add_or_sub(other, None, false, false)
    }

    /// The sum or the difference, clamped to the range.
    pub(crate) fn saturating(self, other: Self, subtract: bool, signed: bool) -> Self {
        let (result, overflow) = self.add_or_sub(other, None, subtract, signed);
        let limit = if subtract && !signed { self.like(0) } else { self.extreme(self.sign(), signed) };
        overflow.select(limit, result)
    }

    /// The number of set bits, in `width` bits.
    pub(crate) fn count_ones(self, width: u32) -> Self {
        if self.width == 1 {
            return self.zext(width);
        }
        // Halves meet at a power of two, where lowerings split too.
        let low = self.width.next_power_of_two() / 2;
        let count_bits = self.width.ilog2() + 1;
        let in_low = self.slice(0, low).count_ones(count_bits);
        let in_high = self.slice(low, self.width - low).count_ones(count_bits);
        (in_low + in_high).zext(width)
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
    use crate::{Bits, Concrete, Inputs};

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
