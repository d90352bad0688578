//! Generates, enumerates and reduces MIR programs in search of miscompiles.
//!
//! | To | Use |
//! |---|---|
//! | make random programs | [`Generator`]; in LLVM IR, [`IrGenerator`] |
//! | lower and check functions, with the built-in passes or `llc` | [`pipeline::Pipeline`] |
//! | check a program in LLVM IR through `llc`, or one of LLVM's tests | [`pipeline::Verify`], [`pipeline::lit::Lit`] |
//! | check every case of an opcode | [`Prover`] |
//! | fuzz the built-in passes, with rules of your own | [`Fuzzer`] |
//! | reduce failures and group them by cause | [`Triage`] |
//! | search for a long time, and keep what is found | [`campaign::Campaign`]; from LLVM IR, [`campaign::IrCampaign`] |

#[cfg(test)]
#[path = "../tests/common/mod.rs"]
mod common;
mod drivers;
#[doc(hidden)]
pub mod page;
pub mod pipeline;
mod programs;
mod triage;

use std::io;
use std::path::PathBuf;

pub use drivers::campaign;
#[doc(hidden)]
pub use drivers::checker::mutants::{MutantFailure, MutantTotals, Mutants};
#[doc(hidden)]
pub use drivers::checker::{CheckerFuzzer, Totals};
pub use drivers::failure::Failure;
pub use drivers::fuzzer::Fuzzer;
#[doc(hidden)]
pub use drivers::fuzzer::watch::Watcher;
pub use drivers::prove::{Case, Prover};
pub use pipeline::counts::Counts;
pub use programs::generate::Generator;
pub use programs::ir::IrGenerator;
pub use programs::ops::{Ops, is_generic_only};
pub use programs::types::Types;
pub use triage::{Triage, finding, known};

/// Why a search could not go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Pipeline(#[from] pipeline::Error),
    /// A file of a campaign cannot be read or written.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
}

impl Error {
    /// Whether `llc` was stopped at a campaign's deadline.
    fn is_out_of_time(&self) -> bool {
        matches!(self, Error::Pipeline(pipeline::Error::Llc(error)) if error.is_out_of_time())
    }
}
