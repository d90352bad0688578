//! The generic opcodes that RISC-V adds.

use super::operations::{self, Binary};
use crate::generic::{single, vscale};
use crate::isa::GenericRow;
use crate::machine::Step;
use crate::{Result, Word};

pub(super) const ROWS: &[GenericRow] = &[
    ("G_SLLW", |step| on_words(step, operations::sll)),
    ("G_SRLW", |step| on_words(step, operations::srl)),
    ("G_SRAW", |step| on_words(step, operations::sra)),
    ("G_ROLW", |step| on_words(step, operations::rol)),
    ("G_RORW", |step| on_words(step, operations::ror)),
    ("G_DIVUW", |step| on_words(step, operations::divu)),
    ("G_REMUW", |step| on_words(step, operations::remu)),
    ("G_DIVW", |step| on_words(step, operations::div)),
    ("G_CLZW", |step| step.compute(|step, [x]| x.zext(32).leading_zeros(x.number(step.result_bits(), 32)))),
    ("G_CTZW", |step| step.compute(|step, [x]| x.zext(32).trailing_zeros(x.number(step.result_bits(), 32)))),
    ("G_READ_VLENB", |step| single(step, |step| Ok(vector_bytes(step).into()))),
];

/// A vector register has 64 bits, or 8 bytes, for each unit of vscale.
pub(super) fn vector_bytes<'a>(step: &mut Step<'_, 'a>) -> Word<'a> {
    vscale(step) * 8
}

/// These work on the low 32 bits, never trap, and extend the result's sign.
fn on_words(step: &mut Step, operation: Binary) -> Result<()> {
    let bits = step.result_bits();
    step.compute(|_, [a, b]| operation(a.zext(32), b.zext(32)).sext(bits))
}
