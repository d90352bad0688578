//! Loads and stores.

use mirtv_ir::{Op, Operand, Type};

use super::pointers::pointer;
use crate::machine::state::Pointer;
use crate::machine::{Claims, Direction, Step};
use crate::{Result, Value, unsupported};

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    if op == Op::Load
        && let Some(symbol) = step.reg(0).ok().and_then(|pointer| step.isa().loaded_symbol(step, pointer))
    {
        return Some(load_from_table(step, &symbol));
    }
    let is_atomic = step.inst.memory.iter().any(|operand| operand.atomic.is_some());
    Some(match op {
        Op::Load | Op::ZExtLoad | Op::SExtLoad if is_atomic => super::atomics::load(step, op),
        Op::Store if is_atomic => super::atomics::store(step),
        Op::Load | Op::ZExtLoad | Op::SExtLoad => pointer(step, 0).and_then(|pointer| load(step, pointer)),
        Op::Store => pointer(step, 1).and_then(|pointer| store(step, pointer)),
        Op::IndexedLoad | Op::IndexedZExtLoad | Op::IndexedSExtLoad => indexed(step, 0, load),
        Op::IndexedStore => indexed(step, 1, store),
        _ => return None,
    })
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
    // A value that does not fill its bytes is poison unless zeros pad it.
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
        if let Some(is_set) = padding {
            step.poison_if(is_set);
        }
        *part = step.computed(extended);
    }
    step.result(Value::concat(&parts))
}

/// An entry of the GOT never changes and may always be read, so this is no access.
fn load_from_table(step: &mut Step, symbol: &Operand) -> Result<()> {
    let claims = step.claims(Direction::Load)?;
    let bits = step.target().pointer_bits(0);
    let is_plain = !claims.is_volatile() && step.inst.memory.iter().all(|it| it.align() <= u64::from(bits / 8));
    if !is_plain || step.result_type(0)?.bits() != bits || claims.ty().is_none_or(|ty| ty.bits() != bits) {
        return unsupported("this access to the GOT");
    }
    step.operand(0)?;
    let address = step.address(symbol, bits)?;
    step.result(address)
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
    let adds_first = step.imm(base + 2)? != 0;
    if adds_first {
        if let Some(poisoned) = poisoned {
            step.ub_if(poisoned);
        }
        pointer = pointer.plus(offset);
    }
    access(step, pointer)?;
    let sum = step.poisoned_if(poisoned, sum.into());
    step.result(sum)
}
