//! Calls of the checker: on one pair, on many at once, and with another time limit.

use std::time::Duration;

use mirtv_ir::{Function, Globals};
use mirtv_llvm::Lowered;
use mirtv_proofs::{Checker, Verdict};
use rayon::prelude::*;

use super::{Error, Outcome};

pub(super) fn outcome(
    checker: &Checker,
    globals: &Globals,
    source: &Function,
    lowered: &Lowered,
) -> Result<Outcome, Error> {
    match lowered {
        Ok(target) => verdict(checker, globals, source, target).map(Outcome::Verdict),
        Err(why) => Ok(Outcome::Failed(why.clone())),
    }
}

pub(super) fn verdict(
    checker: &Checker,
    globals: &Globals,
    source: &Function,
    target: &Function,
) -> Result<Verdict, Error> {
    checker
        .check_with(globals, source, target)
        .map_err(|error| Error::Internal { function: source.name.clone(), error })
}

/// A lone item stays on its thread, so that a fuzz target never starts a pool.
pub(super) fn parallel_map<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<U, Error> + Sync + Send,
) -> Result<Vec<U>, Error> {
    match items {
        [item] => Ok(vec![work(item)?]),
        // Collected whole, so that the error is that of the first item whichever thread meets one first.
        _ => items.par_iter().with_max_len(1).map(work).collect::<Vec<_>>().into_iter().collect(),
    }
}

/// A checker like `checker`, with at most `limit` for each function.
pub(crate) fn with_timeout(checker: &Checker, limit: Duration) -> Checker {
    let mut options = checker.options().clone();
    options.timeout = options.timeout.min(limit);
    Checker::new(options)
}
