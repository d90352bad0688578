//! What is wrong with a function's lowering, in terms that stay the same while the function is reduced.

use std::time::Duration;

use mirtv_ir::{Function, Globals};
use mirtv_llvm::Lowered;
use mirtv_proofs::{Checker, Counterexample, InternalError, Kind, Verdict};

use crate::Error;
use crate::pipeline::flags::{has_flags, without_flags};
use crate::pipeline::{Floats, Pipeline};

const PATIENCE: Duration = Duration::from_secs(1);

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

    pub(crate) fn of_failure(why: &str) -> Symptom {
        let gist = |text: &str| {
            // SelectionDAG prints the node with its address, its types and its operands.
            if let Some((_, node)) = text.split_once("Cannot select: ").and_then(|(_, rest)| rest.split_once(" = ")) {
                return format!("Cannot select {}", node.split([' ', '<']).next().unwrap_or(node));
            }
            let text = text.split(['%', '`']).next().unwrap_or(text);
            text.chars()
                .filter(|letter| !letter.is_ascii_digit())
                .collect::<String>()
                .trim_end_matches([' ', ':'])
                .to_owned()
        };
        match why.strip_prefix("llc crashed with ") {
            // Which signal ends a process that has corrupted its memory is a matter of luck.
            Some(rest) => Symptom::Crash(gist(rest.split_once("): ").map_or(rest, |(_, place)| place))),
            // A pass that does not end meets whichever limit comes first.
            None if why.starts_with("llc hung") || why.starts_with("llc ran out of memory") => Symptom::Hang,
            None => Symptom::Refusal(gist(why)),
        }
    }
}

/// A pipeline and a checker, as a test of functions from one file.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub(crate) pipeline: &'a Pipeline,
    pub(crate) checker: &'a Checker,
    pub(crate) ir: Option<&'a str>,
}

impl Judge<'_> {
    pub(crate) fn lower(&self, source: &Function) -> Result<Lowered, Error> {
        Ok(self.pipeline.lower(self.ir, std::slice::from_ref(source))?.remove(0))
    }

    pub(crate) fn check(&self, source: &Function, target: &Function) -> Result<Verdict, InternalError> {
        self.checker.check_with(&Globals::of(self.ir.unwrap_or_default()), source, target)
    }

    /// Wrong flags are common, so the output is judged without them first: they must not hide a wrong value.
    pub(crate) fn symptom(&self, source: &Function, lowered: &Lowered) -> Option<Symptom> {
        let target = match lowered {
            Ok(target) => target,
            Err(why) => return Some(Symptom::of_failure(why)),
        };
        self.symptom_without_flags(source, target)
            .or_else(|| (has_flags(target) && self.refute(source, target).is_some()).then_some(Symptom::Flag))
    }

    /// The same as comparing with [`Judge::symptom`], in fewer checks.
    pub(crate) fn shows(&self, symptom: &Symptom, source: &Function, lowered: &Lowered) -> bool {
        match (symptom, lowered) {
            (_, Err(why)) => Symptom::of_failure(why) == *symptom,
            (Symptom::Wrong(_) | Symptom::OtherNan, Ok(target)) => {
                self.symptom_without_flags(source, target).as_ref() == Some(symptom)
            }
            (Symptom::Flag, Ok(target)) => {
                has_flags(target)
                    && self.refute(source, target).is_some()
                    && self.refute(source, &without_flags(target)).is_none()
            }
            _ => false,
        }
    }

    fn symptom_without_flags(&self, source: &Function, target: &Function) -> Option<Symptom> {
        self.refute(source, &without_flags(target)).map(|example| Symptom::of_example(&example, source, target))
    }

    pub(crate) fn refute(&self, source: &Function, target: &Function) -> Option<Box<Counterexample>> {
        counterexample(self.check(source, target))
    }

    /// For the few checks that name a finding and its pass, which must not hang on a search's short time limit.
    pub(crate) fn refute_patiently(&self, source: &Function, target: &Function) -> Option<Box<Counterexample>> {
        let (verdict, mut options) = (self.check(source, target), self.checker.options().clone());
        if !matches!(verdict, Ok(Verdict::Unknown(_))) || options.timeout >= PATIENCE {
            return counterexample(verdict);
        }
        options.timeout = PATIENCE;
        Judge { checker: &Checker::new(options), ..*self }.refute(source, target)
    }
}

/// A check that ends in an internal error refutes nothing.
fn counterexample(verdict: Result<Verdict, InternalError>) -> Option<Box<Counterexample>> {
    match verdict {
        Ok(Verdict::Miscompile(example)) => Some(example),
        _ => None,
    }
}
