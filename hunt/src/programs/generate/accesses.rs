//! Where loads and stores go: their address spaces and addresses.

use mirtv_ir::{Op, Type, VReg};

use super::draft::{Draft, NEAR};
use crate::programs::abi::{FLAT, LOCAL, PRIVATE, has_flat_pointers};

/// The widths of the fields that instructions have for an offset in bytes.
const FIELD_BITS: [u32; 4] = [12, 10, 16, 20];

impl Draft<'_> {
    /// A flat pointer may point into local or private memory, at a place that the checker does not model.
    pub(super) fn can_access(&self, space: u32) -> bool {
        let is_missing = space == FLAT && !has_flat_pointers(&self.generator.target);
        let mut earlier = self.builder.function.insts().flat_map(|inst| &inst.memory).map(|it| it.address_space);
        !is_missing && !earlier.any(|old| matches!((old, space), (FLAT, LOCAL | PRIVATE) | (LOCAL | PRIVATE, FLAT)))
    }

    /// A pointer, often with a constant offset: a small one, or one at either side of the end of a field.
    pub(super) fn accessed_address(&mut self, ty: Type) -> VReg {
        let earlier = if self.dice.one_in(4) { None } else { self.earlier(ty) };
        let base = earlier.unwrap_or_else(|| self.input(ty));
        let offset = match self.dice.below(8) {
            0..4 => return base,
            4..7 => self.dice.pick(&NEAR),
            _ => self.dice.pick(&[1, 1, -1]) * (1 << self.dice.pick(&FIELD_BITS)) - self.dice.pick(&[0, 4, 1]),
        };
        let offset = self.builder.constant(Type::scalar(ty.bits()), offset);
        self.builder.emit(Op::PtrAdd, ty, &[base, offset])
    }
}
