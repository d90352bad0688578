//! Loads, stores and block operations.

use mirtv_ir::{Inst, Op, Operand, RegFlags, RegOperand, Type};

use crate::machine::memory::{Content, Pointer};
use crate::machine::{Claims, Direction, Step};
use crate::{Bits, OrUnsupported, Result, Value, Word, unsupported};

/// The longest block that is taken apart into bytes.
const LONGEST_BLOCK: u32 = 4096;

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
        Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::Memset | Op::Bzero => block(step, op),
        _ => return None,
    })
}

pub(super) fn pointer<'a>(step: &mut Step<'_, 'a>, index: usize) -> Result<Pointer<'a>> {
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

/// An entry of the GOT never changes and may always be read, so this is no access.
fn load_from_table(step: &mut Step, symbol: &Operand) -> Result<()> {
    let (claims, bits) = (step.claims(Direction::Load)?, step.target().pointer_bits(0));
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
    let value = step.arg(length_index)?;
    let stated = stated_constant(step, step.reg(length_index)?, value);
    let length = step.exact(value);
    if op != Op::MemcpyInline {
        // Whether the call that it may become can be a tail call.
        step.imm(length_index + 1)?;
    }
    let write = step.claims(Direction::Store)?;
    let read =
        matches!(op, Op::Memcpy | Op::MemcpyInline | Op::Memmove).then(|| step.claims(Direction::Load)).transpose()?;
    if stated.as_ref().is_some_and(Bits::is_zero) {
        (0..length_index).try_for_each(|index| step.arg(index).map(drop))?;
    }
    BlockOperation { op, length, stated, write, read }.perform(step, &OwnOperands)
}

/// A copy or a fill, by an opcode or by the runtime library.
pub(crate) struct BlockOperation<'a> {
    pub op: Op,
    pub length: Word<'a>,
    /// The length, if it is a constant in the text.
    pub stated: Option<Bits>,
    pub write: Claims<'a>,
    /// `None` for a fill.
    pub read: Option<Claims<'a>>,
}

/// The operands that are read only if the length is not 0.
pub(crate) trait BlockOperands<'a> {
    /// The destination has the index 0, and the origin 1.
    fn pointer(&self, step: &mut Step<'_, 'a>, index: usize) -> Result<Pointer<'a>>;
    fn byte(&self, step: &mut Step<'_, 'a>) -> Result<Value<'a>>;
}

struct OwnOperands;

impl<'a> BlockOperands<'a> for OwnOperands {
    fn pointer(&self, step: &mut Step<'_, 'a>, index: usize) -> Result<Pointer<'a>> {
        pointer(step, index)
    }

    fn byte(&self, step: &mut Step<'_, 'a>) -> Result<Value<'a>> {
        if step.arg_type(1)?.bits() < 8 {
            return unsupported("a value narrower than a byte");
        }
        Ok(step.arg(1)?.slice(0, 8))
    }
}

impl<'a> BlockOperation<'a> {
    pub(crate) fn perform(&self, step: &mut Step<'_, 'a>, operands: &impl BlockOperands<'a>) -> Result<()> {
        let is_volatile = self.write.is_volatile() || self.read.is_some_and(Claims::is_volatile);
        let stated = self.stated.as_ref().and_then(|length| u32::try_from(length.to_u128()?).ok());
        let Some(length) = stated.filter(|&length| length <= LONGEST_BLOCK) else {
            if is_volatile {
                return unsupported(format!(
                    "a volatile block that is not of a constant length up to {LONGEST_BLOCK} bytes"
                ));
            }
            // With no bytes, nothing is asked of the pointers.
            return step.only_if(self.length.any(), |step| self.as_a_whole(step, operands));
        };
        step.ub_if(!self.length.is(length.into()));
        if length == 0 {
            return Ok(());
        }
        if is_volatile {
            step.doubt("a volatile block operation, whose accesses LLVM leaves open");
        }
        let to = operands.pointer(step, 0)?;
        let content = match self.read {
            Some(read) => {
                let from = self.origin(step, operands, to, step.number(64, length.into()))?;
                step.load(from, length, read)?
            }
            None if self.op == Op::Bzero => step.number(8 * length, 0).into(),
            None => Value::concat(&vec![operands.byte(step)?; length as usize]),
        };
        step.store(to, content, self.write)
    }

    fn as_a_whole(&self, step: &mut Step<'_, 'a>, operands: &impl BlockOperands<'a>) -> Result<()> {
        let to = operands.pointer(step, 0)?;
        let content = match self.read {
            Some(read) => {
                let from = self.origin(step, operands, to, self.length)?;
                step.access_block(from, self.length, None, read)?;
                Content::CopyOf(from)
            }
            None if self.op == Op::Bzero => Content::Byte(step.number(8, 0).into()),
            None => Content::Byte(operands.byte(step)?),
        };
        step.access_block(to, self.length, Some(content), self.write)
    }

    fn origin(
        &self,
        step: &mut Step<'_, 'a>,
        operands: &impl BlockOperands<'a>,
        to: Pointer<'a>,
        length: Word<'a>,
    ) -> Result<Pointer<'a>> {
        let from = operands.pointer(step, 1)?;
        if self.op != Op::Memmove {
            step.keep_apart(to, from, length);
        }
        Ok(from)
    }
}

/// The `value` of a register, if it is a constant in the text. Every domain then agrees on it.
fn stated_constant<'a>(step: &Step<'_, 'a>, reg: &'a RegOperand, value: Value) -> Option<Bits> {
    is_stated(step, reg, LONGEST_CONSTANT).then(|| value.bits.known())?
}

/// The same for what an instruction gives.
pub(crate) fn stated_result<'a>(step: &Step<'_, 'a>, inst: &'a Inst, value: Value) -> Option<Bits> {
    is_of_immediates(step, inst, LONGEST_CONSTANT).then(|| value.bits.known())?
}

/// How many instructions in a row may make a constant.
const LONGEST_CONSTANT: u32 = 8;

fn is_stated<'a>(step: &Step<'_, 'a>, reg: &'a RegOperand, depth: u32) -> bool {
    let vreg = reg.vreg().filter(|_| depth > 0 && !reg.flags.contains(RegFlags::UNDEF));
    step.is_zero_register(reg)
        || vreg.and_then(|it| step.definition(it)).is_some_and(|it| is_of_immediates(step, it, depth))
}

fn is_of_immediates<'a>(step: &Step<'_, 'a>, inst: &'a Inst, depth: u32) -> bool {
    let is_exact = match inst.op() {
        Some(Op::SubregToReg) => inst.reads().all(|part| step.is_cleared_above(part)),
        Some(Op::Copy) => inst.reads().all(|from| step.width_of(from) == step.width_of(&inst.defs[0])),
        Some(op) => matches!(op, Op::Constant | Op::ZExt | Op::Trunc),
        None => !inst.opcode.is_generic() && !inst.explicit().is_empty() && inst.memory.is_empty(),
    };
    is_exact
        && inst.operands.iter().all(|operand| match operand {
            Operand::Reg(reg) => reg.flags.contains(RegFlags::DEF) || is_stated(step, reg, depth - 1),
            other => matches!(other, Operand::Imm(_) | Operand::Const { .. } | Operand::SubRegIndex(_)),
        })
}
