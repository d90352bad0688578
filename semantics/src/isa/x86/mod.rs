//! X86, of 32 and 64 bits: its machine instructions, a file for each family. x87 and AVX-512 are not modelled.
//!
//! A meaning follows Intel's Software Developer's Manual, and a row has LLVM's name and operands.

mod arithmetic;
mod atomics;
mod bits;
mod conditions;
mod encodings;
mod features;
mod flags;
mod horizontal;
mod lanes;
mod low_floats;
mod moves;
mod packed_floats;
mod places;
mod prefixes;
mod products;
mod scalar_floats;
mod shuffles;
mod steered;
mod symbols;
#[cfg(test)]
mod tests;
mod vector_moves;

use std::sync::LazyLock;

use mirtv_ir::target::File;

use super::cpu::{Architecture, Table};
use crate::float::MadeNans;
use places::Mode;

pub(super) static X86: Architecture = Architecture {
    generic: &[],
    table: |bits| if bits == 32 { &OF_32_BITS } else { &OF_64_BITS },
    features: &features::CATALOGUE,
    list_bytes: |_| None,
    check_pair: prefixes::check,
    nans: MadeNans::KeptByConversions,
    copy_clears_above: |file, bits| file == File::General && bits == 32,
};

static OF_32_BITS: LazyLock<Table> = LazyLock::new(|| table(Mode { bits: 32 }));
static OF_64_BITS: LazyLock<Table> = LazyLock::new(|| table(Mode { bits: 64 }));

fn table(mode: Mode) -> Table {
    let mut table = Table::default();
    let general = [moves::add, arithmetic::add, products::add, bits::add, conditions::add, atomics::add];
    let floats = [scalar_floats::add, low_floats::add, packed_floats::add];
    let vector = [lanes::add, horizontal::add, shuffles::add, steered::add, vector_moves::add];
    general.iter().chain(&floats).chain(&vector).for_each(|add| add(&mut table, mode));
    table
}
