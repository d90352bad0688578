//! The questions that the selector's tables ask about an instruction's banks and types.

use mirtv_ir::{Op, Type};

use super::emit::result_bank;
use crate::Builder;
use crate::cpu::{Bank, fills_register};

/// The banks of the results, then of the operands.
fn banks(b: &Builder) -> impl Iterator<Item = Option<Bank>> {
    b.results().chain(b.uses()).map(|x| b.bank_of(x))
}

/// Whether the results and operands are sgprs, and their types the first of `types`.
pub(super) fn is_uniform(b: &Builder, types: &[Type]) -> bool {
    b.types().zip(types).all(|(found, &ty)| found == ty) && all_in(b, Bank::Sgpr)
}

/// The same for vgprs, with a lane mask for each s1.
pub(super) fn is_divergent(b: &Builder, types: &[Type]) -> bool {
    b.types().zip(banks(b)).zip(types).all(|((found, bank), &ty)| found == ty && bank == Some(Bank::of_divergent(ty)))
}

/// Whether each register is in sgprs or vgprs, and some class can hold it.
pub(super) fn holds_bits(b: &Builder) -> bool {
    banks(b).all(|bank| matches!(bank, Some(Bank::Sgpr | Bank::Vgpr)))
        && b.types().all(|ty| ty.bits() < 32 || fills_register(ty))
}

pub(super) fn all_in(b: &Builder, bank: Bank) -> bool {
    banks(b).all(|other| other == Some(bank))
}

pub(super) fn is_one_bank(b: &Builder) -> bool {
    all_in(b, result_bank(b))
}

/// Whether a cast leaves every bit where it is, in a register of the same size.
pub(super) fn keeps_bits(b: &Builder) -> bool {
    match b.op() {
        Op::AnyExt | Op::Trunc => b.types().all(|ty| ty.is_scalar() && ty.bits() <= 32),
        _ => b.ty().bits() == b.source_type().bits(),
    }
}

pub(super) fn is_address_sum(b: &Builder) -> bool {
    holds_bits(b) && is_one_bank(b) && matches!(b.width(), 32 | 64) && b.types().all(|ty| ty.bits() == b.width())
}
