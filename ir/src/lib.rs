//! LLVM's machine IR as data: types, registers, instructions, the `.mir` text format and a verifier.
//!
//! This crate knows the shape of instructions and nothing of their meaning. What it does not understand it keeps as
//! text, so that a function can be printed back for `llc` and reported as unsupported by the checker.
//!
//! ```
//! use mirtv_ir::{Op, Target, parse, verify};
//!
//! let text = "name: f\nbody: |\n  bb.0:\n    %x:_(s32) = COPY $vgpr0\n    %y:_(s32) = nuw G_ADD %x, %x\n";
//! let module = parse(text, &Target::default())?;
//! let function = &module.functions[0];
//! verify(function)?;
//! assert_eq!(function.blocks[0].insts[1].op(), Some(Op::Add));
//! # Ok::<(), mirtv_ir::Error>(())
//! ```

mod cfg;
mod data_layout;
mod flags;
mod float;
mod function;
mod globals;
mod inst;
mod ir_names;
mod jump_tables;
pub mod limits;
mod math;
mod mem_operand;
mod opcode;
mod operand;
// Beyond `Arch` and `Target`, the descriptions of architectures. They grow with the checker.
#[doc(hidden)]
pub mod target;
mod text;
mod types;
mod typing;
mod verify;

pub use cfg::Cfg;
#[doc(hidden)]
pub use data_layout::DataLayout;
pub use flags::{Flags, RegFlags};
pub use float::{DenormalMode, Denormals, FloatFormat, FloatOptions, FloatPred, HardwareMode};
#[doc(hidden)]
pub use float::{read_literal, write_literal};
pub use function::{Block, Function, Module, PoolEntry, Properties, RegInfo, StackObject};
#[doc(hidden)]
pub use globals::{Content, Metadata, Parameter, Pointee, Promises, RangeDigest, Ranges, Signature};
pub use globals::{Global, Globals};
pub use inst::Inst;
#[doc(hidden)]
pub use ir_names::{global_name, unescape};
#[doc(hidden)]
pub use jump_tables::{EntryForm, JumpTable, JumpTables};
#[doc(hidden)]
pub use math::MathFunction;
pub use mem_operand::MemOperand;
pub use opcode::{Op, Opcode};
pub use operand::{BlockId, FloatBits, Operand, Pred, Reg, RegOperand, VReg};
#[doc(inline)]
pub use target::{Arch, Target};
pub use text::{BARE_NAME, ir_target, parse, stated_target};
#[doc(hidden)]
pub use text::{check_text, defined_name};
pub use types::Type;
pub use typing::check_types;
pub use verify::verify;

/// A short string that is cheap to clone: the name of a register, a class or a target's opcode.
pub type Name = smol_str::SmolStr;

/// Input that cannot be read, or a function that breaks the rules of MIR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// Counted from 1 in the file; 0 for code that was built in memory.
    pub line: u32,
    /// Counted from 1, in characters; 0 where the fault is the whole line.
    pub column: u32,
    pub message: String,
}

impl Error {
    #[doc(hidden)]
    pub fn on_line(line: u32, message: impl Into<String>) -> Self {
        Error { line, column: 0, message: message.into() }
    }
}
