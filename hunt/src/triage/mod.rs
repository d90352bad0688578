//! From many alarms to one finding for each cause: reducing, grouping, and writing up what is left.
//!
//! | Step | For MIR | For LLVM IR |
//! |---|---|---|
//! | Say what is wrong, as a `symptom` | `judge` | `ir::judge` |
//! | Only count the alarm, if it is like one that was `seen` | `marks` | `ir::marks` |
//! | Make the function small | `reduce` | `ir::reduce` |
//! | Name its cause, and write a `finding` | `cause::in_mir` | `cause::in_ir` |

pub(crate) mod cause;
pub(crate) mod detach;
pub mod finding;
pub(crate) mod ir;
pub(crate) mod judge;
pub mod known;
pub(crate) mod marks;
mod reduce;
pub(crate) mod seen;
pub(crate) mod symptom;
mod undef;

use std::time::Duration;

use mirtv_ir::Function;
use mirtv_llvm::Lowered;
use mirtv_proofs::Checker;
use rayon::prelude::*;

use self::cause::in_mir::{investigate, investigate_root};
use self::finding::Finding;
use self::judge::Judge;
use self::marks::marks;
use self::reduce::{Reproducer, cut_down, reduce};
use self::seen::Seen;
use crate::Error;
use crate::pipeline::{Pipeline, with_timeout};

/// Reduces failing functions, and tells a new cause from one that it has seen.
pub struct Triage<'a> {
    pipeline: &'a Pipeline,
    checker: &'a Checker,
    /// Enough for nearly all counterexamples. Triage also meets many right lowerings, whose proofs it does not need.
    quick: Checker,
    findings: Vec<Finding>,
    seen: Seen,
}

impl<'a> Triage<'a> {
    pub fn new(pipeline: &'a Pipeline, checker: &'a Checker) -> Triage<'a> {
        let quick = with_timeout(checker, Duration::from_millis(100));
        Triage { pipeline, checker, quick, findings: Vec::new(), seen: Seen::default() }
    }

    /// The smallest form of `source` that the pipeline still miscompiles, crashes on or refuses in the same way.
    /// `None` if it does none of these. `ir` is the IR module of the function's file.
    pub fn reduce(&self, ir: Option<&str>, source: &Function) -> Result<Option<Finding>, Error> {
        let with_ir = Judge { ir, ..self.judge() };
        let Some(symptom) = with_ir.symptom(source, &with_ir.lower(source)?) else { return Ok(None) };
        let judge = self.judge();
        let mut reproducer =
            Reproducer { ir: ir.map(str::to_owned), function: source.clone() }.with_least_ir(judge, &symptom)?;
        reproducer.function = cut_down(reproducer.judge(judge), &symptom, &reproducer.function)?;
        reproducer = reproducer.with_least_ir(judge, &symptom)?;
        // Single edits may yet remove what needs the IR.
        if reproducer.ir.is_some() {
            reproducer.function = reduce(reproducer.judge(judge), &symptom, &reproducer.function)?;
            reproducer = reproducer.with_least_ir(judge, &symptom)?;
        }
        Ok(Some(investigate(reproducer.judge(judge), &symptom, &reproducer.function)?.finding))
    }

    /// Takes functions that failed, each with what the pipeline made of it, and gives the finding that each is put down to.
    pub fn add_all(&mut self, failures: &[(&Function, &Lowered)]) -> Result<Vec<Option<&Finding>>, Error> {
        let judges = [Judge { checker: &self.quick, ..self.judge() }, self.judge()];
        let with_symptom = |&(source, lowered): &(&Function, &Lowered)| {
            judges.into_iter().find_map(|judge| Some((judge, judge.symptom(source, lowered)?)))
        };
        let symptoms: Vec<_> = failures.par_iter().map(with_symptom).collect();
        let mut ids = Vec::new();
        for (&(source, _), found) in failures.iter().zip(symptoms) {
            let Some((judge, symptom)) = found else {
                ids.push(None);
                continue;
            };
            let (id, new) =
                self.seen.add(&symptom, &marks(source), || investigate_root(judge, &symptom, source), Ok)?;
            self.findings.extend(new);
            ids.push(Some(id));
        }
        Ok(ids.into_iter().map(|id| self.findings.iter().find(|it| Some(&it.id) == id.as_ref())).collect())
    }

    /// Each finding, wrong values first, with the number of functions that were put down to it.
    pub fn findings(&self) -> Vec<(&Finding, u64)> {
        let mut findings: Vec<_> = self.findings.iter().map(|it| (it, self.seen.hits[&it.id])).collect();
        findings.sort_by_key(|(finding, _)| finding.rank());
        findings
    }

    fn judge(&self) -> Judge<'a> {
        Judge { pipeline: self.pipeline, checker: self.checker, ir: None }
    }
}
