//! The parts of a symbol's address. In the small code model, `ADRP` gives a symbol's page, and another instruction adds its
//! place in that page.
//!
//! That a symbol is within reach of an instruction holds for every program that links.

use mirtv_ir::Operand;

use crate::generic::single;
use crate::isa::cpu::Operands;
use crate::machine::Step;
use crate::{Result, Word, unsupported};

const PAGE_BITS: u32 = 12;

/// The target flags of each part. Any others name another address, such as that of an entry of the GOT.
pub(super) const PAGE: &str = "aarch64-page";
pub(super) const PLACE_IN_PAGE: &str = "aarch64-pageoff, aarch64-nc";
/// Those of the two parts of a thread-local variable's offset.
pub(super) const THREAD_HIGH: &str = "aarch64-hi12, aarch64-tls";
pub(super) const THREAD_LOW: &str = "aarch64-pageoff, aarch64-nc, aarch64-tls";

pub(super) fn symbol<'a>(x: &mut Operands<'_, '_, 'a>) -> Result<Word<'a>> {
    check_pointers(x.step)?;
    x.symbol(64)
}

fn check_pointers(step: &Step) -> Result<()> {
    if step.target().pointer_bits(0) == 64 { Ok(()) } else { unsupported("a pointer that has not 64 bits") }
}

fn low_part(address: Word) -> Word {
    address.slice(0, PAGE_BITS).zext(64)
}

/// As a difference, so that adding the low part gives the very term that a `G_GLOBAL_VALUE` does.
pub(super) fn page(address: Word) -> Word {
    address - low_part(address)
}

pub(super) fn place_in_page<'a>(x: &mut Operands<'_, '_, 'a>) -> Result<Word<'a>> {
    check_pointers(x.step)?;
    x.symbol_beside_its_part(64).map(low_part)
}

/// What `ADDXri` makes of `base` and its last two operands: a part of a symbol, and a shift that must be 0.
pub(super) fn add_part<'a>(x: &mut Operands<'_, '_, 'a>, base: Word<'a>) -> Result<Word<'a>> {
    let sum = match x.symbol_flags() {
        Some(PLACE_IN_PAGE) => base + place_in_page(x)?,
        flags => {
            let [address, thread] = x.thread_local(64)?;
            let low = low_part(address - thread);
            // The offset has 24 bits in each program that links.
            if flags == Some(THREAD_LOW) { base + low } else { base - thread + address - low }
        }
    };
    if x.imm()? == 0 { Ok(sum) } else { unsupported("a part of a symbol that is shifted") }
}

/// `G_ADD_LOW`.
pub(super) fn add_low(step: &mut Step) -> Result<()> {
    check_pointers(step)?;
    let symbol = match step.operand(1)?.flagged_symbol() {
        Some((PLACE_IN_PAGE, Operand::Global { offset, .. })) if i32::try_from(offset).is_err() => {
            return unsupported("an offset from a global that no code model reaches");
        }
        Some((PLACE_IN_PAGE, symbol)) => symbol,
        _ => return Err(step.odd_operand(1, &format!("is no global or pool constant with the flags {PLACE_IN_PAGE}"))),
    };
    single(step, |step| {
        let base = step.arg(0)?;
        if base.width() != 64 || step.result_type(0)?.bits() != 64 {
            return unsupported("these types");
        }
        let base = step.plain(base);
        step.keeps_origin = true;
        Ok((base + low_part(step.address_beside_its_part(&symbol, 64)?)).into())
    })
}
