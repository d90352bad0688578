//! Runs real code: compiles functions with `llc`, links them with a driver that needs no libc, and calls them, natively
//! or under QEMU. For AArch64, RISC-V and X86-64, in little-endian ELF.
//!
//! ```no_run
//! # use mirtv_llvm::{Llc, execution::{Call, Language, Toolchain}};
//! # let (target, ir) = (mirtv_ir::Target::new("riscv64", "generic"), "");
//! let toolchain = Toolchain::find(&Llc::new("llc-22")?, &target)?;
//! let object = toolchain.compile(ir.as_bytes(), Language::Ir, &target, &["-O0"])?;
//! let program = toolchain.link(&object, &[("a_global", 0x10000)])?;
//! let mut call = Call::new("f");
//! call.state.registers.insert("x10".to_owned(), vec![7]);
//! let outcomes = program.run(&[call])?;
//! # Ok::<(), mirtv_llvm::Error>(())
//! ```
//!
//! Nothing confines the code but limits of time and memory. For code that others wrote, [`Unfinished`] tells which
//! functions call nothing.

mod assembly;
mod driver;
mod launcher;
mod program;
mod steps;
mod toolchain;
mod unfinished;

use std::collections::BTreeMap;
use std::ops::Range;

pub use program::Program;
pub use toolchain::{Language, Object, Toolchain};
pub use unfinished::{Finished, Unfinished};

/// The addresses of the program and its stack. A [`Region`] in them is not mapped, so it must lie in the program's
/// writable data, or on the stack.
pub const RESERVED: Range<u64> = 0x6000_0000..0x7000_0000;

/// The stack pointer just before each call, which is where the arguments on the stack start. 1 MiB lies above it.
pub const STACK_POINTER: u64 = 0x6ff0_0000;

/// One call of a function.
#[derive(Clone, Debug)]
pub struct Call {
    /// Its symbol, which may be a local one.
    pub function: String,
    pub state: State,
}

impl Call {
    /// With zero in each register, and no memory but the program's.
    pub fn new(function: impl Into<String>) -> Call {
        Call { function: function.into(), state: State::default() }
    }
}

/// Registers and memory, before or after a call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// Little-endian bytes, by the name of the register's unit. What is left out of a call is zero. After a call, all of
    /// these are there at their full size:
    ///
    /// | Architecture | Registers | Flags, in 4 bytes and placed as the hardware does |
    /// |---|---|---|
    /// | AArch64 | `x0` to `x29`; `q0` to `q31` | `nzcv`, in bits 31 to 28 |
    /// | RISC-V | `x5` to `x31`; `f0` to `f31` in 8 bytes, where the caller must box a narrower float | |
    /// | X86-64 | All 64-bit ones but `rsp`; the low 32 bytes of `zmm0` to `zmm15` | `eflags`, masked by `0x8d5` |
    pub registers: BTreeMap<String, Vec<u8>>,
    /// The rest of a region's pages is zero, unless it is [`RESERVED`].
    pub memory: Vec<Region>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub address: u64,
    pub bytes: Vec<u8>,
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Returned(State),
    Faulted(Signal),
    /// It was still running after half a second of the processor's time.
    Endless,
    /// It was not made, as one of its regions cannot be mapped or written.
    Unmappable,
}

/// A fault, by Linux's number for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Also what an instruction gives that the processor or QEMU lacks.
    IllegalInstruction = 4,
    Trap = 5,
    Bus = 7,
    Arithmetic = 8,
    Segmentation = 11,
}

impl Signal {
    const ALL: [Signal; 5] =
        [Signal::IllegalInstruction, Signal::Trap, Signal::Bus, Signal::Arithmetic, Signal::Segmentation];

    pub fn name(self) -> &'static str {
        match self {
            Signal::IllegalInstruction => "SIGILL",
            Signal::Trap => "SIGTRAP",
            Signal::Bus => "SIGBUS",
            Signal::Arithmetic => "SIGFPE",
            Signal::Segmentation => "SIGSEGV",
        }
    }
}
