//! Pointer arithmetic, casts, and the addresses of objects.

use mirtv_ir::{Flags, Op, Type};

use super::lanewise::single;
use crate::machine::Step;
use crate::machine::state::Pointer;
use crate::{OrUnsupported, Result, Side, Value, Word, unsupported};

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    let bits = step.result_bits();
    Some(match op {
        Op::PtrToInt | Op::IntToPtr => {
            step.lanewise(|step, [x]| Ok([step.unpoisoned(x).moved(|word| word.zext(bits))]))
        }
        Op::PtrAdd => add(step),
        Op::PtrMask => mask(step),
        Op::AssertAlign => step.imm(1).and_then(|align| {
            step.compute(|step, [x]| {
                let largest_power = (align & -align) as u128;
                step.poison_if((x & x.like(largest_power - 1)).any());
                x
            })
        }),
        Op::AddrSpaceCast => step.lanewise(|step, [x]| {
            let x = step.plain(x);
            let from = step.arg_type(0)?.address_space().unwrap_or(0);
            let to = result_space(step)?;
            Ok([step.isa().cast(step, from, to, x)?.into()])
        }),
        Op::GlobalValue if !step.has_address(step.inst.operands.first()?, result_space(step).ok()?) => {
            unsupported("a variable whose address the lowering chooses")
        }
        Op::FrameIndex | Op::GlobalValue | Op::ConstantPool => single(step, |step| {
            step.keeps_origin = true;
            Ok(step.address(step.operand(0)?, bits)?.into())
        }),
        _ => return None,
    })
}

fn result_space(step: &Step) -> Result<u32> {
    Ok(step.result_type(0)?.address_space().unwrap_or(0))
}

/// Offsets and masks change only so many low bits of the result, and nothing carries out of them.
fn index_bits(step: &Step) -> Result<u32> {
    Ok(step.target().index_bits(result_space(step)?).min(step.result_bits()))
}

fn add(step: &mut Step) -> Result<()> {
    let (index_bits, space) = (index_bits(step)?, result_space(step)?);
    step.keeps_origin = true;
    step.compute(|step, [base, offset]| {
        let offset = offset.sext(index_bits);
        let (sum, carry) = base.zext(index_bits).overflowing_add(offset);
        step.promise(Flags::NUW, || carry);
        step.promise(Flags::NUSW | Flags::INBOUNDS, || carry ^ offset.sign());
        if step.flag(Flags::INBOUNDS)
            && step.side() == Side::Source
            && sum.width() == base.width()
            && let Some(leaves_object) = step.isa().lie_apart(step, space, [base, sum])
        {
            step.poison_if(leaves_object);
        }
        Value::from(base).insert(0, sum.into()).bits
    })
}

/// LLVM's legalizer widens a narrow mask with zeros. Above both the mask and the index, the pointer keeps its bits.
fn mask(step: &mut Step) -> Result<()> {
    let masked_bits = index_bits(step)?.max(step.arg_type(1)?.element_bits()).min(step.result_bits());
    let masked_bits = if fault!(MaskClearsHighBits) { step.result_bits() } else { masked_bits };
    step.lanewise(|step, [base, mask]| {
        let (base, mask) = (step.unpoisoned(base), step.unpoisoned(mask).moved(|word: Word| word.zext(masked_bits)));
        Ok([base.insert(0, base.slice(0, masked_bits).and(mask))])
    })
}

/// Reads operand `index` as the pointer of an access.
pub(super) fn pointer<'a>(step: &mut Step<'_, 'a>, index: usize) -> Result<Pointer<'a>> {
    let ty = Some(step.arg_type(index)?).filter(|ty| ty.is_pointer());
    let space = ty.and_then(Type::address_space).or_unsupported("an address that is no pointer")?;
    Ok(Pointer { register: step.reg(index)?.vreg(), ..step.pointer(space, |step| step.arg(index))? })
}
