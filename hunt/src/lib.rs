//! Generates, enumerates and reduces MIR programs in search of miscompiles.

mod abi;
mod builder;
mod dice;
mod edges;
mod form;
mod generate;
pub mod known;
mod ops;
pub mod pipeline;
mod types;

pub use generate::Generator;
pub use ops::Ops;
pub use types::Types;

/// Why a search could not go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    Usage(String),
}
