//! The arithmetic of AMDGPU's ALUs, apart from how operands are encoded.

use std::ops::Not;

use crate::Word;

/// The hardware reads only as many bits of an amount as the width needs.
fn masked<'a>(amount: Word<'a>, width: u32) -> Word<'a> {
    amount.zext(width.ilog2()).zext(width)
}

pub(super) fn shl<'a>(x: Word<'a>, amount: Word<'a>) -> Word<'a> {
    x << masked(amount, x.width())
}

pub(super) fn lshr<'a>(x: Word<'a>, amount: Word<'a>) -> Word<'a> {
    x >> masked(amount, x.width())
}

pub(super) fn ashr<'a>(x: Word<'a>, amount: Word<'a>) -> Word<'a> {
    x.ashr(masked(amount, x.width()))
}

/// A field that runs past the top ends there. One of no bits is 0.
pub(super) fn field<'a>(x: Word<'a>, low: Word<'a>, size: Word<'a>, signed: bool) -> Word<'a> {
    let (size, width) = (size.zext(x.width()), x.like(x.width().into()));
    let spare = size.ult(width).select(width - size, x.like(0));
    let at_bottom = if signed { ashr(x, low) } else { lshr(x, low) };
    let at_top = at_bottom << spare;
    if signed { at_top.ashr(spare) } else { at_top >> spare }
}

pub(super) fn bit_mask<'a>(width: u32, size: Word<'a>, low: Word<'a>) -> Word<'a> {
    shl(!shl(size.number(width, u128::MAX), size), low)
}

pub(super) fn first_from_top(x: Word<'_>) -> Word<'_> {
    x.leading_zeros(x.number(32, u128::MAX))
}

pub(super) fn first_from_bottom(x: Word<'_>) -> Word<'_> {
    x.trailing_zeros(x.number(32, u128::MAX))
}

/// The highest bit that differs from the sign.
pub(super) fn first_unlike_sign(x: Word<'_>) -> Word<'_> {
    first_from_top(x ^ x.sign().repeat(x.width()))
}

/// The product of the low 24 bits of each.
pub(super) fn product_24<'a>(a: Word<'a>, b: Word<'a>, width: u32, signed: bool) -> Word<'a> {
    a.zext(24).resize(width, signed) * b.zext(24).resize(width, signed)
}

/// 32 bits from the middle of a pair. `shift` has 64 bits.
pub(super) fn align<'a>(high: Word<'a>, low: Word<'a>, shift: Word<'a>) -> Word<'a> {
    (Word::concat([low, high]) >> shift).zext(32)
}

/// Each byte of `selectors` chooses a byte of the result.
pub(super) fn permute<'a>(high: Word<'a>, low: Word<'a>, selectors: Word<'a>) -> Word<'a> {
    let data = Word::concat([low, high]);
    Word::concat((0..4).map(|byte| choose_byte(data, selectors.slice(8 * byte, 8))))
}

/// A byte of `data` (0 to 7), the sign of one of its halves (8 to 11), zeros (12) or ones.
fn choose_byte<'a>(data: Word<'a>, selector: Word<'a>) -> Word<'a> {
    let choice = |index: u32| match index {
        ..8 => data.slice(8 * index, 8),
        8..12 => data.bit(16 * (index - 8) + 15).repeat(8),
        _ => selector.like(0),
    };
    (0..=12).fold(selector.ones(), |rest, index| selector.is(index.into()).select(choice(index), rest))
}

/// `a * b + c` in 64 bits, and bit 64 of the exact result.
pub(super) fn multiply_add<'a>(a: Word<'a>, b: Word<'a>, c: Word<'a>, signed: bool) -> (Word<'a>, Word<'a>) {
    let product = a.wide_mul(b, signed);
    (product + c, (product.resize(65, signed) + c.resize(65, signed)).sign())
}

/// Any function of three bits. The first source is the highest bit of the index into the table.
pub(super) fn truth_table(table: u8, [a, b, c]: [Word<'_>; 3]) -> Word<'_> {
    let matches = |row: u8| {
        let literal = |word, bit: u8| if row & bit == 0 { Word::not(word) } else { word };
        literal(a, 4) & literal(b, 2) & literal(c, 1)
    };
    (0..8).filter(|row| table >> row & 1 == 1).fold(a.like(0), |any, row| any | matches(row))
}
