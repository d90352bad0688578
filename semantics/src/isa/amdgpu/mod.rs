//! AMDGPU's machine instructions, gfx6 to gfx12, as one active lane sees them.
//!
//! A row of the table names an opcode's operands, its meaning and the CPUs that have it. An instruction that no row
//! describes, or that the hardware cannot encode, is unsupported. The meanings follow AMD's ISA pseudocode and CLRX's
//! GCN pages; the lists of operands follow LLVM's definitions.
//!
//! Not checked: the alignment of register tuples, limits on register numbers, and hazards between instructions.
//!
//! A new row goes in one of these:
//!
//! | Where | Rows of |
//! |---|---|
//! | [`rows`] | The ALUs and memory. Its header maps its files |
//! | `control.rs`, `kernel.rs` | Branches; the launch, other lanes and barriers. Each has intrinsics and instructions |
//! | `generic.rs`, `floats/generic.rs`, `memory/intrinsics.rs` | Generic opcodes and intrinsics: on integers, floats and buffers |
//!
//! The rest serves them:
//!
//! | Where | Holds |
//! |---|---|
//! | `encoding/`, `cpus.rs`, `instruction.rs` | The words that describe a row, the processors that may have it, and the row itself |
//! | `table.rs`, `checks/`, `refusals.rs` | Finding a row; refusing an instruction; refusing a pair |
//! | `alu/`, `floats/`, `memory/` | Running a row |
//! | `arithmetic.rs`, `cross_lane.rs`, `masks.rs` | What generic and machine code both compute |
//! | `pointers.rs`, `symbols.rs` | Address spaces, and the addresses of globals |
//! | `processor.rs`, `launch/` | What is known of the machine while it runs one pair |

mod alu;
mod arithmetic;
mod checks;
mod control;
mod cpus;
mod cross_lane;
mod encoding;
mod floats;
mod generic;
mod instruction;
mod kernel;
mod launch;
mod masks;
mod memory;
mod pointers;
mod processor;
mod refusals;
mod rows;
mod symbols;
mod table;
#[cfg(test)]
mod tests;

use mirtv_ir::target::Bank;
use mirtv_ir::{Function, HardwareMode, Inst, Operand, RegOperand, Type};

pub(super) use self::cpus::{has_feature, knows_cpu};
use self::floats::FloatUnit;
pub(super) use self::processor::Amdgpu;
use self::table::{Entry, TABLE};
use super::{Isa, LaneRole, Row};
use crate::domain::Lane;
use crate::float::Hardware;
use crate::machine::Step;
use crate::{Result, Value, Word};

impl Isa for Amdgpu {
    fn has_machine_code(&self) -> bool {
        true
    }

    fn check_pair(&self, source: &Function, target: &Function) -> Result<()> {
        refusals::check(self, source, target)
    }

    fn decode(&self, inst: &Inst) -> Result<Row> {
        TABLE.decode(self.gpu, inst)
    }

    fn execute(&self, row: Row, step: &mut Step) -> Result<()> {
        if step.inst.intrinsic().is_some() {
            step.operand(0)?;
        }
        match TABLE.entry(row) {
            &Entry::Float(row) => floats::generic::execute(row, &mut FloatUnit::generic(self.gpu, step)),
            Entry::Generic(meaning) => meaning(step),
            Entry::Wave((.., meaning)) => meaning(self, step),
            Entry::BufferAtomic(atomic) => atomic.execute(self.gpu, step),
            Entry::Machine(row) => {
                checks::registers::check(self.gpu, row, step)?;
                alu::execute(self.gpu, &self.launch, row, step)
            }
        }
    }

    fn lanes(&self) -> u32 {
        self.gpu.wave
    }

    fn bank(&self, (bank, bits): (Bank, Option<u32>), ty: Option<Type>, definition: Option<&Inst>) -> Bank {
        if bank == Bank::Uniform && self.gpu.is_typed_mask(bits, ty, definition) { Bank::LaneBit } else { bank }
    }

    fn lane_role(&self, inst: &Inst) -> LaneRole {
        if inst.op().is_some() { LaneRole::Plain } else { TABLE.lane_role(inst) }
    }

