//! LLVM IR as the source of a check: its text as data, and its meaning as generic MIR.
//!
//! LLVM's own translator makes one of the lowerings that the IR allows: it turns poison into undef, and drops what
//! attributes promise. This one keeps every behaviour, so its output may stand for the IR against either selector.
//!
//! ```
//! use mirtv_frontend::{Machine, Program};
//! use mirtv_ir::{Op, Target};
//!
//! let program = Program::read("define i32 @twice(i32 %x) {\n  %y = add nsw i32 %x, %x\n  ret i32 %y\n}")?;
//! let function = program.translate("twice", &Machine::new(Target::new("aarch64", "generic")))?;
//! assert!(function.insts().any(|inst| inst.op() == Some(Op::Add)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod convention;
mod exercise;
mod layout;
mod limits;
mod machine;
mod program;
mod read;
mod refusal;
// What the fuzzer of `mirtv-hunt` makes and reduces.
#[doc(hidden)]
pub mod syntax;
mod translate;

#[doc(hidden)]
pub use exercise::exercise;
pub use machine::Machine;
pub use program::Program;
#[doc(hidden)]
pub use read::parse;
pub use refusal::Refusal;
use refusal::unsupported;
