//! What the instructions of several architectures compute, at any width.

use crate::float::Float;
use crate::machine::Step;
use crate::machine::memory::Pointer;
use crate::{Value, Word};

// For the last argument of `Word::min`, `resize` and their like.
pub(crate) const SIGNED: bool = true;
pub(crate) const UNSIGNED: bool = false;

/// Why an instruction that rounds as the mode says is refused, in a function that may change the mode.
pub(crate) const UNFIXED_ROUNDING: &str = "a direction of rounding that is not fixed";

pub(crate) type Unary = for<'w> fn(Word<'w>) -> Word<'w>;
pub(crate) type Binary = for<'w> fn(Word<'w>, Word<'w>) -> Word<'w>;
pub(crate) type Ternary = for<'w> fn(Word<'w>, Word<'w>, Word<'w>) -> Word<'w>;
/// The last argument says whether the operands are signed.
pub(crate) type WithSign = for<'w> fn(Word<'w>, Word<'w>, bool) -> Word<'w>;
pub(crate) type OnFloats<const N: usize> = for<'w> fn(&mut Step<'_, 'w>, [Float<'w>; N]) -> Float<'w>;

/// Only so many low bits of a shift amount or of a bit's index count.
fn masked(amount: Word) -> Word {
    amount & (amount.width() - 1)
}

pub(crate) fn sll<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    a << masked(b)
}

pub(crate) fn srl<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    a >> masked(b)
}

pub(crate) fn sra<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    a.ashr(masked(b))
}

pub(crate) fn rol<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    sll(a, b) | srl(a, -b)
}

pub(crate) fn ror<'w>(a: Word<'w>, b: Word<'w>) -> Word<'w> {
    srl(a, b) | sll(a, -b)
}

pub(crate) fn clz(a: Word) -> Word {
    a.leading_zeros(a.like(a.width().into()))
}

pub(crate) fn ctz(a: Word) -> Word {
    a.trailing_zeros(a.like(a.width().into()))
}

pub(crate) fn cpop(a: Word) -> Word {
    a.count_ones(a.width())
}

/// How many bits below the sign equal it.
pub(crate) fn cls(a: Word) -> Word {
    clz(a ^ a.sign().repeat(a.width())) - 1
}

pub(crate) fn saturating_add<'w>(a: Word<'w>, b: Word<'w>, signed: bool) -> Word<'w> {
    a.saturating(b, false, signed)
}

pub(crate) fn saturating_sub<'w>(a: Word<'w>, b: Word<'w>, signed: bool) -> Word<'w> {
    a.saturating(b, true, signed)
}

/// By any amount, which is not masked.
pub(crate) fn shift_right<'w>(a: Word<'w>, amount: Word<'w>, signed: bool) -> Word<'w> {
    if signed { a.ashr(amount) } else { a >> amount }
}

/// Reverses the lanes of `bits` within each `group` of bits.
pub(crate) fn reverse_within(a: Word, bits: u32, group: u32) -> Word {
    Word::concat((0..a.width()).step_by(group as usize).map(|low| a.slice(low, group).reverse(bits)))
}

/// The even lanes of `bits`, and the odd ones.
pub(crate) fn pairs(lanes: Value<'_>, bits: u32) -> [Value<'_>; 2] {
    [0, 1].map(|first| Value::concat(&Vec::from_iter(lanes.split(bits).skip(first).step_by(2))))
}

/// Behaviour is undefined unless the address is a multiple of `bytes`.
pub(crate) fn require_alignment<'a>(step: &mut Step<'_, 'a>, pointer: Pointer<'a>, bytes: u32) {
    if bytes > 1 {
        step.ub_if(pointer.raw.zext(bytes.ilog2()).any());
    }
}
