//! Opcodes that make or move bits, and carry undef and poison with them bit by bit.

use mirtv_ir::target::{Field, File};
use mirtv_ir::{Flags, Op, Operand, RegFlags};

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
        Op::UnmergeValues => step.arg(0).and_then(|whole| {
            whole.split(whole.width() / step.inst.defs.len() as u32).try_for_each(|part| step.result(part))
        }),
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
        Op::RegSequence => single(step, reg_sequence),
        Op::InsertSubreg => single(step, |step| {
            let (whole, width) = (step.arg(0)?, step.result_type(0)?.bits());
            if counts_on_zeros(step)? {
                return with_zeros_above(step, 1);
            }
            let whole = step.any_resize(whole, width);
            insert_sub_register(step, whole, 1)
        }),
        Op::SubregToReg => single(step, widen_sub_register),
        _ => return None,
    })
}

pub(crate) fn single<'m, 'a>(
    step: &mut Step<'m, 'a>,
    value: impl FnOnce(&mut Step<'m, 'a>) -> Result<Value<'a>>,
) -> Result<()> {
    let value = value(step)?;
    let value = step.computed(value);
    step.result(value)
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

/// An index operand, which poisons the result if it is out of range. Only the bits that can tell lanes apart are kept.
fn index<'a>(step: &mut Step<'_, 'a>, operand: usize, lanes: usize) -> Result<Word<'a>> {
    let index = step.arg(operand)?;
    let index = step.plain(index);
    step.poison_if(!index.below(lanes as u64));
    Ok(index.zext(lanes.next_power_of_two().ilog2().max(1)))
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
    let (new, index) = (new.slice(0, step.result_bits()), index(step, 2, lanes.len())?);
    Ok(Value::concat(
        &lanes.iter().zip(0..).map(|(&old, at)| Value::select(index.is(at), new, old)).collect::<Vec<_>>(),
    ))
}

fn shuffle<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    let Operand::ShuffleMask(mask) = step.operand(2)? else { return unsupported("this mask") };
    let (lanes, width) = ([step.arg_lanes(0)?, step.arg_lanes(1)?].concat(), step.result_bits());
    Ok(Value::concat(
        &mask
            .iter()
            .map(|lane| lane.map_or_else(|| step.undef(width), |lane| lanes[lane as usize]))
            .collect::<Vec<_>>(),
    ))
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
        result.iter_mut().zip(0..).for_each(|(slot, at)| *slot = Value::select(chosen & next.is(at), lane, *slot));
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
        let (condition, a, b) = (step.truth_of(condition, false)?, step.arg(1)?, step.arg(2)?);
        let bits = step.selected_at_once(a.width());
        Ok(Value::concat(&Vec::from_iter(
            a.split(bits).zip(b.split(bits)).map(|(a, b)| Value::select(condition, a, b)),
        )))
    })
}

fn reg_sequence<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    let whole = step.undef(step.result_type(0)?.bits());
    (0..step.inst.explicit().len()).step_by(2).try_fold(whole, |whole, index| insert_sub_register(step, whole, index))
}

/// `SUBREG_TO_REG` sets no bits. Those above the sub-register are what its definition left there.
fn widen_sub_register<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    // Up to LLVM 22, an immediate comes first. It only claims what those bits are.
    let index = usize::from(step.imm(0).is_ok());
    if has_zeros_above(step, index)? || fault!(AnyDefinitionClears) {
        return with_zeros_above(step, index);
    }
    let whole = step.undef(step.result_type(0)?.bits());
    let uncleared = insert_sub_register(step, whole, index)?;
    let part = step.reg(index)?;
    match if is_lowest_part(step, index)? { step.has_found_bit(part)? } else { None } {
        Some(is_cleared) => Ok(Value::select(is_cleared, with_zeros_above(step, index)?, uncleared)),
        None => Ok(uncleared),
    }
}

fn with_zeros_above<'a>(step: &mut Step<'_, 'a>, index: usize) -> Result<Value<'a>> {
    let Operand::SubRegIndex(name) = step.operand(index + 1)? else {
        return unsupported("a sub-register given by number");
    };
    // The other registers of a tuple stay as they are.
    let (part, width) = (step.arg(index)?, step.result_type(0)?.bits());
    let cleared = width.min(part.width() + step.lost_above(name));
    Ok(step.any_resize(part.moved(|word| word.zext(cleared)), width))
}

/// AArch64 widens a narrow integer in a float register by inserting it into an undef one, as if it had written
/// `SUBREG_TO_REG`. It does so for a load that is to be converted, and for the sum of a vector's lanes.
fn counts_on_zeros(step: &Step) -> Result<bool> {
    let definition = |index| step.definition(step.reg(index).ok()?.vreg()?);
    let is_undefined = step.reg(0)?.flags.contains(RegFlags::UNDEF)
        || definition(0).is_some_and(|inst| inst.op() == Some(Op::MachineImplicitDef));
    let Some(inst) = definition(1).filter(|inst| is_undefined && inst.op().is_none()) else { return Ok(false) };
    let is_load_of_one = inst.memory.iter().any(|it| it.load) && step.result_type(0)?.bits() <= 64;
    let is_reduction = match inst.explicit() {
        [Operand::Reg(vector)] => step.width_of(vector)? > step.width_of(step.reg(1)?)?,
        _ => false,
    };
    let is_float = step.file_of(step.next_def()?) == Some(File::Float);
    Ok(is_float && (is_load_of_one || is_reduction) && has_zeros_above(step, 1)?)
}

fn has_zeros_above(step: &Step, index: usize) -> Result<bool> {
    Ok(is_lowest_part(step, index)? && step.is_cleared_above(step.reg(index)?))
}

/// Whether operand `index` is all of the result's lowest sub-register, which the next operand names.
fn is_lowest_part(step: &Step, index: usize) -> Result<bool> {
    let (part, Operand::SubRegIndex(name)) = (step.reg(index)?, step.operand(index + 1)?) else { return Ok(false) };
    let Field { low, bits } = step.sub_register(name)?;
    let is_lowest = low == 0 && step.width_of(part)? == Some(bits) && bits <= step.result_type(0)?.bits();
    Ok(is_lowest && step.file_of(part) == step.file_of(step.next_def()?))
}

/// Inserts operand `index` at the sub-register that the next operand names.
fn insert_sub_register<'a>(step: &mut Step<'_, 'a>, whole: Value<'a>, index: usize) -> Result<Value<'a>> {
    let Operand::SubRegIndex(name) = step.operand(index + 1)? else {
        return unsupported("a sub-register given by number");
    };
    let part = step.arg(index)?;
    step.write_sub_register(whole, name, part)
}
