//! How a meaning gets at memory. Each access ends as an entry of the log, [`Memory`](super::state::Memory).

mod access;
mod allocation;
mod blocks;
mod claims;
mod objects;
mod slots;
mod windows;

pub(crate) use super::state::Pointer;
pub(super) use claims::is_misaligned;
pub(crate) use claims::{Claims, Direction};
