//! The searches that users start: the fuzz targets' checks (`fuzzer`, and `checker` for the checker itself), every case of
//! an opcode (`prove`), and a long run that keeps its findings in a folder (`campaign`).
//!
//! Each takes programs from `programs`, and most send them through `pipeline`. No other folder depends on this one.

pub mod campaign;
pub(crate) mod checker;
pub(crate) mod failure;
pub(crate) mod fuzzer;
pub(crate) mod prove;
