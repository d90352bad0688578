//! Loads, stores and block operations.

use mirtv_ir::{MemOperand, Op, Operand, Type};

use crate::machine::Step;
use crate::machine::memory::Pointer;
use crate::{Bits, Result, Value, unsupported};

/// The longest block operation, in bytes.
const LONGEST_BLOCK: u32 = 4096;
/// Words of a memory operand that only license transformations which we would report if they changed a result.
const HINTS: &[&str] = &[
    "non-temporal",
    "invariant",
    "dereferenceable",
    "\"amdgpu-noclobber\"",
    "\"amdgpu-last-use\"",
    "\"aarch64-suppress-pair\"",
    "\"aarch64-strided-access\"",
];
const ALIAS_METADATA: &[&str] = &["!tbaa", "!alias.scope", "!noalias"];

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    Some(match op {
        Op::Load | Op::ZExtLoad | Op::SExtLoad => step.pointer(0, true).and_then(|pointer| load(step, pointer)),
        Op::Store => step.pointer(1, true).and_then(|pointer| store(step, pointer)),
        Op::IndexedLoad | Op::IndexedZExtLoad | Op::IndexedSExtLoad => indexed(step, 0, load),
        Op::IndexedStore => indexed(step, 1, store),
        Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::Memset | Op::Bzero => block(step, op),
        _ => return None,
    })
}

fn access<'a>(step: &Step<'_, 'a>, store: bool) -> Result<&'a MemOperand> {
    let Some(access) = step.inst.memory.iter().find(|access| if store { access.store } else { access.load }) else {
        return unsupported("no memory operand");
    };
    let hint = access.hints.iter().find(|hint| !HINTS.contains(&hint.as_str()));
    let metadata = access.metadata.iter().find(|item| !ALIAS_METADATA.iter().any(|known| item.starts_with(known)));
    match access.atomic.as_ref().or(hint).or(metadata) {
        Some(what) if access.atomic.is_some() => unsupported(format!("an atomic access ({what})")),
        Some(what) => unsupported(format!("an access marked {what}")),
        None => Ok(access),
    }
}

/// How a register's type meets the type in memory: the number of lanes, and each lane's bits in memory.
fn lanes(register: Type, access: &MemOperand) -> Result<(u32, u32)> {
    match access.ty.filter(|ty| !ty.is_scalable()) {
        Some(ty) if ty.bits() == register.bits() => Ok((register.lanes(), register.element_bits())),
        Some(ty) if ty.bits() < register.bits() && !register.is_vector() => Ok((1, ty.bits())),
        Some(ty) if ty.bits() < register.bits() && ty.lanes() == register.lanes() => {
            Ok((ty.lanes(), ty.element_bits()))
        }
        _ => unsupported("this size in memory"),
    }
}

fn load<'a>(step: &mut Step<'_, 'a>, pointer: Pointer<'a>) -> Result<()> {
    let (access, ty) = (access(step, false)?, step.result_type(0)?);
    let (count, lane_bits) = lanes(ty, access)?;
    let (bits, is_big) = (count * lane_bits, step.target().is_big_endian());
    let mut value = step.load(pointer, bits.div_ceil(8), access.align(), access.volatile)?;
    if is_big {
        value = value.moved(|word| word.reverse(8));
    }
    let padding = (bits < value.width()).then(|| step.plain(value.slice(bits, value.width() - bits)).any());
    let padding = crate::value::either(padding, step.take_poison());
    let mut parts: Vec<Value> = value.slice(0, bits).split(lane_bits).collect();
    if is_big {
        parts.reverse();
    }
    for part in &mut parts {
        let (name, width) = (step.inst.opcode.name(), ty.element_bits());
        let extended = match () {
            () if name.ends_with("SEXTLOAD") => step.plain(*part).sext(width).into(),
            () if name.ends_with("ZEXTLOAD") => step.unpoisoned(*part).moved(|word| word.zext(width)),
            () => step.any_resize(*part, width),
        };
        padding.into_iter().for_each(|padding| step.poison_if(padding));
        *part = step.computed(extended);
    }
    step.result(Value::concat(&parts))
}

