//! What an operand may be.

use std::ops::RangeInclusive;

use mirtv_ir::target::File;
use mirtv_ir::{Operand, RegOperand};

use super::Features;
use crate::Result;
use crate::machine::Step;

/// The registers that an operand may name.
#[derive(Clone, Copy)]
pub struct Class {
    /// One of LLVM's classes that lies inside it, which the tests use.
    pub name: &'static str,
    pub file: File,
    pub bits: u32,
    /// Whether a physical register of that file and width has no encoding here.
    pub(crate) excludes: fn(&str, Features) -> bool,
    /// Whether a result makes the rest of its unit zero.
    pub(crate) clears_above: bool,
}

impl PartialEq for Class {
    fn eq(&self, other: &Class) -> bool {
        self.name == other.name
    }
}

impl Class {
    pub(crate) const fn new(name: &'static str, file: File, bits: u32) -> Class {
        Class { name, file, bits, excludes: |_, _| false, clears_above: false }
    }

    pub(crate) const fn clearing(self, clears_above: bool) -> Class {
        Class { clears_above, ..self }
    }

    pub(super) fn holds(self, step: &Step, reg: &RegOperand, features: Features) -> Result<bool> {
        // While selection is under way, a register may have only a type.
        let has_file = step.file_of(reg).map_or(step.type_of(reg).is_some(), |file| file == self.file);
        let is_excluded = || reg.physical_name().is_some_and(|name| (self.excludes)(name, features));
        Ok(step.width_of(reg)? == Some(self.bits) && has_file && !is_excluded())
    }
}

/// What an explicit operand may be.
#[derive(Clone, PartialEq)]
pub enum Kind {
    Register(Class),
    /// The register to which an access adds its offset.
    Base(Class),
    /// This physical register alone, which may be `noreg`.
    Fixed(&'static str),
    /// A frame index.
    Slot,
    Immediate(Vec<RangeInclusive<i64>>),
    /// A global, a pool constant or a jump table, with just these target flags.
    Symbol(&'static str),
    Block,
    Either(Vec<Kind>),
}

pub(crate) fn range(numbers: RangeInclusive<i64>) -> Kind {
    Kind::Immediate(vec![numbers])
}

pub(crate) fn any_of(numbers: impl IntoIterator<Item = i64>) -> Kind {
    Kind::Immediate(numbers.into_iter().map(|number| number..=number).collect())
}

impl From<Class> for Kind {
    fn from(class: Class) -> Kind {
        Kind::Register(class)
    }
}

impl Kind {
    /// An immediate that fills so many bits. It may be written signed or unsigned.
    pub(crate) fn any_number(bits: u32) -> Kind {
        range(if bits < 64 { -(1 << (bits - 1))..=(1 << bits) - 1 } else { i64::MIN..=i64::MAX })
    }

    pub(crate) fn or(self, other: Kind) -> Kind {
        match self {
            Kind::Either(kinds) => Kind::Either([kinds, vec![other]].concat()),
            only => Kind::Either(vec![only, other]),
        }
    }

    /// The width of a register of this kind.
    pub(super) fn bits(&self) -> Option<u32> {
        match self {
            Kind::Register(class) | Kind::Base(class) => Some(class.bits),
            Kind::Either(kinds) => kinds.iter().find_map(Kind::bits),
            _ => None,
        }
    }

    pub(super) fn holds(&self, step: &Step, operand: &Operand, features: Features) -> Result<bool> {
        Ok(match (self, operand) {
            (Kind::Either(kinds), _) => {
                let mut failure = None;
                for kind in kinds {
                    match kind.holds(step, operand, features) {
                        Ok(true) => return Ok(true),
                        Ok(false) => {}
                        Err(halt) => failure = Some(halt),
                    }
                }
                return failure.map_or(Ok(false), Err);
            }
            (Kind::Register(class) | Kind::Base(class), Operand::Reg(reg)) => class.holds(step, reg, features)?,
            (Kind::Fixed(wanted), _) => operand.is_physical(wanted),
            (Kind::Immediate(ranges), Operand::Imm(number)) => ranges.iter().any(|range| range.contains(number)),
            (Kind::Symbol(wanted), _) => symbol_flags(operand) == Some(wanted),
            (Kind::Slot, Operand::Stack { .. }) | (Kind::Block, Operand::Block(_)) => true,
            _ => false,
        })
    }
}

/// `None` for an operand that is no symbol.
pub(super) fn symbol_flags(operand: &Operand) -> Option<&str> {
    match operand {
        Operand::Global { .. } | Operand::Pool(_) => Some(""),
        _ if operand.pool_with_offset().is_some() => Some(""),
        _ => operand.flagged_symbol().map(|(flags, _)| flags).or_else(|| Some(operand.flagged_jump_table()?.0)),
    }
}
