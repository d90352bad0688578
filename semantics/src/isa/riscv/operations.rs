//! What the integer instructions compute, at any width. The short ones are written in the table.

use crate::isa::operations::{sll, srl};
use crate::{Prim, Word};

pub(super) fn slt<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    a.slt(b).zext(a.width())
}

pub(super) fn sltu<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    a.ult(b).zext(a.width())
}

/// The high half of a signed `a` times an unsigned `b`.
pub(super) fn mulhsu<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    let width = a.width();
    (a.sext(2 * width) * b.zext(2 * width)).slice(width, width)
}

// No division traps. By zero, the quotient is all ones and the remainder is the dividend, and the least value over -1
// wraps. The primitives do the same, but for the signed quotient by zero.

pub(super) fn div<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    b.is(0).select(a.ones(), a.binary(Prim::SDiv, b))
}

pub(super) fn divu<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    a / b
}

pub(super) fn rem<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    a.binary(Prim::SRem, b)
}

pub(super) fn remu<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    a % b
}

/// The low 32 bits, extended with zeros.
pub(super) fn unsigned_word(a: Word) -> Word {
    a.zext(32).zext(a.width())
}

/// Each byte that is not zero becomes all ones.
pub(super) fn orc_b(a: Word) -> Word {
    Word::concat((0..a.width()).step_by(8).map(|low| a.slice(low, 8).any().repeat(8)))
}

pub(super) fn bclr<'w>(a: Word<'w>, index: Word<'w>) -> Word<'w> {
    a & !sll(a.like(1), index)
}

pub(super) fn bset<'w>(a: Word<'w>, index: Word<'w>) -> Word<'w> {
    a | sll(a.like(1), index)
}

pub(super) fn binv<'w>(a: Word<'w>, index: Word<'w>) -> Word<'w> {
    a ^ sll(a.like(1), index)
}

pub(super) fn bext<'w>(a: Word<'w>, index: Word<'w>) -> Word<'w> {
    srl(a, index) & 1
}

/// The low halves of both, that of `a` lowest.
pub(super) fn pack<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    let half = a.width() / 2;
    Word::concat([a.zext(half), b.zext(half)])
}

/// The low half goes to the even bits, and the high half to the odd ones.
pub(super) fn zip(a: Word) -> Word {
    let half = a.width() / 2;
    Word::concat((0..half).flat_map(|index| [a.bit(index), a.bit(half + index)]))
}

pub(super) fn unzip(a: Word) -> Word {
    let (even, odd) = ((0..a.width()).step_by(2), (1..a.width()).step_by(2));
    Word::concat(even.chain(odd).map(|index| a.bit(index)))
}
