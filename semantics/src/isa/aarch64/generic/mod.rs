//! The generic opcodes and intrinsics that AArch64 adds. The verifier does not know them, so each checks its own types.

mod intrinsics;
pub(super) mod variadic;

use mirtv_ir::FloatPred;

use super::permutations::{trn1, trn2, uzp1, uzp2, zip1, zip2};
use super::symbols;
use crate::float::Fpu;
use crate::generic::{format_of, from_integer, single};
use crate::isa::GenericRow;
use crate::isa::operations::{SIGNED, UNSIGNED};
use crate::machine::Step;
use crate::{OrUnsupported, Prim, Result, Value, Word, unsupported};

pub(super) const ROWS: &[GenericRow] = &[
    ("G_ZIP1", |step| permute(step, 2, zip1)),
    ("G_ZIP2", |step| permute(step, 2, zip2)),
    ("G_UZP1", |step| permute(step, 2, uzp1)),
    ("G_UZP2", |step| permute(step, 2, uzp2)),
    ("G_TRN1", |step| permute(step, 2, trn1)),
    ("G_TRN2", |step| permute(step, 2, trn2)),
    ("G_REV16", |step| reverse_within(step, 16)),
    ("G_REV32", |step| reverse_within(step, 32)),
    ("G_REV64", |step| reverse_within(step, 64)),
    ("G_DUP", duplicate),
    ("G_DUPLANE8", |step| duplicate_lane(step, 8)),
    ("G_DUPLANE16", |step| duplicate_lane(step, 16)),
    ("G_DUPLANE32", |step| duplicate_lane(step, 32)),
    ("G_DUPLANE64", |step| duplicate_lane(step, 64)),
    ("G_EXT", extract),
    ("G_VLSHR", |step| shift_right(step, Prim::LShr)),
    ("G_VASHR", |step| shift_right(step, Prim::AShr)),
    ("G_UADDLP", |step| add_pairs(step, UNSIGNED)),
    ("G_SADDLP", |step| add_pairs(step, SIGNED)),
    ("G_UADDLV", |step| add_across(step, UNSIGNED)),
    ("G_SADDLV", |step| add_across(step, SIGNED)),
    ("G_UMULL", |step| multiply_long(step, UNSIGNED)),
    ("G_SMULL", |step| multiply_long(step, SIGNED)),
    ("G_FCMEQ", |step| compare_floats(step, FloatPred::Oeq)),
    ("G_FCMGE", |step| compare_floats(step, FloatPred::Oge)),
    ("G_FCMGT", |step| compare_floats(step, FloatPred::Ogt)),
    ("G_FCMEQZ", |step| compare_with_zero(step, FloatPred::Oeq)),
    ("G_FCMGEZ", |step| compare_with_zero(step, FloatPred::Oge)),
    ("G_FCMGTZ", |step| compare_with_zero(step, FloatPred::Ogt)),
    ("G_FCMLEZ", |step| compare_with_zero(step, FloatPred::Ole)),
    ("G_FCMLTZ", |step| compare_with_zero(step, FloatPred::Olt)),
    ("G_SITOF", |step| from_integer(step, SIGNED)),
    ("G_UITOF", |step| from_integer(step, UNSIGNED)),
    ("G_FPTRUNC_ODD", narrow_to_odd),
    ("G_BSP", select_bits),
    ("G_AARCH64_PREFETCH", prefetch),
    ("G_VASTART", variadic::start),
    ("G_ADD_LOW", symbols::add_low),
    ("llvm.aarch64.neon.ld2", |step| intrinsics::load_interleaved(step, 2)),
    ("llvm.aarch64.neon.ld3", |step| intrinsics::load_interleaved(step, 3)),
    ("llvm.aarch64.neon.ld4", |step| intrinsics::load_interleaved(step, 4)),
    ("llvm.aarch64.neon.st2", |step| intrinsics::store_interleaved(step, 2)),
    ("llvm.aarch64.neon.st3", |step| intrinsics::store_interleaved(step, 3)),
    ("llvm.aarch64.neon.st4", |step| intrinsics::store_interleaved(step, 4)),
    ("llvm.aarch64.neon.tbl1", |step| intrinsics::look_up(step, 1)),
    ("llvm.aarch64.neon.tbl2", |step| intrinsics::look_up(step, 2)),
    ("llvm.aarch64.neon.tbl3", |step| intrinsics::look_up(step, 3)),
    ("llvm.aarch64.neon.tbl4", |step| intrinsics::look_up(step, 4)),
];

/// A fixed shuffle of `operands` vectors. `from` maps a lane and the number of lanes to a lane of the operands.
fn permute(step: &mut Step, operands: usize, from: impl Fn(usize, usize) -> usize) -> Result<()> {
    single(step, |step| {
        let (ty, mut lanes) = (step.result_type(0)?, Vec::new());
        for index in 0..operands {
            lanes.extend(step.arg(index)?.split(ty.element_bits()));
        }
        let count = ty.lanes() as usize;
        let picked: Option<Vec<Value>> = (0..count).map(|lane| lanes.get(from(lane, count)).copied()).collect();
        Ok(Value::concat(&picked.filter(|_| lanes.len() == operands * count).or_unsupported("these types")?))
    })
}