    fn lane_number<'a>(&self, beside: Word<'a>, lane: Lane) -> Word<'a> {
        self.gpu.lane_in_wave(beside, lane)
    }

    fn mask_of_bit<'a>(&self, step: &mut Step<'_, 'a>, bit: Value<'a>, agree: bool) -> Value<'a> {
        if agree { self.gpu.mask_of_all(step, bit) } else { self.gpu.mask_around(step, bit) }
    }

    fn active_lanes<'a>(&self, step: &mut Step<'_, 'a>, name: &str) -> Value<'a> {
        self.gpu.read_exec(step, name)
    }

    fn windows<'a>(&self, step: &mut Step<'_, 'a>, pointer: Word<'a>) -> Option<Vec<(Word<'a>, u32, Word<'a>)>> {
        (!self.gpu.has_global_scratch()).then(|| pointers::windows(step, pointer).into())
    }

    /// No object lies across the edge of an aperture, and no global one inside. A lane's private memory is far smaller than
    /// half its address space.
    fn is_out_of_reach<'a>(
        &self,
        step: &mut Step<'_, 'a>,
        space: u32,
        pointer: Word<'a>,
        bytes: u32,
    ) -> Option<Word<'a>> {
        match space {
            pointers::PRIVATE if self.has_scratch_code => Some(pointer.sign()),
            pointers::GLOBAL | pointers::CONSTANT if self.has_flat_code || step.looks_through_windows() => {
                let windows = [pointer, pointer + (bytes - 1)].map(|end| pointers::windows(step, end));
                windows.into_iter().flatten().map(|(is_inside, ..)| is_inside).reduce(|any, next| any | next)
            }
            _ => self.lie_apart(step, space, [pointer, pointer + (bytes - 1)]),
        }
    }

    fn lie_apart<'a>(&self, step: &mut Step<'_, 'a>, space: u32, pointers: [Word<'a>; 2]) -> Option<Word<'a>> {
        let is_flat = space == pointers::FLAT && pointers[0].width() == 64;
        (is_flat && self.has_flat_code).then(|| pointers::leaves_aperture(step, pointers))
    }

    fn argument_segment(&self) -> Option<(u32, &str, u64)> {
        self.launch.argument_segment().map(|(register, bytes)| (pointers::CONSTANT, register, bytes))
    }

    fn convert_copy<'a>(
        &self,
        step: &mut Step<'_, 'a>,
        to: &RegOperand,
        from: &RegOperand,
        value: Value<'a>,
    ) -> Result<Value<'a>> {
        self.gpu.copy_boolean(step, to, from, value)
    }

    fn own_bit<'a>(&self, step: &mut Step<'_, 'a>, mask: Value<'a>) -> Result<Option<Value<'a>>> {
        Ok(Some(self.gpu.bit_at_lane(step, mask)))
    }

    /// This lane is active, and an aperture starts at a multiple of its size.
    fn initial<'a>(&self, unit: &str, input: Word<'a>) -> Word<'a> {
        match unit {
            "exec_lo" => input | self.gpu.own_lane(input).slice(0, 32),
            "exec_hi" if self.gpu.wave == 64 => input | self.gpu.own_lane(input).slice(32, 32),
            "exec_hi" | "src_shared_base_lo" | "src_private_base_lo" => input.like(0),
            _ => self.launch.initial(unit, input),
        }
    }

    fn address<'a>(&self, step: &Step<'_, 'a>, space: u32, pointer: Word<'a>) -> Result<Word<'a>> {
        pointers::address(step, space, pointer)
    }

    fn cast<'a>(&self, step: &mut Step<'_, 'a>, from: u32, to: u32, pointer: Word<'a>) -> Result<Word<'a>> {
        pointers::cast(self.gpu, step, from, to, pointer)
    }

    fn has_fixed_globals(&self, space: u32) -> bool {
        pointers::has_fixed_globals(space)
    }

    fn chosen_address(&self, name: &str) -> Option<u64> {
        self.variables.address(name)
    }

    fn guesses_addresses(&self) -> bool {
        self.variables.rests_on_order
    }

    fn loaded_symbol<'a>(&self, step: &Step<'_, 'a>, pointer: &'a RegOperand) -> Option<Operand> {
        symbols::loaded_symbol(step, pointer)
    }

    /// gfx12 has neither the IEEE bit nor DX10_CLAMP. It quiets every NaN, and clamps one to zero.
    fn float_hardware(&self, mut mode: HardwareMode) -> Option<Hardware> {
        if self.gpu.generation >= 12 {
            (mode.ieee, mode.dx10_clamp) = (true, true);
        }
        Some(Hardware { mode, flushes_halves: self.gpu.generation >= 8, flushes_in_extremes: self.gpu.generation >= 9 })
    }

    /// A wave's scratch is bounded, and its lanes divide it: `GCNSubtarget::getKnownHighZeroBitsForFrameIndex`.
    fn slot_address_bits(&self) -> Option<u32> {
        let of_wave = if self.gpu.generation >= 12 { 26 } else { 23 };
        Some(of_wave - self.gpu.wave.ilog2())
    }
}
