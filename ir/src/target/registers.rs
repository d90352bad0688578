//! Looking up the names of physical registers, classes and sub-registers in a description.

use smallvec::{SmallVec, smallvec};

use super::description::{Bank, Description, File, Rest, Role, Width};
use super::{Target, pattern};
use crate::Name;

/// The registers of one target.
#[derive(Clone, Copy)]
pub struct Registers {
    description: &'static Description,
    register_bits: Option<u32>,
}

/// The bits of one unit that a register names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub unit: Name,
    /// `None` for an opaque unit, which is as wide as its use.
    pub unit_bits: Option<u32>,
    pub role: Role,
    pub bank: Bank,
    /// `None` if the piece is the whole unit.
    pub part: Option<(Field, Rest)>,
}

/// `bits` bits, from bit `low` up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub low: u32,
    pub bits: u32,
}

impl Piece {
    pub fn low(&self) -> u32 {
        self.part.map_or(0, |(field, _)| field.low)
    }

    pub fn bits(&self) -> Option<u32> {
        self.part.map(|(field, _)| field.bits).or(self.unit_bits)
    }

    pub fn whole(&self) -> Piece {
        Piece { part: None, ..self.clone() }
    }
}

/// Where a physical register lies, the lowest piece first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub pieces: SmallVec<[Piece; 2]>,
}

impl From<Piece> for Layout {
    fn from(piece: Piece) -> Layout {
        Layout { pieces: smallvec![piece] }
    }
}

impl Layout {
    /// `None` for an opaque register.
    pub fn width(&self) -> Option<u32> {
        self.pieces.iter().map(Piece::bits).sum()
    }
}

impl Registers {
    pub fn of(target: &Target) -> Registers {
        let register_bits = target.variant().map(|variant| variant.register_bits);
        Registers { description: target.description(), register_bits }
    }

    /// `None` for a name that the description lacks. If it lists no units, each name is an opaque unit.
    pub fn layout(&self, name: &str) -> Option<Layout> {
        if name == "noreg" {
            return None;
        }
        if let Some(piece) = self.view(name).or_else(|| self.unit(name)) {
            return Some(piece.into());
        }
        let pieces = match self.description.groups.iter().find(|(group, _)| *group == name) {
            Some((_, units)) => units.iter().map(|unit| self.unit(unit)).collect::<Option<_>>(),
            None if self.description.has_tuples => name.split('_').map(|unit| self.unit(unit)).collect(),
            None => None,
        };
        let layout = Layout { pieces: pieces? };
        layout.width().map(|_| layout)
    }

    fn unit(&self, name: &str) -> Option<Piece> {
        let Some(units) = self.description.units else {
            let role = if self.description.zeros.contains(&name) { Role::Zero } else { Role::General };
            return Some(Piece { unit: name.into(), unit_bits: None, role, bank: Bank::Uniform, part: None });
        };
        let (unit, number) = units.iter().find_map(|unit| Some((unit, pattern::read(unit.name, name)?)))?;
        let unit_bits = self.bits(unit.width, number, None);
        Some(Piece { unit: pattern::write(unit.name, number), unit_bits, role: unit.role, bank: unit.bank, part: None })
    }

    fn view(&self, name: &str) -> Option<Piece> {
        let views = self.description.views;
        let (view, number) = views.iter().find_map(|view| Some((view, pattern::read(view.name, name)?)))?;
        let unit = self.unit(&pattern::write(view.unit, number))?;
        let bits_above = unit.unit_bits?.checked_sub(view.low + view.bits)?;
        let is_whole = view.low == 0 && bits_above == 0;
        let part = (!is_whole).then_some((Field { low: view.low, bits: view.bits }, view.rest));
        Some(Piece { part, ..unit })
    }

    /// The bank of a bank or class, and a class's width where a wave has `lanes` lanes.
    pub fn class(&self, name: &str, lanes: u32) -> Option<(Bank, Option<u32>)> {
        let classes = self.description.classes;
        let (class, number) = classes.iter().find_map(|class| Some((class, pattern::read(class.name, name)?)))?;
        Some((class.bank, self.bits(class.width, number, Some(lanes))))
    }

    pub fn file_of_class(&self, name: &str) -> Option<File> {
        self.description.classes.iter().find(|class| pattern::read(class.name, name).is_some()).map(|class| class.file)
    }

    pub fn file_of_unit(&self, name: &str) -> Option<File> {
        self.description.units?.iter().find(|unit| pattern::read(unit.name, name).is_some()).map(|unit| unit.file)
    }

    fn bits(&self, width: Width, number: u32, lanes: Option<u32>) -> Option<u32> {
        match width {
            Width::Bits(bits) => Some(bits),
            Width::Register => self.register_bits,
            Width::Numbered => Some(number).filter(|&bits| bits > 0),
            Width::LaneMask => lanes,
            Width::Unknown => None,
        }
    }

    /// How many bits above a sub-register a write of it loses.
    pub fn lost_above(&self, name: &str) -> u32 {
        self.description.sub_registers.iter().find(|sub| sub.name == name).map_or(0, |sub| sub.lost)
    }

    /// The bits that an index such as `sub1`, `sub2_sub3` or `sub1_hi16` names.
    pub fn sub_register(&self, name: &str) -> Option<Field> {
        let single = |name: &str| {
            self.description.sub_registers.iter().find_map(|sub| {
                let number = pattern::read(sub.name, name)?;
                Some(Field { low: sub.low + number * sub.bits, bits: sub.bits })
            })
        };
        if !self.description.has_tuples {
            return single(name);
        }
        let mut words = name.split('_').map(single);
        let first = words.next()??;
        words.try_fold(first, |joined, next| match next? {
            next if next.low == joined.low + joined.bits => Some(Field { bits: joined.bits + next.bits, ..joined }),
            // A narrower index after a lone one names a part of that.
            next if joined == first && next.low + next.bits <= first.bits && next.bits < first.bits => {
                Some(Field { low: first.low + next.low, ..next })
            }
            _ => None,
        })
    }
}
