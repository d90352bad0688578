//! RISC-V's integer machine code, for RV32 and RV64, and the generic opcodes that it adds.
//!
//! [`table`] has a row for each opcode, and [`cpu`] says which rows a target has. [`formats`] runs a row: it reads the
//! [`operands`], and applies one of the [`operations`]. The tests run every row under QEMU.
//!
//! No access traps for being misaligned: as in generic code, only the alignment that a memory operand claims counts.

mod cpu;
mod formats;
mod generic;
mod operands;
mod operations;
mod table;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use mirtv_ir::{Inst, Target};
use rustc_hash::FxHashMap;

use super::{Isa, Row};
use crate::machine::Step;
use crate::{Halt, Result};
use cpu::Cpu;
use table::INSTRUCTIONS;

/// The machine instructions are numbered first, then the generic ones.
static ROWS: LazyLock<FxHashMap<&str, Row>> = LazyLock::new(|| {
    let machine = INSTRUCTIONS.iter().map(|instruction| instruction.name);
    let generic = generic::ROWS.iter().map(|(name, _)| *name);
    machine.chain(generic).zip((0..).map(Row)).collect()
});

pub(super) struct RiscV {
    cpu: Cpu,
}

impl RiscV {
    pub(super) fn new(target: &Target) -> RiscV {
        RiscV { cpu: Cpu::of(target) }
    }
}

impl Isa for RiscV {
    fn has_machine_code(&self) -> bool {
        true
    }

    fn list_bytes(&self, target: &Target) -> Option<u32> {
        Some(target.pointer_bits(0) / 8)
    }

    fn decode(&self, inst: &Inst) -> Result<Row> {
        let row = *ROWS.get(inst.opcode.name()).ok_or(Halt::UnknownOpcode)?;
        if let Some(instruction) = INSTRUCTIONS.get(row.0) {
            self.cpu.check_has(instruction)?;
        }
        Ok(row)
    }

    fn execute(&self, row: Row, step: &mut Step) -> Result<()> {
        match INSTRUCTIONS.get(row.0) {
            Some(instruction) => formats::execute(self.cpu, instruction, step),
            None => generic::ROWS[row.0 - INSTRUCTIONS.len()].1(step),
        }
    }
}
