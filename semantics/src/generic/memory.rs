//! Loads, stores and block operations.

use mirtv_ir::{Op, Operand, Type};

use crate::machine::memory::{Content, Pointer};
use crate::machine::{Claims, Direction, Step};
use crate::{Bits, OrUnsupported, Result, Value, Word, unsupported};

/// The longest block that is taken apart into bytes.
const LONGEST_BLOCK: u32 = 4096;

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    Some(match op {
        Op::Load | Op::ZExtLoad | Op::SExtLoad => pointer(step, 0).and_then(|pointer| load(step, pointer)),
        Op::Store => pointer(step, 1).and_then(|pointer| store(step, pointer)),
        Op::IndexedLoad | Op::IndexedZExtLoad | Op::IndexedSExtLoad => indexed(step, 0, load),
        Op::IndexedStore => indexed(step, 1, store),
        Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::Memset | Op::Bzero => block(step, op),
        _ => return None,
    })
}

fn pointer<'a>(step: &mut Step<'_, 'a>, index: usize) -> Result<Pointer<'a>> {
    let ty = Some(step.arg_type(index)?).filter(|ty| ty.is_pointer());
    let space = ty.and_then(Type::address_space).or_unsupported("an address that is no pointer")?;
    Ok(Pointer { register: step.reg(index)?.vreg(), ..step.pointer(space, |step| step.arg(index))? })
}

/// The order of bytes, and of lanes, matters unless the access is one scalar of at most a byte.
fn is_reversed(step: &Step, count: u32, lane_bits: u32) -> Result<bool> {
    Ok((count > 1 || lane_bits > 8) && step.is_big_endian()?)
}

/// How a register's type meets the type in memory: the number of lanes, and each lane's bits in memory.
fn lanes(register: Type, claims: Claims) -> Result<(u32, u32)> {
    match claims.ty().filter(|ty| !ty.is_scalable()) {
        Some(ty) if ty.bits() == register.bits() => Ok((register.lanes(), register.element_bits())),
        Some(ty) if ty.bits() < register.bits() && !register.is_vector() => Ok((1, ty.bits())),
        Some(ty) if ty.bits() < register.bits() && ty.lanes() == register.lanes() => {
            Ok((ty.lanes(), ty.element_bits()))
        }
        _ => unsupported("this size in memory"),
    }
}

fn load<'a>(step: &mut Step<'_, 'a>, pointer: Pointer<'a>) -> Result<()> {
    let (claims, ty) = (step.claims(Direction::Load)?, step.result_type(0)?);
    let (count, lane_bits) = lanes(ty, claims)?;
    let (bits, is_big) = (count * lane_bits, is_reversed(step, count, lane_bits)?);
    let mut value = step.load(pointer, bits.div_ceil(8), claims)?;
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
        let width = ty.element_bits();
        let extended = match step.inst.op() {
            Some(Op::SExtLoad | Op::IndexedSExtLoad) => step.plain(*part).sext(width).into(),
            Some(Op::ZExtLoad | Op::IndexedZExtLoad) => step.unpoisoned(*part).moved(|word| word.zext(width)),
            _ => step.any_resize(*part, width),
        };
        padding.into_iter().for_each(|padding| step.poison_if(padding));
        *part = step.computed(extended);
    }
    step.result(Value::concat(&parts))
}

fn store<'a>(step: &mut Step<'_, 'a>, pointer: Pointer<'a>) -> Result<()> {
    let claims = step.claims(Direction::Store)?;
    let (count, lane_bits) = lanes(step.arg_type(0)?, claims)?;
    let mut parts: Vec<Value> = step.arg_lanes(0)?.into_iter().map(|lane| lane.slice(0, lane_bits)).collect();
    let is_big = is_reversed(step, count, lane_bits)?;
    if is_big {
        parts.reverse();
    }
    let padded = pad_to_bytes(Value::concat(&parts));
    step.store(pointer, if is_big { padded.moved(|word| word.reverse(8)) } else { padded }, claims)
}

/// The padding is zeros, or poison beside a value that has any.
fn pad_to_bytes(value: Value) -> Value {
    match value.width().next_multiple_of(8) - value.width() {
        0 => value,
        spare => {
            let poison = value.has_poison().map(|poison| poison.repeat(spare));
            Value::concat(&[value, Value { poison, ..value.bits.number(spare, 0).into() }])
        }
    }
}

