//! Reading an [`Observation`] off an outcome whose values are known.

use mirtv_ir::target::{Layout, Piece, Rest, Role};

use super::{Access, Bit, Call, Callee, Ending, Event, Grant, Observation, Part, Return, Stored, Unit};
use crate::domain::Lane;
use crate::machine::state;
use crate::machine::state::{Block, Content, Kind, Pointer, Reading, RegisterFile, Stores};
use crate::{Outcome, Value, Word};

/// A run that touches a longer block is not observed.
const LONGEST_BLOCK: u32 = 2048;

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
                let address = grant.pointer.address.known_number()?;
                let is_own = grant.stores != Stores::Never;
                grants.push(Grant { region: grant.pointer.region, address, bytes: grant.bytes, is_own });
            }
        }
        Some(Observation { units, named, events, accesses: self.accesses()?, grants })
    }

    fn accesses(&self) -> Option<Vec<Access>> {
        let memory = &self.outcome.memory;
        let mut accesses = Vec::new();
        for place in 0..memory.logged() {
            for access in memory.accesses_in(place..place + 1).filter(|access| access.pointer.region.is_shared()) {
                if truth(access.guard)? {
                    accesses.push(self.access(access)?);
                }
            }
            for block in memory.blocks_in(place..place + 1).filter(|block| block.pointer.region.is_shared()) {
                if truth(block.guard)? && block.length.known_number()? != 0 {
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

    fn call(&self, call: &state::Call<'a>) -> Call {
        let argument = |argument: &state::Argument<'a>| Part {
            unit: argument.piece.as_ref().map_or(&argument.name, |piece| &piece.unit).clone(),
            low: argument.piece.as_ref().map_or(0, |piece| piece.low() as usize),
            bits: self.bits(argument.value),
            loses_rest: false,
        };
        let callee = match &call.callee {
            state::Callee::Address(address) => Callee::Address(self.bits(*address)),
            state::Callee::Runtime(name) => Callee::Named(format!("&{name}")),
            state::Callee::Operation(what) => Callee::Named(what.clone()),
            &state::Callee::Atomic(state::Atomic { region, bytes, reads, ref writes, .. }) => {
                Callee::Atomic { region, bytes, reads, writes: *writes != state::Writes::Nothing }
            }
        };
        Call {
            callee,
            arguments: call.arguments.iter().map(argument).collect(),
            mask: call.mask.map_or(&[], |it| it.names),
            inst: call.inst,
        }
    }

    fn access(&self, access: &state::Access<'a>) -> Option<Access> {
        let load = Access { align: access.align, ..self.load(access.pointer, access.bytes, access.era)? };
        match access.stored {
            Some(value) => self.store(load, access.pointer, value),
            None => Some(load),
        }
    }

    /// `place` is that of the block in the log.
    fn block(&self, block: &Block<'a>, place: usize) -> Option<Access> {
        let load = self.load(block.pointer, block.length.known_number()?.try_into().ok()?, block.era)?;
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
        let (region, address, address_bits) =
            (pointer.region, pointer.address.known_number()?, pointer.address.width());
        let calls = era.known_number()? as usize;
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

fn each_bit(word: Word) -> Vec<Option<bool>> {
    match word.known() {
        Some(known) => (0..word.width()).map(|index| Some(known.bit(index))).collect(),
        None => (0..word.width()).map(|index| truth(word.bit(index))).collect(),
    }
}
