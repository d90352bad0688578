//! The generic opcodes that RISC-V adds.

use mirtv_ir::{Flags, Operand, StackObject};

use super::floats::{class_of, rounding_of, to_integer};
use super::operations::{div, divu, remu};
use crate::float::Fpu;
use crate::generic::{single, start_list, vscale};
use crate::isa::GenericRow;
use crate::isa::operations::{Binary, SIGNED, UNSIGNED, rol, ror, sll, sra, srl};
use crate::machine::Step;
use crate::{OrUnsupported, Result, Word};

pub(super) const ROWS: &[GenericRow] = &[
    ("G_SLLW", |step| on_words(step, sll)),
    ("G_SRLW", |step| on_words(step, srl)),
    ("G_SRAW", |step| on_words(step, sra)),
    ("G_ROLW", |step| on_words(step, rol)),
    ("G_RORW", |step| on_words(step, ror)),
    ("G_DIVUW", |step| on_words(step, divu)),
    ("G_REMUW", |step| on_words(step, remu)),
    ("G_DIVW", |step| on_words(step, div)),
    ("G_CLZW", |step| step.compute(|step, [x]| x.zext(32).leading_zeros(x.number(step.result_bits(), 32)))),
    ("G_CTZW", |step| step.compute(|step, [x]| x.zext(32).trailing_zeros(x.number(step.result_bits(), 32)))),
    ("G_FCVT_W_RV64", |step| to_word(step, SIGNED)),
    ("G_FCVT_WU_RV64", |step| to_word(step, UNSIGNED)),
    ("G_FCLASS", classify),
    ("G_READ_VLENB", |step| single(step, |step| Ok(vector_bytes(step).into()))),
    ("G_VASTART", start_variadic),
];

/// The list is one pointer, to the registers that are saved just below the arguments on the stack. If named
/// arguments take every register, it points to the last object, which follows them.
fn start_variadic(step: &mut Step) -> Result<()> {
    let ends_at_zero = |object: &&StackObject| object.offset < 0 && object.offset.unsigned_abs() == object.size;
    let fixed = step.function().stack.iter().filter(|object| object.fixed);
    let saved = fixed.clone().find(ends_at_zero);
    let saves_none = fixed.clone().all(|object| object.offset >= 0);
    let last = fixed.max_by_key(|object| object.offset).filter(|_| saves_none);
    let id = saved.or(last).or_unsupported("a function with no variadic arguments")?.id;
    let address = step.address(&Operand::Stack { id, fixed: true }, step.target().pointer_bits(0))?;
    start_list(step, if step.is_big_endian()? { address.reverse(8) } else { address })
}

/// A vector register has 64 bits, or 8 bytes, for each unit of vscale.
pub(super) fn vector_bytes<'a>(step: &mut Step<'_, 'a>) -> Word<'a> {
    vscale(step) * 8
}

/// These work on the low 32 bits, never trap, and extend the result's sign.
fn on_words(step: &mut Step, operation: Binary) -> Result<()> {
    // The legalizer changes only the opcode, and so leaves flags that no pass reads.
    step.flag(Flags::NUW | Flags::NSW | Flags::EXACT);
    let bits = step.result_bits();
    step.compute(|_, [a, b]| operation(a.zext(32), b.zext(32)).sext(bits))
}

/// `fcvt.w` and `fcvt.wu`, which both extend the result's sign.
fn to_word(step: &mut Step, signed: bool) -> Result<()> {
    let rounding = rounding_of(step.imm(1)?).ok_or_else(|| step.odd_operand(1, "is no fixed rounding"))?;
    let bits = step.result_bits();
    step.compute_from_floats(|step, [x]| Ok(to_integer(step, Fpu::GENERIC, x, rounding, 32, signed).sext(bits)))
}

fn classify(step: &mut Step) -> Result<()> {
    let bits = step.result_bits();
    step.compute_from_floats(|_, [x]| Ok(class_of(x).zext(bits)))
}
