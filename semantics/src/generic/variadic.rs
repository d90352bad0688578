//! The lists of variadic arguments. What a list holds is each target's own, and `G_VAARG` is not modelled.

use super::pointers::pointer;
use crate::machine::state::Pointer;
use crate::machine::{Claims, Direction, Step};
use crate::{OrUnsupported, Result, Word, unsupported};

/// `llvm.va_copy`: to the first list, from the second.
pub(super) fn copy(step: &mut Step) -> Result<()> {
    let (to, from, bytes) = (list(step, 1)?, list(step, 2)?, list_bytes(step)?);
    let content = step.load(from, bytes, Claims::NOTHING)?;
    step.store(to, content, Claims::NOTHING)
}

/// `G_VASTART`, where `content` is the list in the order of addresses.
pub(crate) fn start_list<'a>(step: &mut Step<'_, 'a>, content: Word<'a>) -> Result<()> {
    let (to, claims) = (list(step, 0)?, step.claims(Direction::Store)?);
    if claims.is_volatile() {
        return unsupported("a volatile access");
    }
    step.store(to, content.into(), claims)
}

pub(crate) fn list_bytes(step: &Step) -> Result<u32> {
    step.isa().list_bytes(step.target()).or_unsupported("this target's list of variadic arguments")
}

/// A list is aligned as a pointer is.
fn list<'a>(step: &mut Step<'_, 'a>, index: usize) -> Result<Pointer<'a>> {
    let pointer = pointer(step, index)?;
    step.ub_if(pointer.raw.zext((pointer.raw.width() / 8).max(2).ilog2()).any());
    Ok(pointer)
}
