//! What one run of the interpreter did, as plain data.
//!
//! The checker's own fuzzer compares two of these with code of its own, so nothing here knows of refinement.

mod observer;

use std::collections::BTreeMap;

pub use crate::domain::Region;
use mirtv_ir::Name;
use mirtv_ir::target::Exit;

use crate::Symbol;
use crate::domain::{Epoch, call_and_place};

pub struct Observation {
    /// The register units that were written.
    pub units: BTreeMap<Name, Unit>,
    /// The parts of units that the function writes or returns by name.
    pub named: Vec<Part>,
    pub events: Vec<Event>,
    /// Every access to memory that outlives the function, in order.
    pub accesses: Vec<Access>,
    pub grants: Vec<Grant>,
}

/// Bytes that a target may read though its source does not.
pub struct Grant {
    pub region: Region,
    pub address: u128,
    pub bytes: u64,
    /// Whether it may write them too.
    pub is_own: bool,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Or stopped in a call that does not return.
    Returned,
    UndefinedBehaviour,
    /// In `unreachable`, after a volatile store that may have stopped the machine.
    Halted,
    StillInLoop,
    /// The input cannot occur, or the domain does not know the ending.
    Unclear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bit {
    Is(bool),
    /// Undef or poison.
    Marked,
    /// The domain does not know it.
    Open,
}

pub struct Unit {
    pub is_scratch: bool,
    /// Whether a call of either function may clobber it, and it holds no result.
    pub is_clobbered: bool,
    pub initial: Vec<Bit>,
    pub last: Vec<Bit>,
}

/// Some bits of a unit, as they are at the end.
pub struct Part {
    pub unit: Name,
    pub low: usize,
    pub bits: Vec<Bit>,
    /// Whether a write to it loses the rest of its unit.
    pub loses_rest: bool,
}

pub enum Event {
    Sink {
        value: Vec<Bit>,
        as_lane_bit: Option<Vec<Bit>>,
    },
    Volatile(Access),
    Return(Return),
    FallOff,
    Call(Call),
    /// An atomic access at which no other memory is seen or changed.
    Relaxed(Call),
}

pub struct Call {
    pub callee: Callee,
    /// An argument that is in no register has its name for a unit.
    pub arguments: Vec<Part>,
    /// The names of its register mask.
    pub mask: &'static [&'static str],
    /// The index of its instruction.
    pub inst: usize,
}

#[derive(PartialEq)]
pub enum Callee {
    Address(Vec<Bit>),
    /// A function of the runtime library, or something that the machine does.
    Named(String),
    /// The other threads. A fence has no region.
    Atomic {
        region: Option<Region>,
        bytes: u32,
        reads: bool,
        writes: bool,
    },
}

pub struct Return {
    pub exit: Exit,
    pub address: Option<Vec<Bit>>,
    pub immediate: i64,
    pub results: Vec<Part>,
    /// The registers that it claims to write.
    pub definitions: Vec<Name>,
    pub is_tail: bool,
}

pub struct Access {
    pub region: Region,
    pub address: u128,
    pub address_bits: u32,
    pub bytes: u32,
    pub align: u64,
    pub stored: Option<Stored>,
    /// Whether it touches nothing, and only makes its bytes undef.
    pub forgets: bool,
    /// How many calls came before.
    pub calls: usize,
}

/// Both in the order of addresses.
pub struct Stored {
    pub value: Vec<Bit>,
    /// What the bytes held when the function started, or the last call returned.
    pub initial: Vec<Bit>,
}

impl Symbol {
    /// For a byte of ordinary memory or of a call's result: its address or its place in the register, and the number of the
    /// call that left it there, or 0.
    pub fn byte_at(self, argument: u128) -> Option<(u128, u32)> {
        match self {
            Symbol::Memory { region: Region::Space(_), epoch: Epoch::Entry, .. } => Some((argument, 0)),
            Symbol::Memory { region: Region::Space(_), epoch: Epoch::Call, .. } | Symbol::Returned(_) => {
                let (call, place) = call_and_place(argument);
                Some((place, call))
            }
            _ => None,
        }
    }
}
