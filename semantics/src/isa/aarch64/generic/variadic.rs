//! `va_list`, which points into the caller's frame and to the two slots that registers are saved in.

use mirtv_ir::{Function, Op, Operand, StackObject, Target};

use crate::generic::{list_bytes, start_list};
use crate::machine::Step;
use crate::{OrUnsupported, Result, Word, unsupported};

/// Darwin and Windows have one pointer. The AAPCS has three, and two offsets.
pub(crate) fn bytes_of_list(target: &Target) -> u32 {
    let pointer = target.pointer_bits(0) / 8;
    if target.is_darwin() || target.is_windows() { pointer } else { 3 * pointer + 8 }
}

/// MIR does not say which objects the list points to, so they are told by how the translator makes them.
pub(super) fn start(step: &mut Step) -> Result<()> {
    let stack = &step.function().stack;
    if stack.iter().any(|object| object.fixed && object.offset < 0) {
        return unsupported("registers that are saved in the caller's frame");
    }
    let last = stack.iter().filter(|object| object.fixed).max_by_key(|object| object.offset);
    let last = last.or_unsupported("a function with no variadic arguments")?;
    let on_stack = step.address(&Operand::Stack { id: last.id, fixed: true }, step.target().pointer_bits(0))?;
    let spelled = if step.target_spells_lists() { spelled(step, on_stack)? } else { None };
    let list = match spelled {
        Some(list) => list,
        None => opaque(step, on_stack)?,
    };
    step.doubt("G_VASTART, whose list is only inferred");
    start_list(step, list)
}

/// The list of the procedure call standard: the next argument on the stack, the end of each save area, and the distance back
/// from each end to its next argument. `None` unless the first two slots are plainly those areas.
fn spelled<'a>(step: &mut Step<'_, 'a>, on_stack: Word<'a>) -> Result<Option<Word<'a>>> {
    if step.is_big_endian()? {
        return Ok(None);
    }
    if 8 * list_bytes(step)? == on_stack.width() {
        return Ok(Some(on_stack));
    }
    let function = step.function();
    let slots = Vec::from_iter(function.stack.iter().filter(|object| !object.fixed).take(2));
    let is_area = |slot: &StackObject, bytes: u64| {
        slot.align >= bytes && slot.size.is_multiple_of(bytes) && slot.size <= 8 * bytes && saves_last(function, bytes)
    };
    if !matches!(slots[..], [integers, floats] if is_area(integers, 8) && is_area(floats, 16)) {
        return Ok(None);
    }
    let mut parts = vec![on_stack];
    for slot in &slots {
        parts.push(step.address(&Operand::Stack { id: slot.id, fixed: false }, on_stack.width())? + slot.size as u32);
    }
    parts.extend(slots.iter().map(|slot| step.number(32, slot.size.wrapping_neg().into())));
    Ok(Some(Word::concat(parts)))
}

/// Whether the function, before any call, stores the eighth argument register of so many bytes as the translator does.
fn saves_last(function: &Function, bytes: u64) -> bool {
    let start = function.insts().take_while(|inst| inst.opcode.is_generic() || inst.op() == Some(Op::Copy));
    start.flat_map(|inst| &inst.memory).any(|access| {
        let has_size = access.ty.is_some_and(|ty| u64::from(ty.bits()) == 8 * bytes);
        access.store && has_size && access.base.as_deref() == Some("stack") && access.offset == 7 * bytes as i64
    })
}

/// An input, mixed with all that the list may rest on. Two functions get the same only if they agree on those objects.
fn opaque<'a>(step: &mut Step<'_, 'a>, on_stack: Word<'a>) -> Result<Word<'a>> {
    let mut parts = vec![on_stack];
    for slot in step.function().stack.iter().filter(|object| !object.fixed).take(2) {
        // A slot that no instruction names has no address, and holds no register.
        parts.extend(step.address(&Operand::Stack { id: slot.id, fixed: false }, on_stack.width()).ok());
        parts.push(step.number(32, slot.size.into()));
    }
    let known = Word::concat(parts).zext(8 * list_bytes(step)?);
    Ok(known ^ known.input("va-list", known.width()))
}