fn store<'a>(step: &mut Step<'_, 'a>, pointer: Pointer<'a>) -> Result<()> {
    let access = access(step, true)?;
    let (count, lane_bits) = lanes(step.arg_type(0)?, access)?;
    let mut parts: Vec<Value> = step.arg_lanes(0)?.into_iter().map(|lane| lane.slice(0, lane_bits)).collect();
    let is_big = step.target().is_big_endian();
    if is_big {
        parts.reverse();
    }
    let padded = Value::concat(&parts).moved(|word| word.zext((count * lane_bits).next_multiple_of(8)));
    step.store(
        pointer,
        if is_big { padded.moved(|word| word.reverse(8)) } else { padded },
        access.align(),
        access.volatile,
    )
}

/// An access before or after adding an offset to the base, with the sum as its last result.
fn indexed<'m, 'a>(
    step: &mut Step<'m, 'a>,
    base: usize,
    access: fn(&mut Step<'m, 'a>, Pointer<'a>) -> Result<()>,
) -> Result<()> {
    let (mut pointer, offset) = (step.pointer(base, true)?, step.arg(base + 1)?);
    if !matches!(pointer.region, crate::machine::memory::Region::Space(_)) {
        return unsupported("on the stack");
    }
    let offset = step.plain(offset).sext(pointer.raw.width());
    let (sum, poisoned) = (pointer.raw + offset, step.take_poison());
    if step.imm(base + 2)? != 0 {
        poisoned.into_iter().for_each(|poisoned| step.ub_if(poisoned));
        pointer = Pointer { raw: sum, address: pointer.address + offset.zext(pointer.address.width()), ..pointer };
    }
    access(step, pointer)?;
    let sum = step.poisoned_if(poisoned, sum.into());
    step.result(sum)
}

fn block(step: &mut Step, op: Op) -> Result<()> {
    let length = length(step, if op == Op::Bzero { 1 } else { 2 })?;
    if length == 0 {
        return Ok(());
    }
    let to = step.pointer(0, true)?;
    let content = match op {
        Op::Bzero => step.number(8 * length, 0).into(),
        Op::Memset if step.arg_type(1)?.bits() < 8 => return unsupported("a value narrower than a byte"),
        Op::Memset => Value::concat(&vec![step.arg(1)?.slice(0, 8); length as usize]),
        _ => {
            let (from, read) = (step.pointer(1, true)?, access(step, false)?);
            if op != Op::Memmove && from.region == to.region {
                // The blocks are the same, or apart.
                let overlap = [from.address - to.address, to.address - from.address]
                    .map(|distance| (distance - 1).below(u64::from(length) - 1));
                step.ub_if(overlap[0] | overlap[1]);
            }
            step.load(from, length, read.align(), read.volatile)?
        }
    };
    let write = access(step, true)?;
    step.store(to, content, write.align(), write.volatile)
}

/// The length must be a constant in the text, so that every domain agrees on it.
fn length(step: &Step, index: usize) -> Result<u32> {
    let mut reg = step.reg(index)?;
    let mut width = u32::MAX;
    for _ in 0..8 {
        width = width.min(step.shape(reg)?.bits());
        let defines =
            |inst: &&mirtv_ir::Inst| reg.vreg().is_some() && inst.defs.first().is_some_and(|def| def.reg == reg.reg);
        match step.function().insts().find(defines).map(|inst| (inst.op(), inst.operands.first())) {
            Some((Some(Op::Copy | Op::ZExt | Op::Trunc), Some(Operand::Reg(from)))) => reg = from,
            Some((Some(Op::Constant), Some(Operand::Const { value, .. }))) => {
                let length =
                    Bits::from_integer(width, value).to_u128().filter(|&length| length <= LONGEST_BLOCK.into());
                return length.map_or_else(
                    || unsupported(format!("a length over {LONGEST_BLOCK} bytes")),
                    |length| Ok(length as u32),
                );
            }
            _ => break,
        }
    }
    unsupported("a length that is no constant")
}
