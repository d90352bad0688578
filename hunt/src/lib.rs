//! Generates, enumerates and reduces MIR programs in search of miscompiles.
//!
//! | To | Use |
//! |---|---|
//! | make random programs | [`Generator`] |
//! | lower and check functions, with the built-in passes or `llc` | [`pipeline::Pipeline`] |
//! | check every case of an opcode | [`Prover`] |
//! | fuzz the built-in passes, with rules of your own | [`Fuzzer`] |
//! | reduce failures and group them by cause | [`Triage`] |
//! | search for a long time, and keep what is found | [`campaign::Campaign`] |

mod abi;
mod builder;
pub mod campaign;
mod counts;
mod dice;
mod edges;
pub mod finding;
mod form;
mod fuzzer;
mod generate;
pub mod known;
mod mutate;
mod ops;
pub mod pipeline;
mod prove;
mod reduce;
mod shape;
mod symptom;
mod triage;
mod types;
mod undef;

use std::io;
use std::path::PathBuf;

pub use counts::Counts;
pub use fuzzer::{Failure, Fuzzer};
pub use generate::Generator;
pub use ops::{Ops, is_generic_only};
pub use prove::{Case, Prover};
pub use triage::Triage;
pub use types::Types;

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
