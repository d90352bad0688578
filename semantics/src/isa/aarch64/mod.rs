//! AArch64: its machine instructions, and the generic opcodes that it adds.
//!
//! A meaning follows the pseudocode of the Arm Architecture Reference Manual, and a row has LLVM's name and operands.
//! [`cpu`](super::cpu) says how a row is written. It goes in the file of its family:
//!
//! | File | Rows such as |
//! |---|---|
//! | `base/sums.rs` | `ADDXri`, `SUBSWrs`, `ADCXr`, `ANDWri` |
//! | `base/integer.rs` | `MOVZXi`, `LSLVWr`, `UBFMXri`, `MADDWrrr`, `UDIVXr` |
//! | `base/conditions.rs` | `CSELWr`, `CCMPXi`, `Bcc`, `CBZW`, `BRK` |
//! | `base/addresses.rs` | `ADRP`, `MOVaddr`, `LOADgot` |
//! | `base/memory.rs`, `atomics.rs` | `LDRXui`, `STPQi`; `LDARW`, `CASALX`, `DMB` |
//! | `floats/arithmetic.rs` | `FADDSrr`, `FMLAv4f32`, `FCMPDrr` |
//! | `floats/conversions.rs` | `FCVTDSr`, `SCVTFUWSri`, `FMOVSi` |
//! | `neon/arithmetic.rs`, `widening.rs` | `ADDv4i32`, `CMEQv8i8`; `UMULLv8i8_v8i16`, `XTNv4i16` |
//! | `neon/shuffles.rs`, `constants.rs` | `ZIP1v4i32`, `INSvi32gpr`, `TBLv8i8One`; `MOVIv4i32` |
//! | `neon/structures.rs` | `LD2Twov4s`, `ST1i32` |
//! | `generic/` | `G_DUP`, `G_VASTART`, `llvm.aarch64.neon.ld2` |
//!
//! The rows are written in terms of the files beside this one:
//!
//! | File | Holds |
//! |---|---|
//! | `classes.rs`, `elements.rs`, `symbols.rs` | Operands: registers and their arrangements; single lanes; globals |
//! | `flags.rs` | `$nzcv` |
//! | `permutations.rs` | Where `ZIP`, `UZP` and `TRN` take each lane from |
//! | `features.rs` | What each CPU has |

mod base;
mod classes;
mod elements;
mod features;
mod flags;
mod floats;
mod generic;
mod neon;
mod permutations;
mod symbols;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use super::cpu::{Architecture, Table};
use crate::float::MadeNans;

pub(super) static AARCH64: Architecture = Architecture {
    generic: generic::ROWS,
    table: |_| &TABLE,
    features: &features::CATALOGUE,
    list_bytes: |target| Some(generic::variadic::bytes_of_list(target)),
    check_pair: |_, _| Ok(()),
    nans: MadeNans::KeptByConversions,
    copy_clears_above: |_, bits| bits >= 32,
};

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    base::add(&mut table);
    table.needing(&["fp-armv8"], floats::add);
    table.needing(&["neon"], neon::add);
    table
});
