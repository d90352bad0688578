//! Makes programs: at random (`generate`), by counting through an opcode's cases (`cases`), and by changing one that
//! exists, in anything (`mutate`) or in all but its pattern (`like`).
//!
//! All take their choices from `dice` and their well-typed instructions from `form`. Nothing here runs a
//! pass or checks a program.
//!
//! The checker's own fuzzer has programs with loops (`structured`), right and wrong changes to those (`rewrite`), and
//! GPU programs that come with their machine code (`kernels`). Programs in LLVM IR are in `ir`.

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
pub(crate) mod types;
