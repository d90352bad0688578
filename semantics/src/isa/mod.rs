//! The instructions that an architecture adds: one folder each, behind the trait [`Isa`].
//!
//! What can be said as data, such as registers and returns, is in the target's description in `mirtv-ir`.
//!
//! | Where | Holds |
//! |---|---|
//! | `aarch64/`, `amdgpu/`, `riscv/`, `x86/` | One architecture each. The header of its `mod.rs` says where a new row goes |
//! | `cpu/` | What the tables of CPUs share, and the harness that runs their rows |
//! | `interface.rs`, `lane_role.rs` | The trait, and what it says of an instruction's part in a wave |
//! | `generic_rows.rs` | Tables of the generic opcodes and intrinsics that an architecture adds |
//! | `operations.rs`, `physical.rs` | Arithmetic, and tests of operands, that several architectures use |

mod aarch64;
mod amdgpu;
mod cpu;
mod generic_rows;
mod interface;
mod lane_role;
mod operations;
mod riscv;
mod x86;

use mirtv_ir::{Arch, Function, Globals, Inst, Target};

use self::cpu::Cpu;
pub(crate) use self::generic_rows::{GenericRow, execute_generic, find_generic};
pub(crate) use self::interface::{Isa, Row};
pub(crate) use self::lane_role::{LaneRole, Suspension};
use crate::machine::Step;
use crate::{Halt, Result};

/// The instruction set of a target's CPU, as it runs a source and what that is lowered to.
pub(crate) fn of(target: &Target, globals: &Globals, pair: [&Function; 2]) -> Result<Box<dyn Isa>> {
    Ok(match cpu_of(target) {
        Some(cpu) => Box::new(cpu),
        None if target.arch() == Arch::Amdgpu => Box::new(amdgpu::Amdgpu::new(target, globals, pair)?),
        None => Box::new(GenericOnly),
    })
}

fn cpu_of(target: &Target) -> Option<Cpu> {
    let architecture = match target.arch() {
        Arch::AArch64 => &aarch64::AARCH64,
        Arch::RiscV => &riscv::RISCV,
        Arch::X86 => &x86::X86,
        _ => return None,
    };
    Some(Cpu::new(architecture, target))
}

/// The tables of CPUs, from which the checker's own fuzzer draws instructions.
pub mod rows {
    pub use super::cpu::{Class, Instruction, Kind};

    /// The machine instructions that a target has, if it is such a CPU.
    pub fn of(target: &mirtv_ir::Target) -> impl Iterator<Item = &'static Instruction> + use<> {
        super::cpu_of(target).map(|cpu| cpu.rows()).into_iter().flatten()
    }
}

/// False for an AMDGPU of no generation that is modelled. On other targets, any CPU is accepted.
pub fn knows_cpu(target: &Target) -> bool {
    target.arch() != Arch::Amdgpu || amdgpu::knows_cpu(target)
}

/// Whether a target has one of the features that calling conventions go by. `None` if its CPU is not known here.
pub fn has_feature(target: &Target, name: &str) -> Option<bool> {
    match cpu_of(target) {
        Some(cpu) => cpu.has_feature(name),
        None => target.feature(name).or_else(|| amdgpu::has_feature(target, name)),
    }
}

/// An architecture of which no instruction is modelled.
struct GenericOnly;

impl Isa for GenericOnly {
    fn decode(&self, _: &Inst) -> Result<Row> {
        Err(Halt::UnknownOpcode)
    }

    fn execute(&self, _: Row, _: &mut Step) -> Result<()> {
        Err(Halt::UnknownOpcode)
    }
}
