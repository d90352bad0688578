//! Makes programs, and changes them. Nothing here runs a pass or checks a program.
//!
//! | Module | Gives |
//! |---|---|
//! | `generate` | Random generic MIR |
//! | `cases` | The functions of one instruction that stand for an opcode |
//! | `mutate`, `like`, `retype` | A function that is changed in anything, in all but its pattern, or in its types |
//! | `ir` | Random LLVM IR, and mutants of it |
//! | `structured`, `rewrite` | For the checker's own fuzzer: programs with loops and calls, and right and wrong changes |
//! | `kernels` | For the same: GPU programs that come with their machine code |
//!
//! They take their choices from `dice`, their opcodes and types from `ops` and `types`, their well-typed instructions
//! from `form`, and their constants from `edges` and `float`. `builder` carries values in and out, in the registers of
//! `abi`. `shape`, `calls` and `jump_tables` find the parts of a function that exists.
//!
//! To generate a new opcode, put it in a family of `ops`, and give it an arm in `form` unless it takes two operands of
//! its result's type. A new target needs its registers in `abi`, and for the checker's fuzzer a `structured::Platform`.

pub(crate) mod abi;
pub(crate) mod builder;
pub(crate) mod calls;
pub(crate) mod cases;
pub(crate) mod dice;
pub(crate) mod edges;
pub(crate) mod float;
pub(crate) mod form;
pub(crate) mod generate;
pub(crate) mod ir;
pub(crate) mod jump_tables;
pub(crate) mod kernels;
pub(crate) mod like;
pub(crate) mod mutate;
pub(crate) mod ops;
pub(crate) mod retype;
pub(crate) mod rewrite;
pub(crate) mod shape;
pub(crate) mod structured;
mod text;
pub(crate) mod types;
