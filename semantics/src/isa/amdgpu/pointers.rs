//! What a pointer of each address space names, and the casts between spaces.

use crate::machine::Step;
use crate::{Result, Word, unsupported};

const FLAT: u32 = 0;
const GLOBAL: u32 = 1;
const REGION: u32 = 2;
const LOCAL: u32 = 3;
const CONSTANT: u32 = 4;
const PRIVATE: u32 = 5;
const CONSTANT_32: u32 = 6;
/// LLVM treats the spaces from here on as global.
const FIRST_UNNAMED: u32 = 10;

pub(super) fn address<'a>(step: &Step<'_, 'a>, space: u32, pointer: Word<'a>) -> Result<Word<'a>> {
    if space == CONSTANT_32 { widen_constant_address(step, pointer) } else { Ok(pointer) }
}

pub(super) fn cast<'a>(step: &Step<'_, 'a>, from: u32, to: u32, pointer: Word<'a>) -> Result<Word<'a>> {
    let is_flat = |space| matches!(space, FLAT | GLOBAL | CONSTANT | FIRST_UNNAMED..);
    match (from, to) {
        _ if is_flat(from) && is_flat(to) => Ok(pointer),
        (_, CONSTANT_32) if is_flat(from) => Ok(pointer.zext(32)),
        (CONSTANT_32, _) if is_flat(to) => widen_constant_address(step, pointer),
        // Null is all ones in local and private memory.
        (FLAT, LOCAL | PRIVATE) => Ok(pointer.is(0).select(pointer.zext(32).ones(), pointer.zext(32))),
        _ => unsupported(format!("from address space {from} to {to}")),
    }
}

/// Lowering gives local and region variables their addresses, which no input stands for.
pub(super) fn has_fixed_globals(space: u32) -> bool {
    !matches!(space, REGION | LOCAL)
}

/// A 32-bit constant address has the high half that the function states.
fn widen_constant_address<'a>(step: &Step<'_, 'a>, low: Word<'a>) -> Result<Word<'a>> {
    let stated = step.function().other_keys.iter().find_map(|(_, text)| text.split_once("highBitsOf32BitAddress:"));
    let number = |text: &str| {
        text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
    };
    match stated.map_or(Some(0), |(_, rest)| number(rest.split_whitespace().next()?)) {
        Some(high) => Ok(Word::concat([low, low.number(32, high.into())])),
        None => unsupported("these high bits of a 32-bit address"),
    }
}
