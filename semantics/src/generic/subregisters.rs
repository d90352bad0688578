//! Opcodes that put a register together from sub-registers, and what they leave in its other bits.

use mirtv_ir::target::{Field, File};
use mirtv_ir::{Op, Operand, RegFlags};

use super::lanewise::single;
use crate::machine::Step;
use crate::{Result, Value, unsupported};

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    Some(match op {
        Op::RegSequence => single(step, reg_sequence),
        Op::InsertSubreg => single(step, insert_subreg),
        Op::SubregToReg => single(step, widen_sub_register),
        _ => return None,
    })
}

fn insert_subreg<'a>(step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
    let (whole, width) = (step.arg(0)?, step.result_type(0)?.bits());
    if counts_on_zeros(step)? {
        return with_zeros_above(step, 1);
    }
    let whole = step.any_resize(whole, width);
    insert_sub_register(step, whole, 1)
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
    if !is_lowest_part(step, index)? {
        return Ok(uncleared);
    }
    match step.has_found_bit(part)? {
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
