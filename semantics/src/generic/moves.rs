//! Opcodes that make or move bits, and carry undef and poison with them bit by bit.

use mirtv_ir::{Flags, Op, Operand};

use super::lanewise::{bits_to_count, single};
use crate::machine::Step;
use crate::value::either;
use crate::{Bits, Result, Value, Word, unsupported};

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    Some(match op {
        Op::Copy | Op::ConstantFoldBarrier => step.copy(0),
        Op::ImplicitDef | Op::MachineImplicitDef => {
            single(step, |step| Ok(step.undef_in(step.next_def()?, step.result_type(0)?.bits())))
        }
        Op::Constant => single(step, |step| Ok(constant(step)?.into())),
        Op::Freeze => single(step, freeze),
        Op::Trunc => trunc(step),
        Op::Bitcast => single(step, bitcast),
        Op::MergeValues | Op::BuildVector | Op::ConcatVectors | Op::BuildVectorTrunc => single(step, merge),
        Op::UnmergeValues => unmerge(step),
        Op::Extract | Op::ExtractSubvector => {
            single(step, |step| Ok(step.arg(0)?.slice(offset(step, 1)?, step.result_type(0)?.bits())))
        }
        Op::Insert | Op::InsertSubvector => {
            single(step, |step| Ok(step.arg(0)?.insert(offset(step, 2)?, step.arg(1)?)))
        }
        Op::ExtractVectorElt => single(step, extract_element),
        Op::InsertVectorElt => single(step, insert_element),
        Op::ShuffleVector => single(step, shuffle),
        Op::SplatVector => single(step, |step| {
            let lane = step.arg(0)?.slice(0, step.result_bits());
            Ok(Value::concat(&vec![lane; step.result_type(0)?.lanes() as usize]))
        }),
        Op::StepVector => single(step, |step| {
            let stride = constant(step)?;
            Ok(Word::concat((0..step.result_type(0)?.lanes()).map(|lane| stride * lane)).into())
        }),
        Op::VScale => single(step, |step| Ok((vscale(step) * constant(step)?).into())),
        Op::VectorCompress => single(step, compress),
        Op::Select => select(step),
        _ => return None,
    })
}

fn constant<'a>(step: &Step<'_, 'a>) -> Result<Word<'a>> {
    let Operand::Const { value, .. } = step.operand(0)? else { return unsupported("this constant") };
    Ok(step.constant(Bits::from_integer(step.result_bits(), value)))
}

/// An input from 1 to 1,024, which covers SVE and RISC-V.
pub(crate) fn vscale<'a>(step: &Step<'_, 'a>) -> Word<'a> {
    let stated = step.number(1, 0).input("vscale", 10);
    stated.is(0).select(stated.number(11, 1024), stated.zext(11)).zext(step.result_bits())
}

/// In bits, for an immediate that counts bits or lanes.
fn offset(step: &Step, index: usize) -> Result<u32> {
    let counts_lanes = matches!(step.inst.op(), Some(Op::ExtractSubvector | Op::InsertSubvector));
    Ok(step.imm(index)? as u32 * if counts_lanes { step.result_bits() } else { 1 })
}

fn freeze<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    let value = step.arg(0)?;
    step.taint.picked = false;
    Ok(step.fill(value.bits, either(value.undef, value.poison)).into())
}

fn trunc(step: &mut Step) -> Result<()> {
    step.lanewise(|step, [mut x]| {
        let width = step.result_bits();
        if step.flag(Flags::NUW | Flags::NSW) {
            let word = step.plain(x);
            step.promise(Flags::NUW, || !word.fits(width, false));
            step.promise(Flags::NSW, || !word.fits(width, true));
            x = word.into();
        }
        Ok([x.slice(0, width)])
    })
}

