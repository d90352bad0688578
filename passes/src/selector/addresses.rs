//! The parts of an address: a base, and a constant offset that fits the instruction.

use mirtv_ir::{Op, VReg};
use num_traits::ToPrimitive;

use crate::Builder;
use crate::banks::copy_to_bank;
use crate::cpu::Bank;

/// In code that cannot be reached, a chain of sums may be a cycle.
const MAX_SUMS: usize = 8;

/// The offsets, in bytes, that an instruction has room for.
#[derive(Clone, Copy)]
pub(super) struct Offsets {
    least: i64,
    most: i64,
    step: i64,
}

impl Offsets {
    pub(super) const NONE: Offsets = Offsets::unsigned(0);

    pub(super) const fn unsigned(bits: u32) -> Offsets {
        Offsets { least: 0, most: (1 << bits) - 1, step: 1 }
    }

    pub(super) const fn signed(bits: u32) -> Offsets {
        Offsets { least: -(1 << (bits - 1)), ..Offsets::unsigned(bits - 1) }
    }

    pub(super) const fn in_steps_of(self, step: i64) -> Offsets {
        Offsets { step, ..self }
    }

    fn contains(self, offset: i64) -> bool {
        (self.least..=self.most).contains(&offset) && offset % self.step == 0
    }
}

/// Takes constants off `pointer` for as long as their sum is among `offsets`. Gives the base, in `bank`, and that sum.
pub(super) fn fold(b: &Builder, pointer: VReg, bank: Bank, offsets: Offsets) -> (VReg, i64) {
    let (mut base, mut offset) = (pointer, 0i64);
    for _ in 0..MAX_SUMS {
        let Some((inner, constant)) = constant_sum(b, base) else { break };
        let constant = if bug!(b, OffsetLosesSign) { constant.saturating_abs() } else { constant };
        let Some(sum) = offset.checked_add(constant).filter(|&sum| offsets.contains(sum)) else { break };
        (base, offset) = (inner, sum);
    }
    (copy_to_bank(b, base, bank), offset)
}

/// The operands of the `G_PTR_ADD` that gives `pointer`, if it adds a constant.
fn constant_sum(b: &Builder, pointer: VReg) -> Option<(VReg, i64)> {
    let &[base, offset] = &b.match_def(before_copy(b, pointer), Op::PtrAdd)?[..] else { return None };
    let unused_bits = 64u32.checked_sub(b.bits_of(offset))?;
    let constant = b.constant_of(before_copy(b, offset))?.to_u64()?;
    // An offset is signed.
    Some((base, (constant << unused_bits) as i64 >> unused_bits))
}

/// Looks through a copy from sgprs.
fn before_copy(b: &Builder, x: VReg) -> VReg {
    let from = b.match_def(x, Op::Copy).and_then(|uses| uses.first().copied());
    from.filter(|&from| b.bank_of(from) == Some(Bank::Sgpr) && b.type_of(from) == b.type_of(x)).unwrap_or(x)
}
