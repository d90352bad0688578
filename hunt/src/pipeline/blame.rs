//! Which pass of a [`Pipeline`], and which rule, broke a function.

use std::{fmt, slice};

use mirtv_ir::{Function, Globals};
use mirtv_proofs::Checker;

use super::bisect::{Bisection, Fault, Stages};
use super::{Checked, Error, Pipeline, built_in_pass, verdict};

/// The first pass whose output is wrong as the pipeline's is: a wrong value is put down to a wrong value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blame {
    pub pass: String,
    /// Its position in [`Pipeline::passes`].
    pub index: usize,
    /// For a built-in pass, the name of the rule after which the function is wrong.
    pub rule: Option<String>,
    /// An earlier pass whose output was seen to be wrong in a milder way, which may be the root of this fault.
    pub already_wrong_after: Option<String>,
}

impl fmt::Display for Blame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.pass)?;
        self.rule.iter().try_for_each(|rule| write!(f, ", rule {rule}"))
    }
}

/// A pipeline, on the functions of one file.
pub(super) struct Prefixes<'a> {
    pub pipeline: &'a Pipeline,
    pub ir: Option<&'a str>,
}

impl Stages for Prefixes<'_> {
    fn passes(&self) -> &[String] {
        self.pipeline.passes()
    }

    fn after(&self, index: usize, sources: &[&Function]) -> Result<Vec<Option<Function>>, Error> {
        let sources = Vec::from_iter(sources.iter().copied().cloned());
        Ok(self.pipeline.prefix(index + 1).lower(self.ir, &sources)?.into_iter().map(Result::ok).collect())
    }
}

impl Pipeline {
    /// Who is to blame, given that this pipeline miscompiles `source`. `None` if it lists no passes.
    pub fn blame(&self, checker: &Checker, ir: Option<&str>, source: &Function) -> Result<Option<Blame>, Error> {
        let mut checked = self.check_without_blame(checker, ir, slice::from_ref(source))?.remove(0);
        self.blame_all(checker, ir, vec![(source, &mut checked)])?;
        Ok(checked.blame)
    }

    /// Fills in the blame of each miscompile.
    pub(super) fn blame_all(
        &self,
        checker: &Checker,
        ir: Option<&str>,
        mut wrong: Vec<(&Function, &mut Checked)>,
    ) -> Result<(), Error> {
        let globals = &Globals::of(ir.unwrap_or_default());
        let bisection = Bisection { stages: &Prefixes { pipeline: self, ir }, checker, globals };
        let faults = bisection.blame(wrong.iter_mut().map(|(source, checked)| (*source, &mut **checked)).collect())?;
        for ((source, checked), fault) in wrong.into_iter().zip(faults).filter(|_| self.llc().is_none()) {
            if let Some(blame) = &mut checked.blame {
                blame.rule = self.wrong_rule(bisection, fault, source, blame.index)?;
            }
        }
        Ok(())
    }

    /// Bisects the rules that fire in one pass. `None` if a step on the way cannot be decided.
    fn wrong_rule(
        &self,
        Bisection { checker, globals, .. }: Bisection,
        fault: Fault,
        source: &Function,
        index: usize,
    ) -> Result<Option<String>, Error> {
        let (lowering, pass) = (self.lowering(&source.target)?, built_in_pass(&self.passes[index])?);
        let Ok(before) = self.prefix(index).explain(source)?.0 else { return Ok(None) };
        let Ok(fired) = lowering.run(pass, &mut before.clone()) else { return Ok(None) };
        let (mut right, mut wrong) = (0, fired.len());
        while wrong - right > 1 {
            let middle = right.midpoint(wrong);
            let mut partial = before.clone();
            if lowering.run_steps(pass, &mut partial, middle).is_err() {
                return Ok(None);
            }
            match fault.shows_in(&verdict(checker, globals, source, &fault.view(partial))?) {
                Some(true) => wrong = middle,
                Some(false) => right = middle,
                None => return Ok(None),
            }
        }
        Ok(fired[..wrong].last().map(|fired| fired.rule.to_owned()))
    }
}
