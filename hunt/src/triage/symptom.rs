//! What is wrong with a function's lowering, in terms that stay the same while the function is reduced.

use mirtv_ir::Function;
use mirtv_proofs::{Counterexample, Kind};

use crate::pipeline::Floats;

/// Its `Debug` text is stored in a campaign's folder, so the names of the variants must stay.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Symptom {
    /// A miscompile that remains when the output's flags are dropped.
    Wrong(Kind),
    /// One of those that only gives one NaN for another. They are common, and must not hide a wrong number.
    OtherNan,
    /// One that does not remain.
    Flag,
    /// The message of a crash, without its numbers.
    Crash(String),
    Hang,
    /// The message with which a pipeline gave up, without its numbers and operands.
    Refusal(String),
}

impl Symptom {
    pub(crate) fn is_miscompile(&self) -> bool {
        matches!(self, Symptom::Wrong(_) | Symptom::OtherNan | Symptom::Flag)
    }

    pub(crate) fn of_example(example: &Counterexample, source: &Function, target: &Function) -> Symptom {
        let is_other_nan = example.kind == Kind::Value && Floats::of(source, Some(target)).are_other_nans(example);
        if is_other_nan { Symptom::OtherNan } else { Symptom::Wrong(example.kind) }
    }

    /// `why` is what a pipeline said in place of an output.
    pub(crate) fn of_failure(why: &str) -> Symptom {
        match why.strip_prefix("llc crashed with ") {
            // Which signal ends a process that has corrupted its memory is a matter of luck.
            Some(rest) => Symptom::Crash(gist(rest.split_once("): ").map_or(rest, |(_, place)| place))),
            // A pass that does not end meets whichever limit comes first.
            None if why.starts_with("llc hung") || why.starts_with("llc ran out of memory") => Symptom::Hang,
            None => Symptom::Refusal(gist(why)),
        }
    }
}

/// A message without what differs from one function to the next.
fn gist(message: &str) -> String {
    // SelectionDAG prints the node with its address, its types and its operands.
    if let Some((_, node)) = message.split_once("Cannot select: ").and_then(|(_, rest)| rest.split_once(" = ")) {
        return format!("Cannot select {}", node.split([' ', '<']).next().unwrap_or(node));
    }
    let before_operands = message.split(['%', '`']).next().unwrap_or(message);
    let without_numbers: String = before_operands.chars().filter(|letter| !letter.is_ascii_digit()).collect();
    without_numbers.trim_end_matches([' ', ':']).to_owned()
}
