//! The error that passes through the kernel and the search.

use mirtv_semantics::Halt;

use crate::InternalError;

/// Why a check ended before its verdict.
pub(crate) enum Stop {
    Halt(Halt),
    Internal(InternalError),
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        Stop::Halt(halt)
    }
}

impl From<InternalError> for Stop {
    fn from(error: InternalError) -> Self {
        Stop::Internal(error)
    }
}
