//! What one run of the interpreter did, as plain data.
//!
//! The checker's own fuzzer compares two of these with code of its own, so nothing here knows of refinement.

use std::collections::BTreeMap;

use mirtv_ir::Name;
use mirtv_ir::target::{Exit, Layout, Piece, Rest, Role};

pub use crate::domain::Region;
use crate::domain::{CALL_BITS, Epoch, Lane};
use crate::machine::calls;
use crate::machine::events::Kind;
use crate::machine::memory::{self, Block, Content, Pointer, Reading};
use crate::machine::registers::RegisterFile;
use crate::{Outcome, Symbol, Value, Word};

/// A run that touches a longer block is not observed.
const LONGEST_BLOCK: u32 = 2048;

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
        let mut eras = vec![0];
        for event in self.events.iter() {
            if let (Kind::Call(call), true) = (&event.kind, truth(event.guard)?) {
                eras.push(call.logged + 1);
            }
        }
        Observer { outcome: self, undef, eras }.observation()
    }
}

impl Symbol {
    /// For a byte of ordinary memory or of a call's result: its address or its place in the register, and the number of the
    /// call that left it there, or 0.
    pub fn byte_at(self, argument: u128) -> Option<(u128, u32)> {
        match self {
            Symbol::Memory { region: Region::Space(_), epoch: Epoch::Entry, .. } => Some((argument, 0)),
            Symbol::Memory { region: Region::Space(_), epoch: Epoch::Call, .. } | Symbol::Returned(_) => {
                Some((argument >> CALL_BITS, argument as u32))
            }
            _ => None,
        }
    }
}

struct Observer<'o, 'a> {
    outcome: &'o Outcome<'a>,
    undef: Bit,
    /// How long the log of memory was at the start, and when each call returned.
    eras: Vec<usize>,
}

impl<'a> Observer<'_, 'a> {
    fn observation(&self) -> Option<Observation> {
        let start = RegisterFile::new(self.outcome.setting, self.outcome.truth());
        let unit = |(unit, width): (&Piece, u32)| {
            let [initial, last] =
                [&start, &self.outcome.registers].map(|file| self.bits(file.read_piece(unit, width, Lane::This)));
            let is_clobbered = !self.outcome.setting.calls.is_observed(&unit.unit);
            (unit.unit.clone(), Unit { is_scratch: unit.role == Role::Scratch, is_clobbered, initial, last })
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
        let mut grants = Vec::new();
        for grant in &self.outcome.grants {
            if truth(grant.guard)? {
                let (region, address) = (grant.pointer.region, number(grant.pointer.address)?);
                grants.push(Grant {
                    region,
                    address,
                    bytes: grant.bytes,
                    is_own: grant.stores != crate::machine::memory::Stores::Never,
                });
            }
        }
        Some(Observation { units, named, events, accesses: self.accesses()?, grants })
    }

    fn accesses(&self) -> Option<Vec<Access>> {
        let (memory, mut accesses) = (&self.outcome.memory, Vec::new());
        let is_shared = |pointer: Pointer| matches!(pointer.region, Region::Space(_));
        for place in 0..memory.logged() {
            for access in memory.accesses_in(place..place + 1).filter(|access| is_shared(access.pointer)) {
                if truth(access.guard)? {
                    accesses.push(self.access(access)?);
                }
            }
            for block in memory.blocks_in(place..place + 1).filter(|block| is_shared(block.pointer)) {
                if truth(block.guard)? && number(block.length)? != 0 {
                    accesses.push(self.block(block, place)?);
                }
            }
        }
        Some(accesses)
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
            Kind::Call(call) => Event::Call(self.call(call)),
            Kind::Relaxed(call) => Event::Relaxed(self.call(call)),
            Kind::Return(None) => Event::FallOff,
            Kind::Return(Some(it)) => Event::Return(Return {
                exit: it.exit,
                address: it.address.map(|value| self.bits(value)),
                immediate: it.immediate,
                results: it.results.iter().flat_map(|(_, layout)| self.parts(layout, 64)).collect(),
                definitions: it.definitions.iter().map(|&name| name.clone()).collect(),
                is_tail: it.is_tail,
            }),
        })
    }

    fn call(&self, call: &calls::Call<'a>) -> Call {
        let argument = |argument: &calls::Argument<'a>| Part {
            unit: argument.piece.as_ref().map_or(&argument.name, |piece| &piece.unit).clone(),
            low: argument.piece.as_ref().map_or(0, |piece| piece.low() as usize),
            bits: self.bits(argument.value),
            loses_rest: false,
        };
        let callee = match &call.callee {
            calls::Callee::Address(address) => Callee::Address(self.bits(*address)),
            calls::Callee::Runtime(name) => Callee::Named(format!("&{name}")),
            calls::Callee::Operation(what) => Callee::Named(what.clone()),
            &calls::Callee::Atomic(calls::Atomic { region, bytes, reads, ref writes, .. }) => {
                Callee::Atomic { region, bytes, reads, writes: *writes != calls::Writes::Nothing }
            }
        };
        Call {
            callee,
            arguments: call.arguments.iter().map(argument).collect(),
            mask: call.mask.map_or(&[], |it| it.names),
            inst: call.inst,
        }
    }

    fn access(&self, access: &memory::Access<'a>) -> Option<Access> {
        let load = Access { align: access.align, ..self.load(access.pointer, access.bytes, access.era)? };
        access.stored.into_iter().try_fold(load, |load, value| self.store(load, access.pointer, value))
    }

    /// `place` is that of the block in the log.
    fn block(&self, block: &Block<'a>, place: usize) -> Option<Access> {
        let load = self.load(block.pointer, number(block.length)?.try_into().ok()?, block.era)?;
        match block.stored {
            Some(Content::Undef) => Some(Access { forgets: true, ..load }),
            _ if load.bytes > LONGEST_BLOCK => None,
            Some(_) => {
                let value = self.read(block.pointer, load.bytes, place + 1)?;
                self.store(load, block.pointer, value)
            }
            None => Some(load),
        }
    }

    fn load(&self, pointer: Pointer<'a>, bytes: u32, era: Word<'a>) -> Option<Access> {
        let (region, address, address_bits) = (pointer.region, number(pointer.address)?, pointer.address.width());
        let calls = number(era)? as usize;
        Some(Access { region, address, address_bits, bytes, align: 1, stored: None, forgets: false, calls })
    }

    fn store(&self, access: Access, pointer: Pointer<'a>, value: Value<'a>) -> Option<Access> {
        let initial = self.read(pointer, access.bytes, *self.eras.get(access.calls)?)?;
        Some(Access { stored: Some(Stored { value: self.bits(value), initial: self.bits(initial) }), ..access })
    }

    /// What some bytes hold after so much of the log.
    fn read(&self, pointer: Pointer<'a>, bytes: u32, logged: usize) -> Option<Value<'a>> {
        let initial = Some(Value::undefined(pointer.address.number(8 * bytes, 0)));
        self.outcome.memory.read(Reading { pointer, bytes, lane: Lane::This, logged, initial }).ok()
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

fn number(word: Word) -> Option<u128> {
    word.known()?.to_u128()
}

fn each_bit(word: Word) -> Vec<Option<bool>> {
    match word.known() {
        Some(known) => (0..word.width()).map(|index| Some(known.bit(index))).collect(),
        None => (0..word.width()).map(|index| truth(word.bit(index))).collect(),
    }
}
