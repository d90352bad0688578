//! What the checker's fuzzer has done so far.

use std::fmt;

use crate::Counts;

/// What a [`CheckerFuzzer`](super::CheckerFuzzer) has done. It prints as one line.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Totals {
    /// The verdicts on right lowerings, one for each program.
    pub lowerings: Counts,
    pub mutants: Counts,
    pub proofs_with_loops: u64,
    pub proofs_with_floats: u64,
    pub proofs_with_calls: u64,
    pub proofs_with_divergence: u64,
    /// Those whose target has machine code of a CPU.
    pub proofs_with_machine_code: u64,
    /// The inputs that the oracle tried, and those of them on which it could compare the two functions.
    pub runs: u64,
    pub useful_runs: u64,
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Totals { lowerings, mutants, proofs_with_loops, proofs_with_floats, runs, useful_runs, .. } = self;
        let (proved_mutants, useful) = (mutants.get("proved"), 100 * useful_runs / runs.max(&1));
        write!(f, "{} programs ({lowerings}), {} mutants ({mutants}), ", lowerings.total(), mutants.total())?;
        write!(f, "{} proofs ", lowerings.get("proved") + proved_mutants)?;
        write!(f, "({proved_mutants} of mutants, {proofs_with_loops} with loops, {proofs_with_floats} with floats, ")?;
        write!(f, "{} with divergent branches, ", self.proofs_with_divergence)?;
        write!(f, "{} with calls, {} with a CPU's code), ", self.proofs_with_calls, self.proofs_with_machine_code)?;
        write!(f, "{runs} oracle runs ({useful}% useful)")
    }
}
