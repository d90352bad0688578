//! Where an operand lies: in a register, in memory, or in the instruction.

use super::classes::general;
use super::symbols::{self, GOT, THREAD_GOT, THREAD_OFFSET};
use crate::isa::cpu::{Class, Kind, Operands, any_of, range};
use crate::isa::operations::require_alignment;
use crate::machine::memory::Pointer;
use crate::{Result, Side, Value, Word, unsupported};

/// The width of addresses, and of the widest general registers.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub bits: u32,
}

impl Mode {
    /// The widths of operands, from `least` up.
    pub(super) fn sizes(self, least: u32) -> impl Iterator<Item = u32> {
        [8, 16, 32, 64].into_iter().filter(move |bits| (least..=self.bits).contains(bits))
    }

    /// A base, a scale, an index, a displacement and a segment.
    pub(super) fn address_kinds(self) -> Vec<Kind> {
        let class = general(self.bits);
        let none = || Kind::Fixed("noreg");
        let index = Class { excludes: |name, _| matches!(name, "esp" | "rsp"), ..class };
        let base = none().or(Kind::Fixed("rip")).or(Kind::Base(class)).or(Kind::Slot);
        let symbols = ["", GOT, THREAD_OFFSET, THREAD_GOT].map(Kind::Symbol);
        let displacement = symbols.into_iter().fold(range(i32::MIN.into()..=i32::MAX.into()), Kind::or);
        vec![base, any_of([1, 2, 4, 8]), none().or(index.into()), displacement, none().or(Kind::Fixed("fs"))]
    }

    /// Reads the operands of an address, up to its segment. `read` takes the low `bits` of each register.
    pub(super) fn address<'a>(
        self,
        x: &mut Operands<'_, '_, 'a>,
        bits: u32,
        read: fn(&mut Operands<'_, '_, 'a>, u32) -> Result<Word<'a>>,
    ) -> Result<Word<'a>> {
        let is_relative = x.eat("rip")?;
        let base = if is_relative || x.eat("noreg")? { x.number(bits, 0) } else { read(x, bits)? };
        let scale = x.count()?;
        let index = match scale {
            _ if x.eat("noreg")? => None,
            1 => Some(read(x, bits)?),
            _ => Some(x.as_number(|x| read(x, bits))? * scale),
        };
        let names_address = x.symbol_flags().is_some_and(|flags| flags != THREAD_OFFSET);
        if is_relative && (index.is_some() || !names_address || self.bits == 32) {
            return unsupported("an address that rests on the place of the instruction");
        }
        let displacement = match x.symbol_flags() {
            // Without `$rip`, the distance from the instruction to the entry is taken for an address.
            Some(GOT) if !is_relative && x.step.side() != Side::Source => {
                x.skip()?;
                let distance = x.step.undef(bits);
                x.step.plain(distance)
            }
            Some(GOT | THREAD_GOT) => return unsupported("the address of an entry of the global offset table"),
            _ => symbols::immediate(x, bits)?,
        };
        Ok(index.map_or(base, |index| base + index) + displacement)
    }

    pub(super) fn pointer<'a>(self, x: &mut Operands<'_, '_, 'a>) -> Result<Pointer<'a>> {
        x.pointer(|x| {
            let segment = symbols::segment_base(x, self.bits)?;
            let offset = self.address(x, self.bits, |x, _| x.exact_word())?;
            let _segment = x.skip()?;
            Ok(segment.map_or(offset, |base| base + offset).into())
        })
    }

    /// A register, and memory of as many bits.
    pub(super) fn places(self, class: Class) -> [Place; 2] {
        [Place::Register(class), self.memory(class.bits)]
    }

    pub(super) fn memory(self, bits: u32) -> Place {
        Place::Memory { mode: self, bits, is_aligned: false }
    }
}

/// Where an operand lies. Most instructions have a form for each, which its letter in their names tells.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Register(Class),
    /// If it `is_aligned`, an address that is no multiple of the size faults.
    Memory {
        mode: Mode,
        bits: u32,
        is_aligned: bool,
    },
    /// It has `stored` bits, whose sign is extended to `bits`. One of 32 may be a symbol.
    Immediate {
        bits: u32,
        stored: u32,
    },
}

