//! Decides whether one MIR function refines another.

mod options;
mod verdict;

use mirtv_ir::Function;
pub use options::{Engine, Options};
pub use verdict::{Counterexample, Difference, InternalError, Kind, Verdict};

/// Checks pairs of functions. One checker serves all threads, which share its cache.
pub struct Checker {
    options: Options,
}

impl Checker {
    pub fn new(options: Options) -> Checker {
        Checker { options }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Whether `target` refines `source`. A function that the verifier rejects is `Unsupported`.
    pub fn check(&self, source: &Function, _target: &Function) -> Result<Verdict, InternalError> {
        Ok(Verdict::Unsupported(format!("no instruction of {} is modelled", source.name)))
    }
}

/// The version of the Z3 library in use.
pub fn z3_version() -> String {
    z3::full_version().to_owned()
}
