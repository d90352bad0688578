//! Frees a failing function from as much of its file's IR as it can do without.

use mirtv_ir::Function;
use mirtv_llvm::extract;

use crate::Error;
use crate::triage::detach::detached;
use crate::triage::judge::Judge;
use crate::triage::symptom::Symptom;

/// A function, and the IR module that it needs.
pub(crate) struct Reproducer {
    pub ir: Option<String>,
    pub function: Function,
}

impl Reproducer {
    pub(crate) fn judge<'a>(&'a self, judge: Judge<'a>) -> Judge<'a> {
        Judge { ir: self.ir.as_deref(), ..judge }
    }

    /// The same failure with no IR, else with declarations only, else with the function's own body too.
    pub(crate) fn with_least_ir(self, judge: Judge, symptom: &Symptom) -> Result<Reproducer, Error> {
        let Some(ir) = &self.ir else { return Ok(self) };
        let with_extract = |function: Function| Reproducer { ir: Some(extract(ir, &function)), function };
        let bare = detached(&self.function);
        for smaller in
            [Reproducer { ir: None, function: bare.clone() }, with_extract(bare), with_extract(self.function.clone())]
        {
            let judge = smaller.judge(judge);
            // llc may refuse the smaller module as a whole.
            if judge.lower(&smaller.function).is_ok_and(|lowered| judge.shows(symptom, &smaller.function, &lowered)) {
                return Ok(smaller);
            }
        }
        Ok(self)
    }
}
