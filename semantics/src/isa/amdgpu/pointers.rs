//! What a pointer of each address space names, and the casts between spaces.
//!
//! A flat pointer whose high half is that of an aperture names local or private memory, at its low half. This follows
//! "Address Spaces" in LLVM's `AMDGPUUsage`, and `legalizeAddrSpaceCast`.

use super::cpus::Gpu;
use crate::generic::single;
use crate::machine::Step;
use crate::{OrUnsupported, Result, Word, unsupported};

pub(super) const FLAT: u32 = 0;
pub(super) const GLOBAL: u32 = 1;
pub(super) const REGION: u32 = 2;
pub(super) const LOCAL: u32 = 3;
pub(super) const CONSTANT: u32 = 4;
pub(super) const PRIVATE: u32 = 5;
pub(super) const CONSTANT_32: u32 = 6;
pub(super) const BUFFER_RESOURCE: u32 = 8;
/// LLVM treats the spaces from here on as global.
const FIRST_UNNAMED: u32 = 10;

/// Each window, and the register that holds the high half of its addresses.
const APERTURES: [(u32, &str); 2] = [(LOCAL, "$src_shared_base_hi"), (PRIVATE, "$src_private_base_hi")];

pub(super) fn address<'a>(step: &Step<'_, 'a>, space: u32, pointer: Word<'a>) -> Result<Word<'a>> {
    if space == CONSTANT_32 { widen_constant_address(step, pointer) } else { Ok(pointer) }
}

pub(super) fn cast<'a>(gpu: Gpu, step: &mut Step<'_, 'a>, from: u32, to: u32, pointer: Word<'a>) -> Result<Word<'a>> {
    let is_flat = |space| matches!(space, FLAT | GLOBAL | CONSTANT | FIRST_UNNAMED..);
    match (from, to) {
        _ if is_flat(from) && is_flat(to) => Ok(pointer),
        (_, CONSTANT_32) if is_flat(from) => Ok(pointer.zext(32)),
        (CONSTANT_32, _) if is_flat(to) => widen_constant_address(step, pointer),
        // Null is all ones in local and private memory.
        (FLAT, LOCAL | PRIVATE) => Ok(pointer.is(0).select(pointer.zext(32).ones(), pointer.zext(32))),
        (LOCAL | PRIVATE, FLAT) => {
            let flat = Word::concat([pointer, readable_aperture(gpu, step, from)?]);
            Ok(pointer.eq(pointer.ones()).select(flat.like(0), flat))
        }
        _ => unsupported(format!("from address space {from} to {to}")),
    }
}

/// `llvm.amdgcn.addrspacecast.nonnull`, of which null gives poison.
pub(super) fn cast_other_than_null(gpu: Gpu, step: &mut Step) -> Result<()> {
    let spaces = [step.arg_type(1)?, step.result_type(0)?].map(|ty| ty.address_space().filter(|_| ty.is_pointer()));
    single(step, |step| {
        let pointer = step.arg(1)?;
        let pointer = step.plain(pointer);
        let (null, cast) = match spaces {
            [Some(FLAT), Some(LOCAL | PRIVATE)] => (pointer.like(0), pointer.zext(32)),
            [Some(from @ (LOCAL | PRIVATE)), Some(FLAT)] => {
                (pointer.ones(), Word::concat([pointer, readable_aperture(gpu, step, from)?]))
            }
            _ => return unsupported("these types"),
        };
        step.poison_if(pointer.eq(null));
        Ok(cast.into())
    })
}

/// `llvm.amdgcn.is.shared` and `is.private`.
pub(super) fn is_in_window(gpu: Gpu, step: &mut Step, space: u32) -> Result<()> {
    if step.arg_type(1)?.bits() != 64 || step.result_type(0)?.bits() != 1 {
        return unsupported("these types");
    }
    let aperture = readable_aperture(gpu, step, space)?;
    step.compute(|_, [pointer]| pointer.slice(32, 32).eq(aperture))
}

/// The high halves of the apertures. They differ, and null lies in neither.
fn apertures<'a>(step: &mut Step<'_, 'a>) -> [(u32, Word<'a>); 2] {
    let both = APERTURES.map(|(space, register)| (space, step.number(1, 0).input(register, 32)));
    let [(_, local), (_, private)] = both;
    step.rule_out(local.eq(private) | local.is(0) | private.is(0));
    both
}

fn readable_aperture<'a>(gpu: Gpu, step: &mut Step<'_, 'a>, wanted: u32) -> Result<Word<'a>> {
    if gpu.generation < 9 {
        return unsupported("an aperture, which before gfx9 is loaded from the queue");
    }
    if wanted == PRIVATE && gpu.has_global_scratch() {
        return unsupported("a flat pointer to private memory that all lanes can reach");
    }
    let found = apertures(step).into_iter().find(|&(space, _)| space == wanted);
    let (_, high_half) = found.or_unsupported("this address space")?;
    Ok(high_half)
}

/// For each window: whether a flat pointer lies in it, its address space, and the address there.
pub(super) fn windows<'a>(step: &mut Step<'_, 'a>, pointer: Word<'a>) -> [(Word<'a>, u32, Word<'a>); 2] {
    apertures(step).map(|(space, high)| (pointer.slice(32, 32).eq(high), space, pointer.slice(0, 32)))
}

/// Whether one of two flat pointers lies in an aperture that the other does not.
pub(super) fn leaves_aperture<'a>(step: &mut Step<'_, 'a>, pointers: [Word<'a>; 2]) -> Word<'a> {
    let [ours, theirs] = pointers.map(|pointer| windows(step, pointer).map(|(is_inside, ..)| is_inside));
    (ours[0] ^ theirs[0]) | (ours[1] ^ theirs[1])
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
