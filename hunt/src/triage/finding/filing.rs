//! What a finding stores of `llc`'s whole pipeline on its IR, and how that IR is compiled again.

use std::time::Duration;

use mirtv_ir::{Function, Target};
use mirtv_llvm::Llc;
use mirtv_proofs::Checker;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::pipeline::{self, Checked, Confirmation, Outcome, Selector, Verify};

/// For a finding that is run later, perhaps on a slower machine.
const TIME_TO_CONFIRM: Duration = Duration::from_secs(10);

/// How `llc` is to compile some IR.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Options {
    triple: String,
    cpu: Option<String>,
    features: Option<String>,
    opt: u8,
    is_dag: bool,
}

/// IR on which `llc` was seen to go wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Filing {
    /// With no comments.
    pub(super) ir: String,
    /// The failing input and what is wrong on it, or what `llc` said.
    pub(super) facts: Vec<String>,
    pub(super) wrong: Output,
    /// That of the other selector.
    pub(super) other: Output,
    /// Whether the code gave a wrong result. `None` if it was not run.
    pub(super) is_wrong_when_run: Option<bool>,
    /// The input and the wrong results, or why it was not run.
    pub(super) run: Vec<String>,
}

/// What one selector makes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Output {
    pub(super) selector: String,
    pub(super) command: String,
    /// As in [`Finding::releases`](super::Finding::releases).
    pub(super) verdict: String,
    pub(super) assembly: Option<String>,
}

impl Options {
    pub(super) fn of(verify: &Verify) -> Options {
        let target = &verify.target;
        let [cpu, features] = [&target.cpu, &target.features].map(|name| name.as_deref().map(str::to_owned));
        Options { triple: target.triple().into(), cpu, features, opt: verify.opt, is_dag: verify.isel == Selector::Dag }
    }

    pub(super) fn with_other_selector(&self) -> Options {
        Options { is_dag: !self.is_dag, ..self.clone() }
    }

    pub(super) fn verify(&self, llc: &Llc) -> Verify {
        let [cpu, features] = [&self.cpu, &self.features].map(|text| text.as_deref().map(Into::into));
        let target = Target { triple: Some(self.triple.as_str().into()), cpu, features, layout: None };
        let isel = if self.is_dag { Selector::Dag } else { Selector::Global };
        // Only then does that release read `ptr`.
        let pointers = (llc.release() == Some(14)).then(|| "-opaque-pointers".to_owned());
        Verify { target, opt: self.opt, isel, ..Verify::new(llc.clone().with_args(pointers)) }
    }

    /// Finds the counterexample again, and runs the code on it.
    pub(super) fn confirm(&self, llc: &Llc, ir: &str) -> Result<Confirmation, String> {
        let mut options = mirtv_proofs::Options::default();
        options.timeout = TIME_TO_CONFIRM;
        let verify = Verify { confirm: true, ..self.verify(llc) };
        let (_, checked) = check_alone(&verify, &Checker::new(options), ir).map_err(|error| error.to_string())?;
        checked.confirmation.ok_or_else(|| format!("its verdict is now {}", checked.outcome.name()))
    }
}

/// Checks the one function of `ir`, and gives it with its result.
pub(super) fn check_alone(verify: &Verify, checker: &Checker, ir: &str) -> Result<(Function, Checked), Error> {
    let failed = |why| (Function::new("", verify.target.clone()), Checked::new(Outcome::Failed(why), None));
    let checked = verify.check(checker, ir.as_bytes());
    Ok(or_failed(checked.map(|run| run.functions.ok()?.pop()))?.unwrap_or_else(failed))
}

/// That a release knows no such CPU or cannot read the text is an answer too. Only the end of the time is an error.
pub(super) fn or_failed<T>(result: Result<Option<T>, pipeline::Error>) -> Result<Result<T, String>, Error> {
    match result.map_err(Error::from) {
        Err(error) if error.is_out_of_time() => Err(error),
        Err(error) => Ok(Err(error.to_string())),
        Ok(found) => Ok(found.ok_or_else(|| "llc compiles no function".to_owned())),
    }
}
