//! What a run builds up, as data: registers, the log of memory, and the trace of events.
//!
//! Nothing here runs an instruction. The rest of the machine writes these, and refinement compares them.

mod accesses;
mod addresses;
mod call;
mod clock;
mod constants;
mod log;
mod pointer;
mod registers;
mod seals;
mod slot;
mod spans;
mod trace;

pub(crate) use accesses::{Access, Block, Caching, Content, Grant, Stores};
pub(super) use addresses::{
    PAGE_BYTES, address_of, aligned, fixed_address, fixed_pointer, global_address, global_pointer, misplaced,
    pointer_to,
};
pub(crate) use call::{Argument, Atomic, Call, Callee, Form, Writes};
pub(super) use clock::CLOCK_BITS;
pub(crate) use clock::{Clock, Halts};
pub(super) use constants::Constants;
pub(crate) use log::{Memory, Reading};
pub(crate) use pointer::Pointer;
pub(crate) use registers::{NamedRegisters, RegisterFile};
pub use seals::Seals;
pub(crate) use slot::{Origin, Slot, Taint};
pub(super) use spans::{Span, SpanIndex};
pub use trace::Spot;
pub(crate) use trace::{Event, Kind, Return, Sink, Trace};
