//! Pointer arithmetic, casts, and the addresses of objects.

use mirtv_ir::{Arch, Flags, Op, Operand};

use super::moves::single;
use crate::machine::{Origin, Step};
use crate::{Result, Value, Word, amdgpu, unsupported};

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    let bits = step.result_bits();
    Some(match op {
        Op::PtrToInt | Op::IntToPtr => {
            step.lanewise(|step, [x]| Ok([step.unpoisoned(x).moved(|word| word.zext(bits))]))
        }
        Op::PtrAdd => step.compute(|step, [base, offset]| {
            // A buffer pointer of AMDGPU keeps its offset in the low 32 bits, and nothing carries out of them.
            let indexed = if step.target().arch() == Arch::Amdgpu && bits > 128 { 32 } else { bits };
            let (low, offset) = (base.zext(indexed), offset.sext(indexed));
            let (sum, carry) = low.add_or_sub(offset, None, false, false);
            step.promise(Flags::NUW, || carry);
            step.promise(Flags::NUSW | Flags::INBOUNDS, || carry ^ offset.sign());
            Value::from(base).insert(0, sum.into()).bits
        }),
        // LLVM's legalizer widens a narrow mask with zeros.
        Op::PtrMask => step.lanewise(|step, [base, mask]| {
            Ok([step.unpoisoned(base).and(step.unpoisoned(mask).moved(|word| word.zext(bits)))])
        }),
        Op::AssertAlign => step.imm(1).and_then(|align| {
            step.compute(|step, [x]| {
                step.poison_if((x & x.like((align & -align) as u128 - 1)).any());
                x
            })
        }),
        Op::AddrSpaceCast => step.lanewise(|step, [x]| {
            let x = step.plain(x);
            Ok([cast(step, x)?.into()])
        }),
        Op::FrameIndex | Op::GlobalValue | Op::ConstantPool => {
            single(step, |step| address(step, bits).map(Value::from))
        }
        Op::AmdgpuWaveAddress => single(step, |step| {
            let offset = step.arg(0)?;
            Ok((step.plain(offset) >> step.gpu()?.wave.ilog2()).into())
        }),
        _ => return None,
    })
}

fn cast<'a>(step: &mut Step<'_, 'a>, x: Word<'a>) -> Result<Word<'a>> {
    let (from, to) =
        (step.arg_type(0)?.address_space().unwrap_or(0), step.result_type(0)?.address_space().unwrap_or(0));
    let is_flat = |space| matches!(space, 0 | 1 | 4 | 10..);
    match (step.target().arch(), from, to) {
        (Arch::AArch64 | Arch::RiscV | Arch::X86, ..256, ..256) => Ok(x),
        (Arch::Amdgpu, ..) if is_flat(from) && is_flat(to) => Ok(x),
        (Arch::Amdgpu, _, 6) if is_flat(from) => Ok(x.zext(32)),
        (Arch::Amdgpu, 6, _) if is_flat(to) => amdgpu::widen_constant_address(step, x),
        // Null is all ones in local and private memory.
        (Arch::Amdgpu, 0, 3 | 5) => Ok(x.is(0).select(x.zext(32).ones(), x.zext(32))),
        _ => unsupported(format!("from address space {from} to {to}")),
    }
}

fn address<'a>(step: &mut Step<'_, 'a>, bits: u32) -> Result<Word<'a>> {
    let offset = |bytes: i64| step.number(64, bytes as u128).sext(bits);
    let origin = match *step.operand(0)? {
        // Lowering gives local and region variables their addresses, which no input stands for.
        Operand::Global { .. }
            if step.target().arch() == Arch::Amdgpu && matches!(step.result_type(0)?.address_space(), Some(2 | 3)) =>
        {
            return unsupported("a variable in local memory");
        }
        Operand::Global { ref name, offset: bytes } => {
            return Ok(offset(0).input(format!("@{name}"), bits) + offset(bytes));
        }
        // The caller's frame is ordinary memory.
        Operand::Stack { id, fixed: true } => {
            let bytes = step
                .function()
                .stack
                .iter()
                .find(|object| object.fixed && object.id == id)
                .map_or(0, |object| object.offset);
            return Ok((offset(0).input("frame", bits) & !offset(15)) + offset(bytes));
        }
        Operand::Stack { id, .. } => Origin::Stack(id),
        Operand::Pool(id) => Origin::Pool(id),
        _ => return unsupported("this operand"),
    };
    step.taint.origin = origin;
    step.object_address(origin, bits)
}