/// An access before or after adding an offset to the base, with the sum as its last result.
fn indexed<'m, 'a>(
    step: &mut Step<'m, 'a>,
    base: usize,
    access: fn(&mut Step<'m, 'a>, Pointer<'a>) -> Result<()>,
) -> Result<()> {
    let (mut pointer, offset) = (pointer(step, base)?, step.arg(base + 1)?);
    if !matches!(pointer.region, crate::domain::Region::Space(_)) {
        return unsupported("on the stack");
    }
    let offset = step.plain(offset).sext(pointer.raw.width());
    let (sum, poisoned) = (pointer.raw + offset, step.take_poison());
    if step.imm(base + 2)? != 0 {
        poisoned.into_iter().for_each(|poisoned| step.ub_if(poisoned));
        pointer = pointer.plus(offset);
    }
    access(step, pointer)?;
    let sum = step.poisoned_if(poisoned, sum.into());
    step.result(sum)
}

fn block(step: &mut Step, op: Op) -> Result<()> {
    let length_index = if op == Op::Bzero { 1 } else { 2 };
    let (value, stated) = (step.arg(length_index)?, stated_length(step, length_index)?);
    let any_length = step.exact(value);
    if op != Op::MemcpyInline {
        // Whether the call that it may become can be a tail call.
        step.imm(length_index + 1)?;
    }
    let write = step.claims(Direction::Store)?;
    let read =
        matches!(op, Op::Memcpy | Op::MemcpyInline | Op::Memmove).then(|| step.claims(Direction::Load)).transpose()?;
    let is_volatile = write.is_volatile() || read.is_some_and(Claims::is_volatile);
    let Some(length) =
        stated.and_then(|length| u32::try_from(length.to_u128()?).ok()).filter(|&it| it <= LONGEST_BLOCK)
    else {
        if is_volatile {
            return unsupported(format!(
                "a volatile block that is not of a constant length up to {LONGEST_BLOCK} bytes"
            ));
        }
        return long_block(step, op, any_length, write, read);
    };
    step.ub_if(!any_length.is(length.into()));
    if length == 0 {
        return (0..length_index).try_for_each(|index| step.arg(index).map(drop));
    }
    if is_volatile {
        step.doubt("a volatile block operation, whose accesses LLVM leaves open");
    }
    let to = pointer(step, 0)?;
    let content = match read {
        Some(read) => {
            let from = pointer(step, 1)?;
            if op != Op::Memmove {
                step.keep_apart(to, from, step.number(64, length.into()));
            }
            step.load(from, length, read)?
        }
        None if op == Op::Bzero => step.number(8 * length, 0).into(),
        None if step.arg_type(1)?.bits() < 8 => return unsupported("a value narrower than a byte"),
        None => Value::concat(&vec![step.arg(1)?.slice(0, 8); length as usize]),
    };
    step.store(to, content, write)
}

/// With no bytes, nothing is asked of the pointers.
fn long_block<'a>(
    step: &mut Step<'_, 'a>,
    op: Op,
    length: Word<'a>,
    write: Claims<'a>,
    read: Option<Claims<'a>>,
) -> Result<()> {
    step.only_if(length.any(), |step| {
        let to = pointer(step, 0)?;
        let content = match read {
            Some(read) => {
                let from = pointer(step, 1)?;
                if op != Op::Memmove {
                    step.keep_apart(to, from, length);
                }
                step.access_block(from, length, None, read)?;
                Content::CopyOf(from)
            }
            None if op == Op::Bzero => Content::Byte(step.number(8, 0).into()),
            None if step.arg_type(1)?.bits() < 8 => return unsupported("a value narrower than a byte"),
            None => Content::Byte(step.arg(1)?.slice(0, 8)),
        };
        step.access_block(to, length, Some(content), write)
    })
}

/// The length, if it is a constant in the text. Every domain then agrees on it.
fn stated_length(step: &Step, index: usize) -> Result<Option<Bits>> {
    let mut reg = step.reg(index)?;
    let mut width = u32::MAX;
    for _ in 0..8 {
        width = width.min(step.shape(reg)?.bits());
        let definition = reg.vreg().filter(|_| reg.sub.is_none()).and_then(|vreg| step.definition(vreg));
        match definition.map(|inst| (inst.op(), inst.operands.first())) {
            Some((Some(Op::Copy | Op::ZExt | Op::Trunc), Some(Operand::Reg(from)))) => reg = from,
            Some((Some(Op::Constant), Some(Operand::Const { value, .. }))) => {
                return Ok(Some(Bits::from_integer(width, value)));
            }
            _ => break,
        }
    }
    Ok(None)
}