/// Reverses the lanes within each group of `bits`.
fn reverse_within(step: &mut Step, bits: u32) -> Result<()> {
    let ty = step.result_type(0)?;
    if !ty.is_vector() || !bits.is_multiple_of(ty.element_bits()) {
        return unsupported("these types");
    }
    let group = (bits / ty.element_bits()) as usize;
    permute(step, 1, |lane, _| lane ^ (group - 1))
}

fn duplicate(step: &mut Step) -> Result<()> {
    single(step, |step| {
        let (scalar, ty) = (step.arg(0)?, step.result_type(0)?);
        Ok(Value::concat(&vec![step.any_resize(scalar, ty.element_bits()); ty.lanes() as usize]))
    })
}

fn duplicate_lane(step: &mut Step, bits: u32) -> Result<()> {
    if step.result_bits() != bits {
        return unsupported("these types");
    }
    single(step, |step| {
        let (whole, index) = (step.arg(0)?, step.arg(1)?);
        let lane = window(step, whole, index, bits, bits)?;
        Ok(Value::concat(&vec![lane; step.result_type(0)?.lanes() as usize]))
    })
}

fn extract(step: &mut Step) -> Result<()> {
    single(step, |step| {
        let (both, start) = (Value::concat(&[step.arg(0)?, step.arg(1)?]), step.arg(2)?);
        window(step, both, start, 8, step.result_type(0)?.bits())
    })
}

/// `width` bits of `whole`, from `index` times `stride`.
fn window<'a>(
    step: &mut Step<'_, 'a>,
    whole: Value<'a>,
    index: Value<'a>,
    stride: u32,
    width: u32,
) -> Result<Value<'a>> {
    let room = whole.width().checked_sub(width).or_unsupported("these types")?;
    let index = step.plain(index);
    step.poison_if(!index.below((room / stride + 1).into()));
    Ok((1..=room / stride).fold(whole.slice(0, width), |rest, at| {
        Value::select(index.is(at.into()), whole.slice(at * stride, width), rest)
    }))
}

fn shift_right(step: &mut Step, shift: Prim) -> Result<()> {
    let amount = u32::try_from(step.imm(1)?).ok().filter(|&amount| amount <= step.result_bits());
    let amount = amount.or_unsupported("this amount")?;
    step.compute(|_, [x]| x.binary(shift, x.like(amount.into())))
}

fn widened<'a>(step: &mut Step<'_, 'a>, bits: u32, signed: bool) -> Result<Vec<Word<'a>>> {
    Ok(step.arg_lanes(0)?.into_iter().map(|lane| step.plain(lane).resize(bits, signed)).collect())
}

fn add_pairs(step: &mut Step, signed: bool) -> Result<()> {
    single(step, |step| {
        let lanes = widened(step, step.result_bits(), signed)?;
        if lanes.len() != 2 * step.result_type(0)?.lanes() as usize {
            return unsupported("these types");
        }
        Ok(Word::concat(lanes.chunks(2).map(|pair| pair[0] + pair[1])).into())
    })
}

/// The sum, at twice the width of a lane, is the low end of a register that is otherwise zero.
fn add_across(step: &mut Step, signed: bool) -> Result<()> {
    single(step, |step| {
        let lanes = widened(step, 2 * step.arg_type(0)?.element_bits(), signed)?;
        Ok(lanes[1..].iter().fold(lanes[0], |sum, &lane| sum + lane).zext(step.result_type(0)?.bits()).into())
    })
}

fn multiply_long(step: &mut Step, signed: bool) -> Result<()> {
    let bits = step.result_bits();
    step.compute(|_, [a, b]| a.resize(bits, signed) * b.resize(bits, signed))
}

/// The bits of the second operand where the first has ones, and those of the third elsewhere.
fn select_bits(step: &mut Step) -> Result<()> {
    for index in 0..3 {
        if step.arg_type(index)? != step.result_type(0)? {
            return unsupported("these types");
        }
    }
    step.lanewise(|step, [mask, set, clear]| {
        let mask = Value::from(step.plain(mask));
        Ok([step.unpoisoned(set).and(mask).or(step.unpoisoned(clear).and(mask.not()))])
    })
}

/// A hint, which never faults: its kind, then any address.
fn prefetch(step: &mut Step) -> Result<()> {
    step.imm(0)?;
    step.arg(1).map(drop)
}

fn compare_floats(step: &mut Step, pred: FloatPred) -> Result<()> {
    step.compute_from_floats(|step, [a, b]| Ok(Fpu::GENERIC.compare(step, a, pred, b).repeat(a.format.bits())))
}

fn compare_with_zero(step: &mut Step, pred: FloatPred) -> Result<()> {
    step.compute_from_floats(|step, [x]| Ok(Fpu::GENERIC.compare(step, x, pred, x.like(0)).repeat(x.format.bits())))
}

fn narrow_to_odd(step: &mut Step) -> Result<()> {
    let to = format_of(step.result_type(0)?)?;
    step.compute_float(|step, [x]| Fpu::GENERIC.convert_to_odd(step, x, to))
}
