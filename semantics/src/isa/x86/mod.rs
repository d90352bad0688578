//! X86, of 32 and 64 bits. x87 and AVX-512 are not modelled.
//!
//! A meaning follows Intel's Software Developer's Manual, and a row has LLVM's name and operands. [`cpu`](super::cpu) says how
//! a row is written. It goes in the file of its family:
//!
//! | File | Rows such as |
//! |---|---|
//! | `integer/moves.rs` | `MOV`, `MOVSX`, `LEA`, `CDQ` |
//! | `integer/arithmetic.rs` | `ADD`, `CMP`, `AND`, `NEG` |
//! | `integer/products.rs` | `IMUL`, `MULX`, `DIV` |
//! | `integer/bits.rs`, `shifts.rs` | `BT`, `POPCNT`, and those of BMI; `SHL`, `ROR`, `SHLD` |
//! | `integer/conditions.rs` | `JCC`, `SETCC`, `CMOV`, indirect jumps and calls, traps |
//! | `integer/atomics.rs` | `XCHG`, `LOCK_ADD`, `MFENCE` |
//! | `floats/scalar.rs`, `low_lane.rs`, `packed.rs` | `ADDSSrr`, `ADDSSrr_Int` and `ADDPSrr`, which share `operations.rs` |
//! | `vectors/arithmetic.rs` | `PADDD`, `PAND`, `PSLLW`, `PACKSSWB`, `PMOVSXBW` |
//! | `vectors/horizontal.rs` | `PHADDW`, `HADDPS`, `PTEST` |
//! | `vectors/shuffles.rs` | `PSHUFD`, `PUNPCKLBW`, `BLENDPS` |
//! | `vectors/variable_shuffles.rs` | `PSHUFB`, `PERMD`, `BLENDVPS` |
//! | `vectors/moves.rs` | `MOVAPS`, `PINSRD`, `VBROADCASTSS`, `VINSERTF128` |
//!
//! The rows are written in terms of the files beside this one:
//!
//! | File | Holds |
//! |---|---|
//! | `classes.rs`, `places.rs`, `symbols.rs` | Operands: registers; addresses, and the forms `r`, `m` and `i`; globals |
//! | `flags.rs` | `$eflags` |
//! | `encodings.rs`, `copies.rs` | All encodings of a vector instruction at once; rows that only move |
//! | `features.rs`, `refusals.rs` | What each CPU has; what no single row can refuse |

mod classes;
mod copies;
mod encodings;
mod features;
mod flags;
mod floats;
mod integer;
mod places;
mod refusals;
mod symbols;
#[cfg(test)]
mod tests;
mod vectors;

use std::sync::LazyLock;

use mirtv_ir::target::File;

use self::places::Mode;
use super::cpu::{Architecture, Table};
use crate::float::MadeNans;

pub(super) static X86: Architecture = Architecture {
    generic: &[],
    table: |bits| if bits == 32 { &OF_32_BITS } else { &OF_64_BITS },
    features: &features::CATALOGUE,
    list_bytes: |_| None,
    check_pair: refusals::check,
    nans: MadeNans::KeptByConversions,
    copy_clears_above: |file, bits| file == File::General && bits == 32,
};

static OF_32_BITS: LazyLock<Table> = LazyLock::new(|| table(Mode { bits: 32 }));
static OF_64_BITS: LazyLock<Table> = LazyLock::new(|| table(Mode { bits: 64 }));

fn table(mode: Mode) -> Table {
    let mut table = Table::default();
    integer::add(&mut table, mode);
    floats::add(&mut table, mode);
    vectors::add(&mut table, mode);
    table
}
