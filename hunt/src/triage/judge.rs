//! Tells which symptom the lowering of a function in MIR shows.

use std::time::Duration;

use mirtv_ir::{Function, Globals};
use mirtv_llvm::Lowered;
use mirtv_proofs::{Checker, Counterexample, InternalError, Verdict};

use super::symptom::Symptom;
use crate::Error;
use crate::pipeline::Pipeline;
use crate::pipeline::flags::{has_flags, without_flags};

/// The least time for each of the few checks that name a finding, which must not rest on a search's short time limit.
const PATIENCE: Duration = Duration::from_secs(1);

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

    /// By the first `count` passes only.
    pub(crate) fn lower_by_first(&self, count: usize, source: &Function) -> Result<Lowered, Error> {
        Judge { pipeline: &self.pipeline.prefix(count), ..*self }.lower(source)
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

    /// Tries again with [`PATIENCE`], if the time runs out before that.
    pub(crate) fn refute_patiently(&self, source: &Function, target: &Function) -> Option<Box<Counterexample>> {
        match self.check(source, target) {
            Ok(Verdict::Unknown(_)) if self.checker.options().timeout < PATIENCE => {
                Judge { checker: &patient(self.checker), ..*self }.refute(source, target)
            }
            verdict => counterexample(verdict),
        }
    }
}

/// A checker like `checker`, with at least [`PATIENCE`] for each function.
pub(super) fn patient(checker: &Checker) -> Checker {
    let mut options = checker.options().clone();
    options.timeout = options.timeout.max(PATIENCE);
    Checker::new(options)
}

/// A check that ends in an internal error refutes nothing.
fn counterexample(verdict: Result<Verdict, InternalError>) -> Option<Box<Counterexample>> {
    match verdict {
        Ok(Verdict::Miscompile(example)) => Some(example),
        _ => None,
    }
}
