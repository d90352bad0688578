//! The questions that the legalizer's table asks about an instruction's types.

use mirtv_ir::{Op, Type};

use crate::Builder;
use crate::cpu::{S1, S16, S32, S64, fills_register};

/// Whether the results and then the operands have just these types.
pub(super) fn types_are(b: &Builder, types: &[Type]) -> bool {
    b.types().eq(types.iter().copied())
}

pub(super) fn all_are(b: &Builder, ty: Type) -> bool {
    b.types().all(|other| other == ty)
}

pub(super) fn gives_vector(b: &Builder) -> bool {
    b.ty().is_vector()
}

/// Whether the result is not a whole number of words.
pub(super) fn has_partial_word(b: &Builder) -> bool {
    !b.width().is_multiple_of(32)
}

pub(super) fn has_non_scalar(b: &Builder) -> bool {
    b.types().any(|ty| !ty.is_scalar())
}

/// Whether there is a pointer, and no vector to scalarize first.
pub(super) fn has_pointer(b: &Builder) -> bool {
    b.types().any(Type::is_pointer) && !b.types().any(Type::is_vector)
}

pub(super) fn has_no_pointers(b: &Builder) -> bool {
    b.types().all(|ty| ty.address_space().is_none())
}

pub(super) fn keeps_element(b: &Builder) -> bool {
    b.ty().element() == b.source_type().element()
}

/// Whether all types are one vector of s16.
pub(super) fn is_packable(b: &Builder) -> bool {
    b.ty().is_vector() && b.ty().element() == S16 && all_are(b, b.ty())
}

pub(super) fn is_word_vector(ty: Type) -> bool {
    ty.is_vector() && ty.element() == S32 && fills_register(ty)
}

/// Whether a merge makes a scalar of words.
pub(super) fn joins_words(b: &Builder) -> bool {
    b.ty().is_scalar() && b.ty() != S32 && b.source_type() == S32
}

/// Whether an unmerge makes words of a scalar.
pub(super) fn splits_to_words(b: &Builder) -> bool {
    b.source_type().is_scalar() && b.source_type() != S32 && b.ty() == S32
}

/// Whether the register at this place among the results and operands of `op` is a condition or a carry.
pub(super) fn is_boolean(op: Op, place: usize) -> bool {
    match op {
        Op::ICmp | Op::FCmp | Op::BrCond => place == 0,
        Op::Select => place == 1,
        // The carry out, and the carry in.
        Op::UAddO | Op::USubO | Op::UAddE | Op::USubE => place == 1 || place == 4,
        _ => false,
    }
}

pub(super) fn has_wide_boolean(b: &Builder) -> bool {
    b.types().enumerate().any(|(place, ty)| is_boolean(b.op(), place) && ty != S1)
}

/// Whether the last operand, such as an index or an offset, is a scalar.
pub(super) fn ends_in_scalar(b: &Builder) -> bool {
    b.types().last().is_some_and(Type::is_scalar)
}

/// Whether the types are those of `G_AMDGPU_MAD_U64_U32`, with a carry of any type.
pub(super) fn is_mad(b: &Builder) -> bool {
    matches!(Vec::from_iter(b.types())[..], [S64, _, S32, S32, S64])
}

/// Whether it makes 32 bits of words.
pub(super) fn is_pack(b: &Builder) -> bool {
    b.ty().bits() == 32 && b.types().skip(1).all(|ty| ty == S32)
}
