//! What became of one function.

use std::fmt;

use mirtv_ir::Function;
use mirtv_proofs::{Counterexample, Verdict};

use super::{Confirmation, Origin};

/// A function's outcome, with what is needed to show it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    pub outcome: Outcome,
    /// The pipeline's final output, which a counterexample speaks of. `None` if it failed.
    pub target: Option<Function>,
    pub blame: Option<Blame>,
    /// Where the end cannot be decided and an earlier stage is wrong, the pass whose output `target` is.
    pub through: Option<String>,
    /// Where the end cannot be decided, the last pass whose output is proved.
    pub proved_through: Option<String>,
    /// Where `target` was read from a test's checks, their prefix.
    pub prefix: Option<String>,
    /// For a miscompile, on request: what the compiled code does when it is run.
    #[doc(hidden)]
    pub confirmation: Option<Confirmation>,
    /// For a function of LLVM IR, what stands for it as the source.
    pub origin: Option<Origin>,
}

impl Checked {
    pub fn new(outcome: Outcome, target: Option<Function>) -> Checked {
        Checked {
            outcome,
            target,
            blame: None,
            through: None,
            proved_through: None,
            prefix: None,
            confirmation: None,
            origin: None,
        }
    }
}

/// The checker's verdict, unless there was no output to check.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Verdict(Verdict),
    /// The pipeline refused, crashed or hung; the text says which.
    Failed(String),
}

impl Outcome {
    /// Every [`Outcome::name`], in the order of summaries.
    pub const NAMES: [&str; 6] = ["proved", "miscompile", "unknown", "unsupported", "vacuous", "failed"];

    /// The word in reports and JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Outcome::Verdict(verdict) => verdict.name(),
            Outcome::Failed(_) => "failed",
        }
    }

    /// Why there is neither a proof nor a counterexample.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Outcome::Failed(why) | Outcome::Verdict(Verdict::Unknown(why) | Verdict::Unsupported(why)) => Some(why),
            Outcome::Verdict(Verdict::Vacuous) => Some("the source defines no observed bit"),
            Outcome::Verdict(_) => None,
        }
    }

    pub fn counterexample(&self) -> Option<&Counterexample> {
        match self {
            Outcome::Verdict(Verdict::Miscompile(example)) => Some(example),
            _ => None,
        }
    }

    pub fn is_miscompile(&self) -> bool {
        self.counterexample().is_some()
    }

    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self, Outcome::Verdict(Verdict::Unknown(_)))
    }

    pub(crate) fn unsupported(why: impl Into<String>) -> Outcome {
        Outcome::Verdict(Verdict::Unsupported(why.into()))
    }
}

/// The first pass whose output is wrong as the pipeline's is: a wrong value is put down to a wrong value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blame {
    pub pass: String,
    /// Its position in [`Pipeline::passes`](super::Pipeline::passes).
    pub index: usize,
    /// For a built-in pass, the name of the rule after which the function is wrong.
    pub rule: Option<String>,
    /// An earlier pass whose output was seen to be wrong in a milder way, which may be the root of this fault.
    pub already_wrong_after: Option<String>,
}

impl Blame {
    /// The pass at `index`, with nothing known of a rule or of earlier passes.
    pub(crate) fn on_pass(pass: &str, index: usize) -> Blame {
        Blame { pass: pass.to_owned(), index, rule: None, already_wrong_after: None }
    }
}

impl fmt::Display for Blame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.pass)?;
        self.rule.iter().try_for_each(|rule| write!(f, ", rule {rule}"))
    }
}
