//! RISC-V, of 32 and 64 bits: its machine instructions, a file for each family, and the generic opcodes that it adds.
//!
//! A meaning follows the unprivileged specification, and a row has LLVM's name and operands. No plain access traps for being
//! misaligned: as in generic code, only the alignment that a memory operand claims counts.

mod addresses;
mod atomics;
mod boxing;
mod control;
mod features;
mod floats;
mod generic;
mod integer;
mod operations;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use mirtv_ir::target::File;

use super::cpu::{Architecture, Class, Features, Table};
use crate::float::MadeNans;

pub(super) static RISCV: Architecture = Architecture {
    generic: generic::ROWS,
    table: |xlen| if xlen == 32 { &RV32 } else { &RV64 },
    features: &features::CATALOGUE,
    list_bytes: |target| Some(target.pointer_bits(0) / 8),
    check_pair: boxing::check,
    nans: MadeNans::Canonical,
    copy_clears_above: |_, _| false,
};

static RV32: LazyLock<Table> = LazyLock::new(|| table(32));
static RV64: LazyLock<Table> = LazyLock::new(|| table(64));

fn table(xlen: u32) -> Table {
    let mut table = Table::default();
    [integer::add, addresses::add, control::add, floats::add, atomics::add]
        .iter()
        .for_each(|add| add(&mut table, xlen));
    table
}

const SIMM12: RangeInclusive<i64> = -2048..=2047;

const fn general(xlen: u32) -> Class {
    Class { excludes: is_missing, ..Class::new("gpr", File::General, xlen) }
}

/// The embedded base set has 16 registers.
fn is_missing(name: &str, features: Features) -> bool {
    name[1..].parse::<u8>().ok().is_none_or(|number| number >= if features.has("e") { 16 } else { 32 })
}

const fn float(bits: u32) -> Class {
    Class::new(["fpr16", "fpr32", "fpr64"][bits.ilog2() as usize - 4], File::Float, bits)
}
