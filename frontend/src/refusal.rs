//! Why a function has no translation.

/// Why a function has no translation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// It breaks the rules of IR.
    #[error(transparent)]
    Invalid(mirtv_ir::Error),
    /// The text names what is not modelled.
    #[error("{0} is not modelled")]
    Unsupported(String),
}

pub(crate) fn unsupported<T>(what: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::Unsupported(what.into()))
}