impl Place {
    /// The widest immediate for an operand of `bits`, and the one of a byte.
    pub(super) fn immediates(bits: u32) -> impl Iterator<Item = Place> {
        let byte = (bits > 8).then_some(Place::Immediate { bits, stored: 8 });
        [Place::widest_immediate(bits)].into_iter().chain(byte)
    }

    pub(super) fn widest_immediate(bits: u32) -> Place {
        Place::Immediate { bits, stored: bits.min(32) }
    }

    /// As it stands in an opcode's name.
    pub(super) fn letter(self) -> String {
        match self {
            Place::Register(_) => "r".into(),
            Place::Memory { .. } => "m".into(),
            Place::Immediate { bits, stored } if stored < bits => format!("i{stored}"),
            Place::Immediate { .. } => "i".into(),
        }
    }

    pub(super) fn kinds(self) -> Vec<Kind> {
        match self {
            Place::Register(class) => vec![class.into()],
            Place::Memory { mode, .. } => mode.address_kinds(),
            Place::Immediate { bits, stored } => {
                let half = 1 << (stored - 1);
                let number = if stored < bits { range(-half..=half - 1) } else { Kind::any_number(bits) };
                vec![if stored == 32 { number.or(Kind::Symbol("")).or(Kind::Symbol(THREAD_OFFSET)) } else { number }]
            }
        }
    }

    /// The explicit result of an instruction that writes here.
    pub(super) fn result(self) -> Option<Class> {
        if let Place::Register(class) = self { Some(class) } else { None }
    }

    pub(super) fn pointer<'a>(self, x: &mut Operands<'_, '_, 'a>) -> Result<Option<Pointer<'a>>> {
        let Place::Memory { mode, bits, is_aligned } = self else { return Ok(None) };
        let pointer = mode.pointer(x)?;
        if is_aligned {
            require_alignment(x.step, pointer, bits / 8);
        }
        Ok(Some(pointer))
    }

    /// What lies here, and where that is if it is in memory.
    pub(super) fn read_to_update<'a>(self, x: &mut Operands<'_, '_, 'a>) -> Result<(Value<'a>, Option<Pointer<'a>>)> {
        let pointer = self.pointer(x)?;
        let value = match (self, pointer) {
            (Place::Memory { bits, .. }, Some(pointer)) => x.load(pointer, bits / 8)?,
            (Place::Immediate { bits, .. }, _) => symbols::immediate(x, bits)?.into(),
            _ => x.value()?,
        };
        Ok((value, pointer))
    }

    pub(super) fn read<'a>(self, x: &mut Operands<'_, '_, 'a>) -> Result<Value<'a>> {
        if matches!(self, Place::Memory { mode: Mode { bits: 64 }, bits: 64, .. })
            && let Some(address) = symbols::known_entry(x)?
        {
            return Ok(address.into());
        }
        let (value, _) = self.read_to_update(x)?;
        Ok(value)
    }

    pub(super) fn word<'a>(self, x: &mut Operands<'_, '_, 'a>) -> Result<Word<'a>> {
        let value = self.read(x)?;
        Ok(x.step.plain(value))
    }
}

/// Stores a result at `pointer`, or else gives it.
pub(super) fn write<'a>(
    x: &mut Operands<'_, '_, 'a>,
    pointer: Option<Pointer<'a>>,
    result: impl Into<Value<'a>>,
) -> Result<()> {
    let Some(pointer) = pointer else { return x.give(result) };
    let value = x.computed(result.into());
    x.store(pointer, value)
}

/// The operands of a move. A register that is written is a result, and no operand.
pub(super) fn kinds_of_move(to: Place, from: Place) -> Vec<Kind> {
    if to.result().is_some() { from.kinds() } else { kinds(&[to, from]) }
}

/// The operands of several places, one after another.
pub(super) fn kinds(places: &[Place]) -> Vec<Kind> {
    places.iter().flat_map(|place| place.kinds()).collect()
}
