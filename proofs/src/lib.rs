//! Decides whether one MIR function refines another.
//!
//! Both functions are executed into one graph of terms. The cheap steps come first: rewriting makes most results the
//! same term, and sampling refutes most wrong ones. Sweeping then pairs inner values and proves each pair as a small
//! cached lemma. Z3 gets what is left. Only the `kernel` can say that a problem holds, and a
//! counterexample is always replayed in the interpreter before it is returned.
//!
//! The modules are layers, and each uses only those after it: `check`, `search`, `runs`, `kernel`, `decide`, `terms`.
//!
//! ```
//! use mirtv_ir::{Target, parse};
//! use mirtv_proofs::{Checker, Options, Verdict};
//!
//! let function = |inst: &str| {
//!     let text = format!("name: f\nbody: |\n  %x:_(s32) = COPY $vgpr0\n  %y:_(s32) = {inst}\n  $vgpr0 = COPY %y\n");
//!     parse(&text, &Target::default()).unwrap().functions.remove(0)
//! };
//! let checker = Checker::new(Options::default());
//! assert_eq!(checker.check(&function("G_AND %x, %x"), &function("COPY %x"))?, Verdict::Proved);
//! assert!(matches!(checker.check(&function("G_ADD %x, %x"), &function("COPY %x"))?, Verdict::Miscompile(_)));
//! # Ok::<(), mirtv_proofs::InternalError>(())
//! ```

#[macro_use(fault)]
extern crate mirtv_semantics;

mod bits;
mod budget;
mod check;
mod decide;
mod kernel;
mod options;
mod pair;
mod runs;
mod search;
mod stop;
mod terms;
#[cfg(test)]
mod testing;
mod verdict;

use decide::cache::Cache;
use mirtv_ir::{Function, Globals};
pub use options::{Engine, Options};
pub use verdict::{Counterexample, Difference, InternalError, Kind, Verdict};

/// Checks pairs of functions. One checker serves all threads, which share its cache.
pub struct Checker {
    options: Options,
    cache: Cache,
}

impl Checker {
    pub fn new(options: Options) -> Checker {
        // Another solver is a second opinion, so it must not be spared what Z3 has proved.
        let cache = Cache::open(options.cache.as_deref().filter(|_| options.solver.is_none()));
        Checker { options, cache }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Whether `target` refines `source`. A function that the verifier rejects is `Unsupported`.
    /// The CPU and features are those that `target` states, else those that `source` does.
    /// Nothing is known of the globals that they name; see [`Checker::check_with`].
    pub fn check(&self, source: &Function, target: &Function) -> Result<Verdict, InternalError> {
        self.check_with(&Globals::default(), source, target)
    }

    /// The same, given what the source's module declares: that globals are aligned, and lie apart.
    pub fn check_with(
        &self,
        globals: &Globals,
        source: &Function,
        target: &Function,
    ) -> Result<Verdict, InternalError> {
        check::check(&self.options, &self.cache, globals, source, target)
    }
}

/// The version of the Z3 library in use.
pub fn z3_version() -> String {
    z3::full_version().to_owned()
}
