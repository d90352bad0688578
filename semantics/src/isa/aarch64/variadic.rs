//! `va_list`, which points into the caller's frame and to the two slots that registers are saved in.

use mirtv_ir::{Operand, Target};

use crate::generic::{list_bytes, start_list};
use crate::machine::Step;
use crate::{OrUnsupported, Result, Word, unsupported};

/// Darwin and Windows have one pointer. The AAPCS has three, and two offsets.
pub(super) fn bytes_of_list(target: &Target) -> u32 {
    let is_one_pointer = ["apple", "darwin", "macos", "ios", "watchos", "tvos", "xros", "driverkit", "win", "mingw"];
    let is_system = |word: &str| is_one_pointer.iter().any(|system| word.starts_with(system));
    let pointer = target.pointer_bits(0) / 8;
    if target.triple().split('-').skip(1).any(is_system) { pointer } else { 3 * pointer + 8 }
}

/// MIR does not say which objects the list points to. So it is an input, mixed with all that it may rest on: the last
/// object in the caller's frame, and the first two slots. Two functions get the same list only if they agree on those.
pub(super) fn start(step: &mut Step) -> Result<()> {
    let (stack, bits) = (&step.function().stack, step.target().pointer_bits(0));
    if stack.iter().any(|object| object.fixed && object.offset < 0) {
        return unsupported("registers that are saved in the caller's frame");
    }
    let last = stack.iter().filter(|object| object.fixed).max_by_key(|object| object.offset);
    let last = last.or_unsupported("a function with no variadic arguments")?;
    let mut parts = vec![step.address(&Operand::Stack { id: last.id, fixed: true }, bits)?];
    for slot in stack.iter().filter(|object| !object.fixed).take(2) {
        // A slot that no instruction names has no address, and holds no register.
        parts.extend(step.address(&Operand::Stack { id: slot.id, fixed: false }, bits).ok());
        parts.push(step.number(32, slot.size.into()));
    }
    let known = Word::concat(parts).zext(8 * list_bytes(step)?);
    step.doubt("G_VASTART, whose list is not modelled");
    start_list(step, known ^ known.input("va-list", known.width()))
}