/// As a store and a load, so the order of lanes follows the order of bytes.
fn bitcast<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    let (mut value, from, to) = (step.arg(0)?, step.arg_type(0)?.element_bits(), step.result_bits());
    if from != to && step.is_big_endian()? {
        value = value.moved(|word| word.reverse(from).reverse(to));
    }
    let spread = |poison: Word<'a>| {
        Word::concat((0..poison.width() / to).map(|lane| poison.slice(lane * to, to).any().repeat(to)))
    };
    Ok(Value { poison: value.poison.map(spread), ..value })
}

fn merge<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    let count = step.inst.explicit().len();
    let width = step.result_type(0)?.bits() / count as u32;
    let parts: Vec<Value> = (0..count).map(|index| Ok(step.arg(index)?.slice(0, width))).collect::<Result<_>>()?;
    Ok(Value::concat(&parts))
}

fn unmerge(step: &mut Step) -> Result<()> {
    let whole = step.arg(0)?;
    let width = whole.width() / step.inst.defs.len() as u32;
    whole.split(width).try_for_each(|part| step.result(part))
}

/// An index operand, which poisons the result if it is out of range. Only the bits that can tell lanes apart are kept.
fn index<'a>(step: &mut Step<'_, 'a>, operand: usize, lanes: usize) -> Result<Word<'a>> {
    let index = step.arg(operand)?;
    let index = step.plain(index);
    step.poison_if(!index.below(lanes as u64));
    Ok(index.zext(bits_to_count(lanes as u32)))
}

fn extract_element<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    let lanes = step.arg_lanes(0)?;
    if lanes[0].width() != step.result_bits() {
        return unsupported("a result that is not of the lane's type");
    }
    let index = index(step, 1, lanes.len())?;
    Ok(lanes.iter().zip(0..).skip(1).fold(lanes[0], |rest, (&lane, at)| Value::select(index.is(at), lane, rest)))
}

fn insert_element<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    let (lanes, new) = (step.arg_lanes(0)?, step.arg(1)?);
    if new.width() < step.result_bits() {
        return unsupported("a value narrower than a lane");
    }
    // AArch64's bank selection widens the value and leaves the truncation to this instruction.
    let new = new.slice(0, step.result_bits());
    let index = index(step, 2, lanes.len())?;
    let lanes = lanes.iter().zip(0..).map(|(&old, at)| Value::select(index.is(at), new, old));
    Ok(Value::concat(&Vec::from_iter(lanes)))
}

fn shuffle<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    let Operand::ShuffleMask(mask) = step.operand(2)? else { return unsupported("this mask") };
    let lanes = [step.arg_lanes(0)?, step.arg_lanes(1)?].concat();
    let width = step.result_bits();
    let chosen = mask.iter().map(|lane| match *lane {
        Some(lane) => lanes[lane as usize],
        None => step.undef(width),
    });
    Ok(Value::concat(&Vec::from_iter(chosen)))
}

/// The chosen lanes move to the front; the rest come from the third operand.
fn compress<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    let (lanes, mask, mut result) = (step.arg_lanes(0)?, step.arg_lanes(1)?, step.arg_lanes(2)?);
    if lanes.len() > 256 {
        return unsupported("more than 256 lanes");
    }
    let mut next = step.number(16, 0);
    for (lane, chosen) in lanes.into_iter().zip(mask) {
        let chosen = step.truth_of(chosen, true)?;
        for (slot, at) in result.iter_mut().zip(0..) {
            *slot = Value::select(chosen & next.is(at), lane, *slot);
        }
        next = next + chosen.zext(16);
    }
    Ok(Value::concat(&result))
}

fn select(step: &mut Step) -> Result<()> {
    if step.arg_type(0)?.is_vector() {
        return step.lanewise(|step, [condition, a, b]| Ok([Value::select(step.truth_of(condition, true)?, a, b)]));
    }
    single(step, |step| {
        let condition = step.arg(0)?;
        let condition = step.truth_of(condition, false)?;
        let (a, b) = (step.arg(1)?, step.arg(2)?);
        let bits = step.selected_at_once(a.width());
        let parts = a.split(bits).zip(b.split(bits)).map(|(a, b)| Value::select(condition, a, b));
        Ok(Value::concat(&Vec::from_iter(parts)))
    })
}
