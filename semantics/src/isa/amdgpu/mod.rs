//! AMDGPU's machine instructions, gfx6 to gfx12, as one active lane sees them.
//!
//! A row of the table names an opcode's operands, its meaning and the CPUs that have it. An instruction that no row
//! describes, or that the hardware cannot encode, is unsupported. The meanings follow AMD's ISA pseudocode and CLRX's
//! GCN pages; the lists of operands follow LLVM's definitions.
//!
//! Not checked: the alignment of register tuples, limits on register numbers, and hazards between instructions.

mod alu;
mod arithmetic;
mod cpus;
mod floats;
mod forms;
mod generic;
mod immediates;
mod indexing;
mod instruction;
mod masks;
mod meanings;
mod modifiers;
mod pointers;
mod registers;
mod rows;
mod symbols;
mod table;
#[cfg(test)]
mod tests;

pub(super) use cpus::{Gpu, knows_cpu};
use mirtv_ir::target::Bank;
use mirtv_ir::{HardwareMode, Inst, Operand, RegOperand, VReg};

use self::floats::Unit;
use self::table::{Entry, TABLE};
use super::{Isa, Row};
use crate::float::Hardware;
use crate::machine::Step;
use crate::{Result, Value, Word};

impl Isa for Gpu {
    fn has_machine_code(&self) -> bool {
        true
    }

    fn decode(&self, inst: &Inst) -> Result<Row> {
        TABLE.decode(*self, inst)
    }

    fn execute(&self, row: Row, step: &mut Step) -> Result<()> {
        if table::intrinsic(step.inst).is_some() {
            step.operand(0)?;
        }
        match TABLE.entry(row) {
            &Entry::Float(row) => floats::generic::execute(row, &mut Unit::generic(*self, step)),
            Entry::Generic(meaning) => meaning(step),
            Entry::Machine(row) => {
                registers::check(*self, row, step)?;
                alu::execute(*self, row, step)
            }
        }
    }

    fn lanes(&self) -> u32 {
        self.wave
    }

    fn bank(&self, step: &Step, vreg: VReg, of_class: Bank) -> Bank {
        if of_class == Bank::Uniform && self.is_typed_mask(step, vreg) { Bank::LaneBit } else { of_class }
    }

    fn convert_copy<'a>(
        &self,
        step: &mut Step<'_, 'a>,
        to: &RegOperand,
        from: &RegOperand,
        value: Value<'a>,
    ) -> Result<Value<'a>> {
        self.copy_boolean(step, to, from, value)
    }

    fn own_bit<'a>(&self, step: &mut Step<'_, 'a>, mask: Value<'a>) -> Result<Option<Value<'a>>> {
        Ok(Some(self.bit_at_lane(step, mask)))
    }

    /// This lane is active.
    fn initial<'a>(&self, unit: &str, input: Word<'a>) -> Word<'a> {
        match unit {
            "exec_lo" => input | self.own_lane(input).slice(0, 32),
            "exec_hi" if self.wave == 64 => input | self.own_lane(input).slice(32, 32),
            "exec_hi" => input.like(0),
            _ => input,
        }
    }

    fn address<'a>(&self, step: &Step<'_, 'a>, space: u32, pointer: Word<'a>) -> Result<Word<'a>> {
        pointers::address(step, space, pointer)
    }

    fn cast<'a>(&self, step: &Step<'_, 'a>, from: u32, to: u32, pointer: Word<'a>) -> Result<Word<'a>> {
        pointers::cast(step, from, to, pointer)
    }

    fn has_fixed_globals(&self, space: u32) -> bool {
        pointers::has_fixed_globals(space)
    }

    fn loaded_symbol<'a>(&self, step: &Step<'_, 'a>, pointer: &'a RegOperand) -> Option<Operand> {
        symbols::loaded_symbol(step, pointer)
    }

    /// gfx12 has neither the IEEE bit nor DX10_CLAMP. It quiets every NaN, and clamps one to zero.
    fn float_hardware(&self, mut mode: HardwareMode) -> Option<Hardware> {
        if self.generation >= 12 {
            (mode.ieee, mode.dx10_clamp) = (true, true);
        }
        Some(Hardware { mode, flushes_halves: self.generation >= 8, flushes_in_extremes: self.generation >= 9 })
    }

    /// A wave's scratch is bounded, and its lanes divide it: `GCNSubtarget::getKnownHighZeroBitsForFrameIndex`.
    fn slot_address_bits(&self) -> Option<u32> {
        let of_wave = if self.generation >= 12 { 26 } else { 23 };
        Some(of_wave - self.wave.ilog2())
    }
}
