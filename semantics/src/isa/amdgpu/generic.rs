//! The generic opcodes and the intrinsics that AMDGPU adds for integers.

use super::arithmetic::{align, field, first_unlike_sign, multiply_add, permute, product_24};
use crate::generic::{single, with_overflow};
use crate::isa::GenericRow;
use crate::isa::operations::{SIGNED, UNSIGNED};
use crate::machine::Step;
use crate::{Result, Value, Word, unsupported};

pub(super) const ROWS: &[GenericRow] = &[
    ("G_AMDGPU_FFBH_U32", |step| step.compute(|step, [x]| x.leading_zeros(x.number(step.result_bits(), 0).ones()))),
    ("G_AMDGPU_FFBL_B32", |step| step.compute(|step, [x]| x.trailing_zeros(x.number(step.result_bits(), 0).ones()))),
    ("G_AMDGPU_SMED3", |step| step.compute(|_, [a, b, c]| a.median(b, c, SIGNED))),
    ("G_AMDGPU_UMED3", |step| step.compute(|_, [a, b, c]| a.median(b, c, UNSIGNED))),
    ("G_AMDGPU_CVT_PK_I16_I32", |step| pack_saturated(step, 0, SIGNED)),
    ("G_AMDGPU_MAD_U64_U32", |step| multiply_and_add(step, UNSIGNED)),
    ("G_AMDGPU_MAD_I64_I32", |step| multiply_and_add(step, SIGNED)),
    ("G_AMDGPU_S_MUL_U64_U32", |step| multiply_extended(step, UNSIGNED)),
    ("G_AMDGPU_S_MUL_I64_I32", |step| multiply_extended(step, SIGNED)),
    ("G_AMDGPU_READANYLANE", |step| step.copy(0)),
    // Selected to a copy to `$scc`, which tests the whole register.
    ("G_AMDGPU_COPY_VCC_SCC", |step| step.compute(|_, [x]| if fault!(ConditionIsLowBit) { x.bit(0) } else { x.any() })),
    ("G_AMDGPU_COPY_SCC_VCC", |step| step.compute(|step, [x]| x.bit(0).zext(step.result_bits()))),
    ("G_AMDGPU_WAVE_ADDRESS", wave_address),
    ("SI_PC_ADD_REL_OFFSET", super::symbols::relative_address),
    ("llvm.amdgcn.cvt.pk.i16", |step| pack_saturated(step, 1, SIGNED)),
    ("llvm.amdgcn.cvt.pk.u16", |step| pack_saturated(step, 1, UNSIGNED)),
    ("llvm.amdgcn.mul.u24", |step| multiply_24(step, UNSIGNED)),
    ("llvm.amdgcn.mul.i24", |step| multiply_24(step, SIGNED)),
    ("llvm.amdgcn.mulhi.u24", |step| of_words(step, |[a, b]| product_24(a, b, 64, UNSIGNED).slice(32, 32))),
    ("llvm.amdgcn.mulhi.i24", |step| of_words(step, |[a, b]| product_24(a, b, 64, SIGNED).slice(32, 32))),
    ("llvm.amdgcn.alignbyte", |step| of_words(step, |[a, b, bytes]| align(a, b, bytes.zext(2).zext(64) << 3))),
    ("llvm.amdgcn.perm", |step| of_words(step, |[a, b, selectors]| permute(a, b, selectors))),
    ("llvm.amdgcn.sffbh", |step| of_words(step, |[x]| first_unlike_sign(x))),
    ("llvm.amdgcn.ubfe", |step| bit_field(step, UNSIGNED)),
    ("llvm.amdgcn.sbfe", |step| bit_field(step, SIGNED)),
];

/// For operands and a result of 32 bits.
fn of_words<'a, const N: usize>(step: &mut Step<'_, 'a>, operation: impl Fn([Word<'a>; N]) -> Word<'a>) -> Result<()> {
    step.lanewise(|step, values: [Value; N]| {
        if values.iter().any(|value| value.width() != 32) {
            return unsupported("these types");
        }
        Ok([operation(values.map(|value| step.plain(value))).into()])
    })
}

/// The result has 32 bits, or 64.
fn multiply_24(step: &mut Step, signed: bool) -> Result<()> {
    step.compute(|step, [a, b]| product_24(a, b, step.result_bits(), signed))
}

/// The vector ALU reads five bits of the size and the scalar one seven, and LLVM selects either.
fn bit_field(step: &mut Step, signed: bool) -> Result<()> {
    step.lanewise(|step, values: [Value; 3]| {
        let [x, low, size] = values.map(|value| step.plain(value));
        if !matches!(x.width(), 32 | 64) {
            return unsupported("these types");
        }
        let (width, end) = (u64::from(x.width()), low.zext(65) + size.zext(65));
        let is_inside = low.below(width) & size.below(width) & end.below(width + 1);
        step.doubt_if("a bit field that does not lie inside its operand, or is all of it", !is_inside);
        Ok([field(x, low, size.zext(width.ilog2()), signed).into()])
    })
}

/// The two operands begin at `first`.
fn pack_saturated(step: &mut Step, first: usize, signed: bool) -> Result<()> {
    single(step, |step| {
        let halves = [step.arg(first)?, step.arg(first + 1)?];
        if halves.iter().any(|half| half.width() != 32) {
            return unsupported("these types");
        }
        Ok(Word::concat(halves.map(|half| step.plain(half).saturate(16, signed))).into())
    })
}

fn multiply_and_add(step: &mut Step, signed: bool) -> Result<()> {
    with_overflow(step, |step, values| {
        let [a, b, c] = values.map(|value| step.plain(value));
        if (a.width(), c.width()) != (32, 64) {
            return unsupported("these types");
        }
        Ok(multiply_add(a, b, c, signed))
    })
}

/// These promise that both operands are extended from 32 bits.
fn multiply_extended(step: &mut Step, signed: bool) -> Result<()> {
    step.compute(|step, [a, b]| {
        step.poison_if(!(a.fits(32, signed) & b.fits(32, signed)));
        a * b
    })
}

fn wave_address(step: &mut Step) -> Result<()> {
    single(step, |step| {
        let offset = step.arg(0)?;
        Ok((step.plain(offset) >> step.isa().lanes().ilog2()).into())
    })
}
