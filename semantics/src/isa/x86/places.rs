//! Where an operand lies: in a register, in memory, or in the instruction.

use mirtv_ir::target::File;

use super::symbols::{self, GOT, THREAD_GOT, THREAD_OFFSET};
use crate::isa::cpu::{Class, Kind, Operands, any_of, range};
use crate::machine::memory::Pointer;
use crate::{Result, Side, Value, Word, unsupported};

/// A write of 32 bits clears the high half. A narrower one keeps the rest.
pub(super) const fn general(bits: u32) -> Class {
    let name = ["gr8", "gr16", "gr32_nosp", "gr64_nosp"][bits.ilog2() as usize - 3];
    Class::new(name, File::General, bits).clearing(bits == 32)
}

/// The low `bits` of a vector register. Only AVX-512 can name those from 16 up.
pub(super) const fn vector(bits: u32) -> Class {
    let name = ["fr32", "fr64", "vr128", "vr256"][bits.ilog2() as usize - 5];
    Class {
        excludes: |name, _| name.get(3..).is_some_and(|number| number.parse().is_ok_and(|number: u8| number > 15)),
        ..Class::new(name, File::Float, bits)
    }
}

/// The accumulator of a width, and the register that holds the high half of a product or a dividend.
pub(super) const fn accumulators(bits: u32) -> [&'static str; 2] {
    [["al", "ah"], ["ax", "dx"], ["eax", "edx"], ["rax", "rdx"]][bits.ilog2() as usize - 3]
}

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
        let (class, none) = (general(self.bits), || Kind::Fixed("noreg"));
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
        let index = match x.count()? {
            _ if x.eat("noreg")? => None,
            1 => Some(read(x, bits)?),
            scale => Some(x.as_number(|x| read(x, bits))? * scale),
        };
        if is_relative && (index.is_some() || x.symbol_flags().is_none_or(|it| it == THREAD_OFFSET) || self.bits == 32)
        {
            return unsupported("an address that rests on the place of the instruction");
        }
        let displacement = match x.symbol_flags() {
            // Without `$rip`, the distance from the instruction to the entry is taken for an address.
            Some(GOT) if !is_relative && x.step.side() != Side::Source => {
                let distance = x.skip().map(|_| x.step.undef(bits))?;
                x.step.plain(distance)
            }
            Some(GOT | THREAD_GOT) => return unsupported("the address of an entry of the global offset table"),
            _ => symbols::immediate(x, bits)?,
        };
        Ok(index.map_or(base, |index| base + index) + displacement)
    }

    pub(super) fn pointer<'a>(self, x: &mut Operands<'_, '_, 'a>) -> Result<Pointer<'a>> {
        x.pointer(|x| {
            let segment = symbols::segment_base(x, self)?;
            let (offset, _segment) = (self.address(x, self.bits, |x, _| x.exact_word())?, x.skip()?);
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
        [bits.min(32), 8]
            .into_iter()
            .take(1 + usize::from(bits > 8))
            .map(move |stored| Place::Immediate { bits, stored })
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
        x.require_alignment(pointer, if is_aligned { bits / 8 } else { 1 });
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
        Ok(self.read_to_update(x)?.0)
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

/// The operands of several places, one after another.
pub(super) fn kinds(places: &[Place]) -> Vec<Kind> {
    places.iter().flat_map(|place| place.kinds()).collect()
}
