//! The driver: a loop in assembly that does as little as it can, as it is written once for each architecture.
//!
//! It reads steps from standard input. A step is eight numbers of 8 bytes: a system call, its six arguments, and the
//! result that it must give, or else the driver exits with [`STEP_FAILED`]. The call [`CALL`] instead loads the
//! registers from [`REGISTERS`], calls its first argument, and stores them again. The handler of a fault stores the
//! signal's number at [`SIGNAL`] and goes on with the next step. All else is in the steps that `steps.rs` writes.

mod aarch64;
mod riscv;
mod x86;

use mirtv_ir::{Arch, Target};

use super::STACK_POINTER;

/// The driver's own page, which AArch64 can name in one instruction.
pub(super) const DATA: u64 = 0x6e00_0000;
const STEP: u64 = DATA;
const STEP_BYTES: u64 = 64;
/// For what a system call takes by its address.
pub(super) const ARGUMENT: u64 = STEP + STEP_BYTES;
/// Takes 32 bytes, which keeps the registers after it aligned.
pub(super) const SIGNAL: u64 = ARGUMENT + 64;
pub(super) const REGISTERS: u64 = SIGNAL + 32;

pub(super) const CALL: u64 = 0x7ff;
pub(super) const STEP_FAILED: i32 = 3;
pub(super) const ENTRY: &str = "mirtv.start";
pub(super) const HANDLER: &str = "mirtv.fault";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Machine {
    AArch64,
    RiscV32,
    RiscV64,
    X86_64,
}

/// A register's place in the block at [`REGISTERS`].
pub(super) struct Slot {
    pub name: String,
    pub offset: usize,
    pub bytes: usize,
}

impl Slot {
    fn address(&self) -> u64 {
        REGISTERS + self.offset as u64
    }
}

/// Linux's numbers.
pub(super) struct SystemCalls {
    pub read: u64,
    pub write: u64,
    pub mmap: u64,
    pub munmap: u64,
    pub rt_sigaction: u64,
    pub sigaltstack: u64,
    pub setitimer: u64,
    pub exit: u64,
}

/// Those of every architecture that came to Linux after 2010.
const GENERIC_CALLS: SystemCalls = SystemCalls {
    read: 63,
    write: 64,
    mmap: 222,
    munmap: 215,
    rt_sigaction: 134,
    sigaltstack: 132,
    setitimer: 103,
    exit: 93,
};

impl Machine {
    pub(super) fn of(target: &Target) -> Option<Machine> {
        match (target.arch(), target.pointer_bits(0)) {
            _ if target.is_big_endian() => None,
            (Arch::AArch64, 64) => Some(Machine::AArch64),
            (Arch::RiscV, 32) => Some(Machine::RiscV32),
            (Arch::RiscV, 64) => Some(Machine::RiscV64),
            (Arch::X86, 64) => Some(Machine::X86_64),
            _ => None,
        }
    }

    /// As LLVM, QEMU and Rust all call it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Machine::AArch64 => "aarch64",
            Machine::RiscV32 => "riscv32",
            Machine::RiscV64 => "riscv64",
            Machine::X86_64 => "x86_64",
        }
    }

    pub(super) fn word_bytes(self) -> usize {
        if self == Machine::RiscV32 { 4 } else { 8 }
    }

    pub(super) fn system_calls(self) -> SystemCalls {
        if self == Machine::X86_64 { x86::SYSTEM_CALLS } else { GENERIC_CALLS }
    }

    pub(super) fn slots(self) -> Vec<Slot> {
        let registers = match self {
            Machine::AArch64 => aarch64::registers(),
            Machine::RiscV32 | Machine::RiscV64 => riscv::registers(self.word_bytes()),
            Machine::X86_64 => x86::registers(),
        };
        let mut end = 0;
        let slots = registers.into_iter().map(|(name, bytes)| {
            end += bytes;
            Slot { name, offset: end - bytes, bytes }
        });
        slots.collect()
    }

    pub(super) fn assembly(self) -> String {
        let slots = self.slots();
        let code = match self {
            Machine::AArch64 => aarch64::assembly(&slots),
            Machine::RiscV32 | Machine::RiscV64 => riscv::assembly(&slots, self.word_bytes()),
            Machine::X86_64 => x86::assembly(&slots),
        };
        let stack_bytes = STACK_POINTER + (1 << 20) - DATA;
        format!(".globl {ENTRY}, {HANDLER}\n{code}\n.section .mirtv, \"aw\", @nobits\n.zero {stack_bytes}\n")
    }
}

fn lines(slots: &[Slot], line: impl Fn(&Slot) -> String) -> String {
    slots.iter().map(line).collect::<Vec<_>>().join("\n")
}
