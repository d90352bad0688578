//! Symbols as operands, the global offset table, and the thread's storage, which starts at the base of `$fs`.
//!
//! That a symbol fits its field holds for every program that links.

use mirtv_ir::Operand;

use crate::isa::cpu::Operands;
use crate::{Result, Word, unsupported};

/// The target flags of a global's entry in the global offset table.
pub(super) const GOT: &str = "x86-gotpcrel";
/// Those of a thread-local variable's offset from the thread pointer, and of the entry that holds that offset.
pub(super) const THREAD_OFFSET: &str = "x86-tpoff";
pub(super) const THREAD_GOT: &str = "x86-gottpoff";

/// A base, a scale, an index, a displacement and a segment.
const ADDRESS_OPERANDS: usize = 5;

/// Reads a number or a symbol.
pub(super) fn immediate<'a>(x: &mut Operands<'_, '_, 'a>, bits: u32) -> Result<Word<'a>> {
    match x.symbol_flags() {
        None => x.imm_word(bits),
        Some(THREAD_OFFSET) => Ok(thread_offset(x)?.zext(bits)),
        Some(_) => Ok(x.symbol(x.step.target().pointer_bits(0).max(bits))?.zext(bits)),
    }
}

fn thread_offset<'a>(x: &mut Operands<'_, '_, 'a>) -> Result<Word<'a>> {
    check_thread(x)?;
    x.thread_local(64).map(|[address, thread]| address - thread)
}

fn check_thread(x: &Operands) -> Result<()> {
    if x.step.target().pointer_bits(0) == 64 {
        Ok(())
    } else {
        unsupported("thread-local storage with narrow pointers")
    }
}

/// What the segment adds to the address that is read next, if it has one.
pub(super) fn segment_base<'a>(x: &Operands<'_, '_, 'a>, bits: u32) -> Result<Option<Word<'a>>> {
    let [base, _, index, displacement, segment] = next_address(x);
    if segment.is_physical("noreg") {
        return Ok(None);
    }
    // Such as the guard of the stack.
    if base.is_physical("noreg") && index.is_physical("noreg") && displacement.imm().is_some() {
        return unsupported("a field of the thread's control block");
    }
    check_thread(x)?;
    Ok(Some(x.thread_pointer(bits)))
}

/// Reads the next address if the 64 bits there are no memory of the program's, and gives them. They are an entry of the
/// global offset table, or the first field of the thread's control block, which holds the thread pointer.
pub(super) fn known_entry<'a>(x: &mut Operands<'_, '_, 'a>) -> Result<Option<Word<'a>>> {
    let [base, _, index, displacement, segment] = next_address(x);
    if base.is_physical("noreg")
        && index.is_physical("noreg")
        && displacement.imm() == Some(0)
        && segment.is_physical("fs")
    {
        check_thread(x)?;
        x.skip_many(ADDRESS_OPERANDS)?;
        x.ignore_memory_operand()?;
        return Ok(Some(x.thread_pointer(64)));
    }
    let Some((flags @ (GOT | THREAD_GOT), symbol)) = displacement.flagged_symbol().filter(|_| base.is_physical("rip"))
    else {
        return Ok(None);
    };
    if !index.is_physical("noreg") || !segment.is_physical("noreg") {
        return unsupported("an entry of the global offset table with an index");
    }
    // The base, the scale and the index.
    x.skip_many(3)?;
    let entry = if flags == THREAD_GOT && matches!(symbol, Operand::Global { offset: 0, .. }) {
        x.ignore_memory_operand()?;
        thread_offset(x)?
    } else {
        x.address_from_got(64)?
    };
    let _segment = x.skip()?;
    Ok(Some(entry))
}

fn next_address<'a>(x: &Operands<'_, '_, 'a>) -> [&'a Operand; ADDRESS_OPERANDS] {
    let inst = x.step.inst;
    std::array::from_fn(|index| &inst.operands[x.next + index])
}
