//! What the compiled code of a miscompile did when it was run. `confirm` runs it.

/// Whether a miscompiled function was run, and what it did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Confirmation {
    Ran(RealRun),
    /// Why it was not run, or why its run tells nothing.
    NotRun(String),
}

/// One run of compiled code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RealRun {
    /// Names and values, as in a counterexample.
    pub input: Vec<(String, String)>,
    /// Whether that is another input than the counterexample's, with other addresses.
    pub is_moved: bool,
    pub wrong: Vec<RealResult>,
}

impl RealRun {
    pub fn is_wrong(&self) -> bool {
        !self.wrong.is_empty()
    }
}

/// A register or an address that the code left wrong; or `behaviour`, if it did not return.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RealResult {
    pub place: String,
    pub expected: String,
    pub got: String,
}
