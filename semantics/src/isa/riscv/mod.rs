//! The generic opcodes that RISC-V adds.

use mirtv_ir::Inst;

use super::{GenericRow, Isa, Row, find_generic};
use crate::generic::{single, vscale};
use crate::machine::Step;
use crate::{Halt, Prim, Result, Word};

pub(super) struct RiscV;

impl Isa for RiscV {
    fn decode(&self, inst: &Inst) -> Result<Row> {
        find_generic(ROWS, inst).map(Row).ok_or(Halt::UnknownOpcode)
    }

    fn execute(&self, row: Row, step: &mut Step) -> Result<()> {
        ROWS[row.0].1(step)
    }
}

const ROWS: &[GenericRow] = &[
    ("G_SLLW", |step| on_words(step, |a, b| a << (b & 31))),
    ("G_SRLW", |step| on_words(step, |a, b| a >> (b & 31))),
    ("G_SRAW", |step| on_words(step, |a, b| a.ashr(b & 31))),
    ("G_ROLW", |step| on_words(step, |a, b| a << (b & 31) | a >> (-b & 31))),
    ("G_RORW", |step| on_words(step, |a, b| a >> (b & 31) | a << (-b & 31))),
    ("G_DIVUW", |step| on_words(step, |a, b| a / b)),
    ("G_REMUW", |step| on_words(step, |a, b| a % b)),
    ("G_DIVW", |step| on_words(step, |a, b| b.is(0).select(a.ones(), a.binary(Prim::SDiv, b)))),
    ("G_CLZW", |step| step.compute(|step, [x]| x.zext(32).leading_zeros(x.number(step.result_bits(), 32)))),
    ("G_CTZW", |step| step.compute(|step, [x]| x.zext(32).trailing_zeros(x.number(step.result_bits(), 32)))),
    // A vector register has 64 bits, or 8 bytes, for each unit of vscale.
    ("G_READ_VLENB", |step| single(step, |step| Ok((vscale(step) * 8).into()))),
];

/// These work on the low 32 bits, never trap, and extend the result's sign.
fn on_words(step: &mut Step, operation: for<'w> fn(Word<'w>, Word<'w>) -> Word<'w>) -> Result<()> {
    let bits = step.result_bits();
    step.compute(|_, [a, b]| operation(a.zext(32), b.zext(32)).sext(bits))
}
