//! What one run of the interpreter did, as plain data.
//!
//! The checker's own fuzzer compares two of these with code of its own, so nothing here knows of refinement.

use std::collections::BTreeMap;

use mirtv_ir::Name;
use mirtv_ir::target::{Exit, Layout, Piece, Rest, Role};

use crate::domain::Lane;
pub use crate::domain::Region;
use crate::machine::events::Kind;
use crate::machine::memory::{self, Reading};
use crate::machine::registers::RegisterFile;
use crate::{Outcome, Value, Word};

pub struct Observation {
    /// The register units that were written.
    pub units: BTreeMap<Name, Unit>,
    /// The parts of units that the function writes or returns by name.
    pub named: Vec<Part>,
    pub events: Vec<Event>,
    /// Every access to memory that outlives the function, in order.
    pub accesses: Vec<Access>,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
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
    Sink { value: Vec<Bit>, as_lane_bit: Option<Vec<Bit>> },
    Volatile(Access),
    Return(Return),
    FallOff,
}

pub struct Return {
    pub exit: Exit,
    pub address: Option<Vec<Bit>>,
    pub immediate: i64,
    pub results: Vec<Part>,
    /// The registers that it claims to write.
    pub definitions: Vec<Name>,
}

pub struct Access {
    pub region: Region,
    pub address: u128,
    pub address_bits: u32,
    pub bytes: u32,
    pub align: u64,
    pub stored: Option<Stored>,
}

/// Both in the order of addresses.
pub struct Stored {
    pub value: Vec<Bit>,
    /// What the bytes held when the function started.
    pub initial: Vec<Bit>,
}

impl<'a> Outcome<'a> {
    pub fn ending(&self) -> Ending {
        match [self.impossible, self.ub, self.unfinished].map(truth) {
            [Some(false), Some(true), Some(false)] if truth(self.plainly_excused) == Some(false) => Ending::Halted,
            [Some(false), Some(true), _] => Ending::UndefinedBehaviour,
            [Some(false), Some(false), Some(true)] => Ending::StillInLoop,
            [Some(false), Some(false), Some(false)] => Ending::Returned,
            _ => Ending::Unclear,
        }
    }

    /// `None` if the domain does not know which events and accesses took place, or where. Each undef bit is seen as `undef`.
    pub fn observe(&self, undef: Bit) -> Option<Observation> {
        Observer { outcome: self, undef }.observation()
    }
}

struct Observer<'o, 'a> {
    outcome: &'o Outcome<'a>,
    undef: Bit,
}

impl<'a> Observer<'_, 'a> {
    fn observation(&self) -> Option<Observation> {
        let start = RegisterFile::new(self.outcome.setting, self.outcome.truth());
        let unit = |(unit, width): (&Piece, u32)| {
            let [initial, last] =
                [&start, &self.outcome.registers].map(|file| self.bits(file.read_piece(unit, width, Lane::This)));
            (unit.unit.clone(), Unit { is_scratch: unit.role == Role::Scratch, initial, last })
        };
        let units = self.outcome.registers.written().map(unit).collect();
        let mut named = Vec::new();
        for (name, width) in self.outcome.observed.iter() {
            named.extend(self.parts(&self.outcome.setting.layout(name).ok()?, *width));
        }
        let mut events = Vec::new();
        for event in self.outcome.events.iter() {
            if truth(event.guard)? {
                events.push(self.event(&event.kind)?);
            }
        }
        let mut accesses = Vec::new();
        for access in self.outcome.memory.accesses(self.outcome.memory.logged()) {
            if matches!(access.pointer.region, Region::Space(_)) && truth(access.guard)? {
                accesses.push(self.access(access)?);
            }
        }
        Some(Observation { units, named, events, accesses })
    }

    fn parts(&self, layout: &Layout, opaque_width: u32) -> Vec<Part> {
        let part = |piece: &Piece| Part {
            unit: piece.unit.clone(),
            low: piece.low() as usize,
            bits: self.bits(self.outcome.registers.read_piece(piece, opaque_width, Lane::This)),
            loses_rest: matches!(piece.part, Some((_, Rest::Lost))),
        };
        layout.pieces.iter().map(part).collect()
    }

    fn event(&self, kind: &Kind<'a>) -> Option<Event> {
        Some(match kind {
            Kind::Sink(sink) => Event::Sink {
                value: self.bits(sink.value),
                as_lane_bit: sink.as_lane_bit.map(|value| self.bits(value)),
            },
            Kind::Volatile(access) => Event::Volatile(self.access(access)?),
            Kind::Call(_) | Kind::Relaxed(_) => return None,
            Kind::Return(None) => Event::FallOff,
            Kind::Return(Some(it)) => Event::Return(Return {
                exit: it.exit,
                address: it.address.map(|value| self.bits(value)),
                immediate: it.immediate,
                results: it.results.iter().flat_map(|(_, layout)| self.parts(layout, 64)).collect(),
                definitions: it.definitions.iter().map(|&name| name.clone()).collect(),
            }),
        })
    }

    fn access(&self, access: &memory::Access<'a>) -> Option<Access> {
        let memory::Access { pointer, bytes, align, .. } = *access;
        let address = pointer.address.known()?.to_u128()?;
        let at_start = Reading { pointer, bytes, lane: Lane::This, logged: 0, initial: None };
        let stored = match access.stored {
            Some(value) => {
                Some(Stored { value: self.bits(value), initial: self.bits(self.outcome.memory.read(at_start).ok()?) })
            }
            None => None,
        };
        Some(Access { region: pointer.region, address, address_bits: pointer.address.width(), bytes, align, stored })
    }

    /// The lowest first.
    fn bits(&self, value: Value<'a>) -> Vec<Bit> {
        let none = value.bits.like(0);
        let [poison, undef, bits] =
            [value.poison.unwrap_or(none), value.undef.unwrap_or(none), value.bits].map(each_bit);
        let bit = |index: usize| match (poison[index], undef[index], bits[index]) {
            (Some(true), ..) => Bit::Marked,
            (Some(false), Some(true), _) => self.undef,
            (Some(false), Some(false), Some(bit)) => Bit::Is(bit),
            _ => Bit::Open,
        };
        (0..bits.len()).map(bit).collect()
    }
}

fn truth(word: Word) -> Option<bool> {
    word.known().map(|bit| bit.is_ones())
}

fn each_bit(word: Word) -> Vec<Option<bool>> {
    match word.known() {
        Some(known) => (0..word.width()).map(|index| Some(known.bit(index))).collect(),
        None => (0..word.width()).map(|index| truth(word.bit(index))).collect(),
    }
}
