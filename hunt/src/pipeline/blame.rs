//! Which pass, and which rule, broke a function.
//!
//! Poison and undef are read differently in a source and in a target, so proofs of single passes do not chain. Each
//! stage is therefore checked against the original function, never against the stage before it.

use std::{fmt, slice};

use mirtv_ir::{Function, Globals};
use mirtv_proofs::{Checker, Verdict};

use super::{Error, Pipeline, built_in_pass, verdict};

/// The first pass whose output does not refine the pipeline's input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blame {
    pub pass: String,
    /// Its position in [`Pipeline::passes`].
    pub index: usize,
    /// For a built-in pass, the name of the rule after which the function is wrong.
    pub rule: Option<String>,
}

impl fmt::Display for Blame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.pass)?;
        self.rule.iter().try_for_each(|rule| write!(f, ", rule {rule}"))
    }
}

impl Pipeline {
    /// Who is to blame, given that this pipeline miscompiles `source`. `None` if it lists no passes.
    pub fn blame(&self, checker: &Checker, ir: Option<&str>, source: &Function) -> Result<Option<Blame>, Error> {
        let Some(mut index) = self.passes.len().checked_sub(1) else { return Ok(None) };
        for count in 1..self.passes.len() {
            let results = self.prefix(count).check_without_blame(checker, ir, slice::from_ref(source))?;
            if results.iter().any(|checked| checked.outcome.is_miscompile()) {
                index = count - 1;
                break;
            }
        }
        let rule = if self.llc().is_none() { self.wrong_rule(checker, ir, source, index)? } else { None };
        Ok(Some(Blame { pass: self.passes[index].clone(), index, rule }))
    }

    /// Bisects the rules that fire in one pass. `None` if a step on the way cannot be decided.
    fn wrong_rule(
        &self,
        checker: &Checker,
        ir: Option<&str>,
        source: &Function,
        index: usize,
    ) -> Result<Option<String>, Error> {
        let (lowering, pass) = (self.lowering(&source.target)?, built_in_pass(&self.passes[index])?);
        let Ok(before) = self.prefix(index).explain(source)?.0 else { return Ok(None) };
        let Ok(fired) = lowering.run(pass, &mut before.clone()) else { return Ok(None) };
        let globals = Globals::of(ir.unwrap_or_default());
        let (mut right, mut wrong) = (0, fired.len());
        while wrong - right > 1 {
            let middle = right.midpoint(wrong);
            let mut partial = before.clone();
            if lowering.run_steps(pass, &mut partial, middle).is_err() {
                return Ok(None);
            }
            match verdict(checker, &globals, source, &partial)? {
                Verdict::Miscompile(_) => wrong = middle,
                // The whole pass is refuted by some input, so a step that none refutes in time is likely right.
                Verdict::Proved | Verdict::Unknown(_) => right = middle,
                _ => return Ok(None),
            }
        }
        Ok(fired[..wrong].last().map(|fired| fired.rule.to_owned()))
    }
}
