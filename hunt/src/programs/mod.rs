//! Makes programs: at random (`generate`), by counting through an opcode's cases (`cases`), and by changing one that
//! exists (`mutate`).
//!
//! All three take their choices from `dice` and their well-typed instructions from `form`. Nothing here lowers or
//! checks a program.

pub(crate) mod abi;
pub(crate) mod builder;
pub(crate) mod cases;
pub(crate) mod dice;
pub(crate) mod edges;
pub(crate) mod form;
pub(crate) mod generate;
pub(crate) mod mutate;
pub(crate) mod ops;
pub(crate) mod shape;
pub(crate) mod types;
