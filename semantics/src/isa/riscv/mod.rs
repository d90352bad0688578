//! RISC-V, of 32 and 64 bits: its machine instructions, and the generic opcodes that it adds.
//!
//! A meaning follows the unprivileged specification, and a row has LLVM's name and operands. No plain access traps for being
//! misaligned: as in generic code, only the alignment that a memory operand claims counts. [`cpu`](super::cpu) says how a row
//! is written. It goes in the file of its family:
//!
//! | File | Rows such as |
//! |---|---|
//! | `integer.rs` | `ADD`, `SLLIW`, `MUL`, `SH1ADD`, `CLZ`, whose longer meanings are in `operations.rs` |
//! | `addresses.rs` | `LUI`, `ADDI`, `PseudoLLA` |
//! | `memory.rs`, `atomics.rs` | `LW`, `FSD`; `AMOADD_W`, `FENCE` |
//! | `control.rs` | `BEQ`, `Select_GPR_Using_CC_GPR`, `EBREAK` |
//! | `floats.rs` | `FADD_S`, `FCVT_W_D`, `FMV_X_W` |
//! | `generic.rs` | `G_SLLW`, `G_FCLASS`, `G_VASTART` |
//!
//! `classes.rs` has the registers, `features.rs` what each CPU has, and `boxing.rs` what no single row can refuse.

mod addresses;
mod atomics;
mod boxing;
mod classes;
mod control;
mod features;
mod floats;
mod generic;
mod integer;
mod memory;
mod operations;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use super::cpu::{Architecture, Table};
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
    for add in [integer::add, addresses::add, memory::add, control::add, floats::add, atomics::add] {
        add(&mut table, xlen);
    }
    table
}
