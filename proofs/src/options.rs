//! How to check.

use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Spread poison in the target as in the source, and let its undef differ at each use.
    pub strict: bool,
    pub engine: Engine,
    /// Bounds the whole check of one function.
    pub timeout: Duration,
    /// A folder that keeps proved queries between runs.
    pub cache: Option<PathBuf>,
    /// A folder that receives each solver query as an SMT-LIB file.
    pub dump_smt: Option<PathBuf>,
    /// A program and its arguments that reads SMT-LIB on standard input, to use in place of Z3.
    /// A terminal's Ctrl-C does not reach it, and `mirtv_llvm::stop_children` does.
    pub solver: Option<Vec<String>>,
    /// Off only in the checker's own fuzzer, where this last net would hide a wrong proof by induction.
    #[doc(hidden)]
    pub runs_loops_to_their_end: bool,
}

impl Default for Options {
    fn default() -> Self {
        let timeout = Duration::from_secs(10);
        Options {
            strict: false,
            engine: Engine::Auto,
            timeout,
            cache: None,
            dump_smt: None,
            solver: None,
            runs_loops_to_their_end: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Rewriting, sampling and small cached queries before a whole one.
    Auto,
    /// Plain queries, with no sampling, rewriting, lemma or cache: the baseline and the second opinion.
    Direct,
}
