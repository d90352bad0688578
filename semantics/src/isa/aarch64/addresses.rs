//! Addresses in the small code model: `ADRP` gives a symbol's page, and `G_ADD_LOW` adds its place in that page.
//!
//! That the page is within reach of the instruction holds for every program that links.

use mirtv_ir::{Inst, Operand, RegFlags};

use crate::generic::single;
use crate::machine::Step;
use crate::{Result, Word, unsupported};

const PAGE_BITS: u32 = 12;

/// The target flags of each part. Any others name another address, such as that of an entry of the GOT.
const PAGE: &str = "aarch64-page";
const PLACE_IN_PAGE: &str = "aarch64-pageoff, aarch64-nc";

pub(super) fn page(step: &mut Step) -> Result<()> {
    single(step, |step| Ok((address(step, &symbol(step, 0, PAGE)?)? >> PAGE_BITS << PAGE_BITS).into()))
}

pub(super) fn add_low(step: &mut Step) -> Result<()> {
    let symbol = symbol(step, 1, PLACE_IN_PAGE)?;
    single(step, |step| {
        if adds_to_page_of(step, &symbol)? {
            // The sum is then the very term that a `G_GLOBAL_VALUE` gives, wherever the `ADRP` stands.
            step.operand(0)?;
            return Ok(address(step, &symbol)?.into());
        }
        let base = step.arg(0)?;
        if base.width() != 64 {
            return unsupported("these types");
        }
        Ok((step.plain(base) + address(step, &symbol)?.slice(0, PAGE_BITS).zext(64)).into())
    })
}

/// Whether the only definition of operand 0 is an `ADRP` of `symbol`.
fn adds_to_page_of(step: &Step, symbol: &Operand) -> Result<bool> {
    let is_its_page = |inst: &Inst| {
        let named = inst.operands.first().and_then(Operand::flagged_symbol);
        inst.opcode.name() == "ADRP" && named.is_some_and(|(flags, named)| flags == PAGE && named == *symbol)
    };
    let base = step.reg(0)?;
    let whole = base.vreg().filter(|_| base.sub.is_none() && !base.flags.intersects(RegFlags::UNDEF | RegFlags::DEF));
    Ok(whole.and_then(|vreg| step.definition(vreg)).is_some_and(is_its_page))
}

fn symbol(step: &Step, index: usize, flags: &str) -> Result<Operand> {
    match step.operand(index)?.flagged_symbol() {
        Some((_, Operand::Global { offset, .. })) if i32::try_from(offset).is_err() => {
            unsupported("an offset from a global that no code model reaches")
        }
        Some((stated, symbol)) if stated == flags => Ok(symbol),
        _ => Err(step.odd_operand(index, &format!("is no global or pool constant with the flags {flags}"))),
    }
}

fn address<'a>(step: &mut Step<'_, 'a>, symbol: &Operand) -> Result<Word<'a>> {
    if step.result_type(0)?.bits() != 64 || step.target().pointer_bits(0) != 64 {
        return unsupported("a pointer that has not 64 bits");
    }
    step.keeps_origin = true;
    step.address(symbol, 64)
}
