//! The registers and the immediates that operands name.

use std::ops::RangeInclusive;

use mirtv_ir::target::File;

use crate::isa::cpu::{Class, Features};

pub(super) const SIMM12: RangeInclusive<i64> = -2048..=2047;

pub(super) const fn general(xlen: u32) -> Class {
    Class { excludes: is_missing, ..Class::new("gpr", File::General, xlen) }
}

/// The embedded base set has 16 registers.
fn is_missing(name: &str, features: Features) -> bool {
    name[1..].parse::<u8>().ok().is_none_or(|number| number >= if features.has("e") { 16 } else { 32 })
}

pub(super) const fn float(bits: u32) -> Class {
    Class::new(["fpr16", "fpr32", "fpr64"][bits.ilog2() as usize - 4], File::Float, bits)
}
