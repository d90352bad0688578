//! Where an instruction's bytes are.

use super::buffers::Buffer;
use crate::machine::memory::Pointer;

pub(super) enum Location<'a> {
    Pointer(Pointer<'a>),
    Buffer(Buffer<'a>),
}
