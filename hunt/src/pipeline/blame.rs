//! Which pass of a [`Pipeline`], and which rule, broke a function.

use std::slice;

use mirtv_ir::{Function, Globals};
use mirtv_proofs::Checker;

use super::bisect::{Bisection, Defect, Stages};
use super::checking::verdict;
use super::{Blame, Checked, Error, Pipeline, built_in_pass};

/// A pipeline's stages, each made by running its first passes on the functions of one file.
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
        let defects = bisection.blame(wrong.iter_mut().map(|(source, checked)| (*source, &mut **checked)).collect())?;
        // Only the built-in passes name their rules.
        if self.llc().is_some() {
            return Ok(());
        }
        for ((source, checked), defect) in wrong.into_iter().zip(defects) {
            if let Some(blame) = &mut checked.blame {
                blame.rule = self.wrong_rule(bisection, defect, source, blame.index)?;
            }
        }
        Ok(())
    }

    /// Bisects the rules that fire in one pass. `None` if a step on the way cannot be decided.
    fn wrong_rule(
        &self,
        Bisection { checker, globals, .. }: Bisection,
        defect: Defect,
        source: &Function,
        index: usize,
    ) -> Result<Option<String>, Error> {
        let lowering = self.lowering(&source.target)?;
        let pass = built_in_pass(&self.passes[index])?;
        let (Ok(before), _) = self.prefix(index).explain(source)? else { return Ok(None) };
        let Ok(fired) = lowering.run(pass, &mut before.clone()) else { return Ok(None) };
        // The function is right after `right` rules have fired, and wrong after `wrong`.
        let (mut right, mut wrong) = (0, fired.len());
        while wrong - right > 1 {
            let middle = right.midpoint(wrong);
            let mut partial = before.clone();
            if lowering.run_steps(pass, &mut partial, middle).is_err() {
                return Ok(None);
            }
            match defect.shows_in(&verdict(checker, globals, source, &defect.view(partial))?) {
                Some(true) => wrong = middle,
                Some(false) => right = middle,
                None => return Ok(None),
            }
        }
        Ok(fired[..wrong].last().map(|fired| fired.rule.to_owned()))
    }
}
