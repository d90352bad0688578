//! What stops a pipeline as a whole.

use mirtv_proofs::InternalError;

/// Why a pipeline could not run at all. What goes wrong with one function is an [`Outcome`](super::Outcome) instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Llc(#[from] mirtv_llvm::Error),
    #[error("in function {function}: {error}")]
    Internal { function: String, error: InternalError },
}
