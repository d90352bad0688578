//! The registers that operands name, and the arrangements of lanes in them.

use std::fmt;

use mirtv_ir::FloatFormat;
use mirtv_ir::target::File;

use crate::isa::cpu::Class;
use crate::isa::operations::{SIGNED, UNSIGNED};

/// Register 31 is the zero register in most operands, and the stack pointer in the others.
pub(super) const W: Class = Class { excludes: |name, _| name == "wsp", ..general("gpr32common", 32) };
pub(super) const X: Class = Class { excludes: |name, _| name == "sp", ..general("gpr64common", 64) };
pub(super) const W_OR_SP: Class = Class { excludes: |name, _| name == "wzr", ..W };
pub(super) const X_OR_SP: Class = Class { excludes: |name, _| name == "xzr", ..X };

pub(super) const D: Class = float(64);
pub(super) const Q: Class = float(128);

const fn general(name: &'static str, bits: u32) -> Class {
    Class::new(name, File::General, bits).clearing(true)
}

/// The low `bits` of a vector register.
pub(super) const fn float(bits: u32) -> Class {
    let name = ["fpr8", "fpr16", "fpr32", "fpr64", "fpr128"][bits.ilog2() as usize - 3];
    Class::new(name, File::Float, bits).clearing(true)
}

/// `count` consecutive registers of 64 or 128 bits. Each has 128 bits of the class to itself.
pub(super) const fn tuple(count: u32, bits: u32) -> Class {
    let names = if bits == 64 { ["dd", "ddd", "dddd"] } else { ["qq", "qqq", "qqqq"] };
    if count == 1 { float(bits) } else { Class::new(names[count as usize - 2], File::Float, 128 * count) }
}

/// A width of the general registers, which is written as its letter.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub bits: u32,
    pub class: Class,
    pub or_sp: Class,
}

pub(super) const SIZES: [Size; 2] =
    [Size { bits: 32, class: W, or_sp: W_OR_SP }, Size { bits: 64, class: X, or_sp: X_OR_SP }];

impl Size {
    /// The narrowest that holds `bits`.
    pub(super) const fn holding(bits: u32) -> Size {
        SIZES[(bits > 32) as usize]
    }

    pub(super) const fn last_bit(self) -> i64 {
        self.bits as i64 - 1
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.bits == 32 { "W" } else { "X" })
    }
}

/// So many lanes of so many bits, which is written as `v4i32`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Lanes {
    pub count: u32,
    pub bits: u32,
}

impl Lanes {
    /// Those of both sizes of register, with two lanes or more of these widths.
    pub(super) fn of(widths: &[u32]) -> impl Iterator<Item = Lanes> {
        let all = widths.iter().flat_map(|&bits| [64, 128].map(|whole| Lanes::filling(whole, bits)));
        all.filter(|lanes| lanes.count > 1)
    }

    pub(super) const fn filling(whole: u32, bits: u32) -> Lanes {
        Lanes { count: whole / bits, bits }
    }

    pub(super) const fn whole(self) -> u32 {
        self.count * self.bits
    }

    pub(super) const fn class(self) -> Class {
        float(self.whole())
    }
}

impl fmt::Display for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}i{}", self.count, self.bits)
    }
}

pub(super) const ANY_WIDTH: &[u32] = &[8, 16, 32, 64];
pub(super) const UP_TO_32: &[u32] = &[8, 16, 32];

/// The letters of signed and unsigned instructions.
pub(super) const SIGNS: [(char, bool); 2] = [('S', SIGNED), ('U', UNSIGNED)];

/// Each format with its letter, and with what arithmetic on it needs.
pub(super) const FORMATS: [(FloatFormat, char, &[&str]); 3] =
    [(FloatFormat::Half, 'H', &["fullfp16"]), (FloatFormat::Single, 'S', &[]), (FloatFormat::Double, 'D', &[])];
