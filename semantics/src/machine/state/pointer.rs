//! An address, with the memory that it is in.

use mirtv_ir::VReg;

use crate::domain::Region;
use crate::{Offset, Word};

#[derive(Clone, Copy)]
pub(crate) struct Pointer<'a> {
    pub region: Region,
    /// An offset, for an object.
    pub address: Word<'a>,
    /// The address as the program has it.
    pub raw: Word<'a>,
    pub address_space: u32,
    /// Whether each lane has its own bytes there.
    pub is_per_lane: bool,
    /// The virtual register that holds it, in generic code.
    pub register: Option<VReg>,
}

impl<'a> Pointer<'a> {
    pub(crate) fn plus(self, offset: Word<'a>) -> Self {
        let moved = |address: Word<'a>| address + offset.sext(address.width());
        Pointer { raw: moved(self.raw), address: moved(self.address), ..self }
    }

    /// Where the byte so far after this is, for telling apart those that have one base.
    pub(crate) fn byte(&self, index: u32) -> Offset {
        let Offset { base, offset } = self.address.as_offset();
        let mask = u128::MAX >> (128 - self.address.width().min(128));
        Offset { base, offset: offset.wrapping_add(index.into()) & mask }
    }
}
