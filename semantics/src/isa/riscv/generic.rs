//! The generic opcodes that RISC-V adds.

use mirtv_ir::{Flags, Operand, StackObject};

use super::operations::{self, Binary};
use crate::float::{Fpu, Rounding};
use crate::generic::{single, start_list, vscale};
use crate::isa::GenericRow;
use crate::machine::Step;
use crate::{OrUnsupported, Result, Word};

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
    ("G_FCVT_W_RV64", |step| to_word(step, true)),
    ("G_FCVT_WU_RV64", |step| to_word(step, false)),
    ("G_FCLASS", classify),
    ("G_READ_VLENB", |step| single(step, |step| Ok(vector_bytes(step).into()))),
    ("G_VASTART", start_variadic),
];

/// The list is one pointer, to the registers that are saved just below the arguments on the stack. If named
/// arguments take every register, it points to the last object, which follows them.
fn start_variadic(step: &mut Step) -> Result<()> {
    let ends_at_zero = |object: &&StackObject| object.offset < 0 && object.offset.unsigned_abs() == object.size;
    let fixed = step.function().stack.iter().filter(|object| object.fixed);
    let last = fixed.clone().max_by_key(|object| object.offset).filter(|_| fixed.clone().all(|it| it.offset >= 0));
    let id = fixed.clone().find(ends_at_zero).or(last).or_unsupported("a function with no variadic arguments")?.id;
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

/// `fcvt.w` and `fcvt.wu`. They saturate, give the largest number for a NaN, and both extend the result's sign.
fn to_word(step: &mut Step, signed: bool) -> Result<()> {
    use Rounding::*;
    let field = usize::try_from(step.imm(1)?).ok();
    let rounding = field.and_then(|field| [NearestEven, TowardZero, Down, Up, NearestAway].get(field).copied());
    let (rounding, bits) = (rounding.ok_or_else(|| step.odd_operand(1, "is no fixed rounding"))?, step.result_bits());
    step.compute_from_floats(|step, [x]| {
        let integral = if rounding == TowardZero { x } else { Fpu::GENERIC.round_to_integral(step, x, rounding) };
        let word = integral.to_integer(32, signed);
        Ok(x.is_nan().select(word.extreme(word.number(1, 0), signed), word).sext(bits))
    })
}

/// `fclass` has the bits of `llvm.is.fpclass`, but for the two NaNs, which come last.
fn classify(step: &mut Step) -> Result<()> {
    let bits = step.result_bits();
    step.compute_from_floats(|_, [x]| {
        let mut class = x.class();
        class.rotate_left(2);
        Ok(Word::concat(class).zext(bits))
    })
}
