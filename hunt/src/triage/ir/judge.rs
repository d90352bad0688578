//! `llc`'s whole pipeline and a checker, as a test of many small functions at once.

use std::sync::Arc;

use mirtv_frontend::syntax::Function;
use mirtv_ir::Globals;
use mirtv_proofs::{Checker, InternalError, Verdict};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::pipeline::flags::{has_flags, without_flags};
use crate::pipeline::pairs::Pair;
use crate::pipeline::{self, Outcome, Verify};
use crate::programs::ir;
use crate::triage::symptom::Symptom;

#[derive(Clone, Copy)]
pub(crate) struct IrJudge<'a> {
    pub(crate) verify: &'a Verify,
    pub(crate) checker: &'a Checker,
}

impl IrJudge<'_> {
    /// One result for each function, in order. They share a module, so their own names do not count.
    pub(crate) fn compile(&self, functions: &[Function]) -> Result<Vec<Pair>, Error> {
        let name = |at: usize| format!("f{at}");
        let named = functions.iter().enumerate().map(|(at, it)| Function { name: name(at).into(), ..it.clone() });
        let pairs = match self.verify.pairs(ir::module(&Vec::from_iter(named)).as_bytes()) {
            Ok(pairs) => pairs,
            // The reader of an old release stops at the first word that it does not know.
            Err(pipeline::Error::Llc(error)) if !error.is_out_of_time() => {
                if let [_] = functions {
                    return Ok(vec![failed(error.message())]);
                }
                let (first, second) = functions.split_at(functions.len() / 2);
                return Ok(self.compile(first)?.into_iter().chain(self.compile(second)?).collect());
            }
            Err(error) => return Err(error.into()),
        };
        let mut by_name = FxHashMap::from_iter(pairs.into_iter().map(|pair| (pair.name.clone(), pair)));
        let take = |at| by_name.remove(&name(at)).unwrap_or_else(|| failed("llc left the function out"));
        Ok((0..functions.len()).map(take).collect())
    }

    /// A wrong flag does not hide a wrong value, as the output is then judged without its flags.
    pub(crate) fn examine(&self, pair: &Pair) -> Result<(Outcome, Option<Symptom>), InternalError> {
        let Pair { source, lowered, globals, .. } = pair;
        let (source, target) = match (source, lowered) {
            (Ok(source), Ok(target)) => (source, target),
            (Err(why), Ok(_)) => return Ok((Outcome::Verdict(Verdict::Unsupported(why.clone())), None)),
            (_, Err(why)) => return Ok((Outcome::Failed(why.clone()), Some(Symptom::of_failure(why)))),
        };
        let verdict = self.checker.check_with(globals, source, target)?;
        let symptom = match &verdict {
            Verdict::Miscompile(_) if has_flags(target) => {
                match self.checker.check_with(globals, source, &without_flags(target))? {
                    Verdict::Miscompile(example) => Some(Symptom::of_example(&example, source, target)),
                    _ => Some(Symptom::Flag),
                }
            }
            Verdict::Miscompile(example) => Some(Symptom::of_example(example, source, target)),
            _ => None,
        };
        Ok((Outcome::Verdict(verdict), symptom))
    }

    pub(crate) fn shows(&self, symptom: &Symptom, pair: &Pair) -> bool {
        symptom.is_miscompile() == pair.lowered.is_ok()
            && self.examine(pair).is_ok_and(|(_, seen)| seen.as_ref() == Some(symptom))
    }
}

fn failed(why: &str) -> Pair {
    Pair { name: String::new(), source: Err(why.into()), lowered: Err(why.into()), globals: Arc::new(Globals::of("")) }
}
