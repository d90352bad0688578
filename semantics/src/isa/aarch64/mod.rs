//! AArch64: its machine instructions, a file for each family, and the generic opcodes that it adds.
//!
//! A meaning follows the pseudocode of the Arm Architecture Reference Manual, and a row has LLVM's name and operands.

mod addresses;
mod atomics;
mod classes;
mod conditions;
mod conversions;
mod features;
mod flags;
mod floats;
mod generic;
mod integer;
mod intrinsics;
mod memory;
mod shuffles;
mod structures;
mod sums;
#[cfg(test)]
mod tests;
mod variadic;
mod vector_constants;
mod vectors;
mod widening;

use std::sync::LazyLock;

use super::cpu::{Architecture, Table};
use crate::float::MadeNans;

pub(super) static AARCH64: Architecture = Architecture {
    generic: generic::ROWS,
    table: |_| &TABLE,
    features: &features::CATALOGUE,
    list_bytes: |target| Some(variadic::bytes_of_list(target)),
    check_pair: |_, _| Ok(()),
    nans: MadeNans::KeptByConversions,
    copy_clears_above: |_, bits| bits >= 32,
};

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    for add in [sums::add, integer::add, conditions::add, addresses::add, memory::add, atomics::add] {
        add(&mut table);
    }
    table.needing(&["fp-armv8"], |table| [floats::add, conversions::add].iter().for_each(|add| add(table)));
    let neon = [vectors::add, widening::add, shuffles::add, vector_constants::add, structures::add];
    table.needing(&["neon"], |table| neon.iter().for_each(|add| add(table)));
    table
});
