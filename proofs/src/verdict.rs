//! What a check can find.

use std::fmt;

use mirtv_ir::BlockId;

/// The answer to "does the target refine the source?".
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    Proved,
    Miscompile(Box<Counterexample>),
    /// Out of time, or a loop that could only be unrolled. The text says which, and how many inputs were tried.
    Unknown(String),
    /// The text names the instruction that is not modelled.
    Unsupported(String),
    /// The source defines no observed bit on any input.
    Vacuous,
}

impl Verdict {
    /// The word in reports and JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Verdict::Proved => "proved",
            Verdict::Miscompile(_) => "miscompile",
            Verdict::Unknown(_) => "unknown",
            Verdict::Unsupported(_) => "unsupported",
            Verdict::Vacuous => "vacuous",
        }
    }
}

/// How a target is wrong, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// A fully defined bit is wrong.
    Value,
    /// The target has undefined behaviour, or touches memory that it may not, where the source does not.
    Ub,
    /// The target leans on poison or undef.
    Poison,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Kind::Value => "value",
            Kind::Ub => "ub",
            Kind::Poison => "poison",
        })
    }
}

/// An input on which the target is wrong. It has been replayed in the interpreter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Counterexample {
    pub kind: Kind,
    /// Names and values, as `mirtv run --input` takes them: `("$vgpr0", "0x1")`. Made as small as they could be.
    pub input: Vec<(String, String)>,
    /// Each observed place that is wrong, under one of its names.
    pub differences: Vec<Difference>,
    /// For each of the source's instructions, in the order of `Function::insts`, the values of its results.
    /// Empty for an instruction that has none or did not run.
    pub source_trace: Vec<Vec<String>>,
    pub target_trace: Vec<Vec<String>>,
    /// The index of the target's instruction that first goes wrong, as far as the values tell.
    pub first_wrong: Option<usize>,
    /// Each block that the source entered, in order.
    pub source_path: Vec<BlockId>,
    pub target_path: Vec<BlockId>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// A register, a sink's operand, an address, or `behaviour`.
    pub place: String,
    /// Hexadecimal, with `?` for a digit that is undefined; or words.
    pub expected: String,
    /// Hexadecimal; `poison` where the target leans on an arbitrary value; or words.
    pub got: String,
    /// The wrong bits as a hexadecimal mask, where the place holds bits.
    pub wrong_bits: Option<String>,
}

impl Difference {
    /// The [`Difference::place`] of a rule about what the target does. The rule is then what is expected.
    pub const BEHAVIOUR: &str = "behaviour";
}

/// A fault of the checker or its tools, never of the code being checked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("internal error: {0}")]
pub struct InternalError(pub(crate) String);
