//! What a maintainer of LLVM asks of a report: IR, a command, the assembly, a run, and the releases.
//!
//! All of it is seen by running `llc`'s own pipeline on the IR. A twin of a finding in MIR often compiles right, as the
//! passes on IR or a combiner change it before the faulty pass, and then nothing is claimed of it.

use std::time::Duration;

use mirtv_ir::{Target, parse};
use mirtv_llvm::{Llc, run_lines};
use mirtv_proofs::Checker;
use serde::{Deserialize, Serialize};

use super::{Finding, command_for, words_for};
use crate::Error;
use crate::pipeline::{self, Checked, Confirmation, Outcome, Pipeline, Selector, Verify};
use crate::triage::symptom::Symptom;

/// The checks of one finding must not hang on a search's short time limit.
const PATIENCE: Duration = Duration::from_secs(1);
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
    /// As in [`Finding::releases`].
    pub(super) verdict: String,
    pub(super) assembly: Option<String>,
}

/// Completes new findings.
pub(crate) struct Clerk<'a> {
    llc: &'a Llc,
    other_releases: &'a [Llc],
    checker: Checker,
}

impl Options {
    pub(super) fn of(verify: &Verify) -> Options {
        let target = &verify.target;
        let [cpu, features] = [&target.cpu, &target.features].map(|name| name.as_deref().map(str::to_owned));
        Options { triple: target.triple().into(), cpu, features, opt: verify.opt, is_dag: verify.isel == Selector::Dag }
    }

    fn verify(&self, llc: &Llc) -> Verify {
        let [cpu, features] = [&self.cpu, &self.features].map(|text| text.as_deref().map(Into::into));
        let target = Target { triple: Some(self.triple.as_str().into()), cpu, features, layout: None };
        let isel = if self.is_dag { Selector::Dag } else { Selector::Global };
        // Only then does that release read `ptr`.
        let pointers = llc.version().starts_with("14.").then(|| "-opaque-pointers".to_owned());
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

impl<'a> Clerk<'a> {
    pub(crate) fn new(llc: &'a Llc, other_releases: &'a [Llc], checker: &Checker) -> Clerk<'a> {
        Clerk { llc, other_releases, checker: patient(checker) }
    }

    pub(crate) fn complete(&self, mut finding: Finding) -> Result<Finding, Error> {
        let failing = match finding.options.clone() {
            Some(options) => self.filing(&finding, &options, &finding.reproducer)?.map(|filing| (options, filing)),
            None => self.try_twin(&mut finding)?,
        };
        let own = failing.as_ref().map_or_else(|| verdict_of_kind(&finding), |(_, it)| it.wrong.verdict.clone());
        finding.releases = vec![(self.llc.version().to_owned(), own)];
        for llc in self.other_releases {
            let outcome = match (&failing, &finding.options) {
                (Some((options, filing)), _) => check_alone(&options.verify(llc), &self.checker, &filing.ir)?.1.outcome,
                (None, Some(options)) => {
                    check_alone(&options.verify(llc), &self.checker, &finding.reproducer)?.1.outcome
                }
                (None, None) => self.outcome_in_mir(llc, &finding.reproducer)?,
            };
            finding.releases.push((llc.version().to_owned(), verdict(&outcome)));
        }
        finding.filing = failing.map(|(_, filing)| filing);
        Ok(finding)
    }

    /// Compiles the twin with and without optimization, and notes in it what came of that.
    fn try_twin(&self, finding: &mut Finding) -> Result<Option<(Options, Filing)>, Error> {
        let (Some(twin), Some(run)) = (&finding.twin, run_lines(&finding.reproducer).pop()) else { return Ok(None) };
        let ir = without_comments(twin);
        for opt in [2, 0] {
            let options = Options::of(&Verify { target: run.target.clone(), opt, ..Verify::new(self.llc.clone()) });
            if let Some(filing) = self.filing(finding, &options, &ir)? {
                let Output { command, verdict, .. } = &filing.wrong;
                let when_run = match filing.is_wrong_when_run {
                    Some(true) => " The code goes wrong when it is run.",
                    Some(false) => " The code is right when it is run on the failing input.",
                    None => "",
                };
                let note = format!("Through llc's whole pipeline, the verdict on this IR is: {verdict}.{when_run}");
                finding.twin = Some(format!("; RUN: {command} %s -o -\n; {note}\n{ir}"));
                return Ok(Some((options, filing)));
            }
        }
        let first_line = twin.lines().next().unwrap_or_default();
        finding.twin = Some(format!("{first_line}\n; llc's whole pipeline was not seen to fail on this IR.\n{ir}"));
        Ok(None)
    }

    /// `None` unless `llc` miscompiles `ir`, or stops on it, as it does on the finding.
    fn filing(&self, finding: &Finding, options: &Options, ir: &str) -> Result<Option<Filing>, Error> {
        let (verify, ir) = (Verify { confirm: true, ..options.verify(self.llc) }, without_comments(ir));
        let (source, checked) = check_alone(&verify, &self.checker, &ir)?;
        let mut seen = Finding::default();
        match (&checked.outcome, checked.outcome.counterexample().zip(checked.target.as_ref())) {
            (_, Some((example, target))) if finding.is_miscompile() => seen.show(example, &source, target),
            (Outcome::Failed(why), _) if verdict(&checked.outcome) == finding.kind => seen.reason = Some(why.clone()),
            _ => return Ok(None),
        }
        let other = Options { is_dag: !options.is_dag, ..options.clone() }.verify(self.llc);
        let (is_wrong_when_run, run) = checked.confirmation.as_ref().map(describe).unwrap_or_default();
        Ok(Some(Filing {
            facts: seen.facts(),
            wrong: output(&verify, &checked.outcome, &ir)?,
            other: output(&other, &check_alone(&other, &self.checker, &ir)?.1.outcome, &ir)?,
            is_wrong_when_run,
            run,
            ir,
        }))
    }

    fn outcome_in_mir(&self, llc: &Llc, test: &str) -> Result<Outcome, Error> {
        let read = run_lines(test).pop().and_then(|run| Some((parse(test, &run.target).ok()?, run.passes)));
        let Some((module, passes)) = read else { return Ok(Outcome::Failed("the test is not understood".into())) };
        let pipeline = Pipeline::with_llc(llc.clone(), &passes);
        let checked = pipeline.check_without_blame(&self.checker, module.ir.as_deref(), &module.functions);
        Ok(or_failed(checked.map(|mut all| all.pop()))?.map_or_else(Outcome::Failed, |checked| checked.outcome))
    }
}

/// The one function of `ir`.
pub(super) fn check_alone(
    verify: &Verify,
    checker: &Checker,
    ir: &str,
) -> Result<(mirtv_ir::Function, Checked), Error> {
    let failed = |why| (mirtv_ir::Function::new("", verify.target.clone()), Checked::new(Outcome::Failed(why), None));
    let checked = verify.check(checker, ir.as_bytes());
    Ok(or_failed(checked.map(|run| run.functions.ok()?.pop()))?.unwrap_or_else(failed))
}

/// That a release knows no such CPU or cannot read the text is an answer too. Only the end of the time is an error.
fn or_failed<T>(result: Result<Option<T>, pipeline::Error>) -> Result<Result<T, String>, Error> {
    match result.map_err(Error::from) {
        Err(error) if error.is_out_of_time() => Err(error),
        Err(error) => Ok(Err(error.to_string())),
        Ok(found) => Ok(found.ok_or_else(|| "llc compiles no function".to_owned())),
    }
}

fn output(verify: &Verify, outcome: &Outcome, ir: &str) -> Result<Output, Error> {
    let is_lowered = !matches!(outcome, Outcome::Failed(_));
    let assembly = or_failed(is_lowered.then(|| verify.assembly(ir.as_bytes())).transpose())?;
    Ok(Output {
        selector: selector_name(verify.isel == Selector::Dag).to_owned(),
        command: command(verify),
        verdict: verdict(outcome),
        assembly: assembly.ok().map(|text| without_directives(&text)),
    })
}

fn verdict(outcome: &Outcome) -> String {
    match (outcome, outcome.counterexample()) {
        (_, Some(example)) => format!("miscompile ({})", example.kind),
        (Outcome::Failed(why), _) => words_for(&Symptom::of_failure(why)).0.replace("refusal", "failed"),
        _ => outcome.name().to_owned(),
    }
}

fn verdict_of_kind(finding: &Finding) -> String {
    if finding.is_miscompile() { format!("miscompile ({})", finding.kind) } else { finding.kind.clone() }
}

fn describe(confirmation: &Confirmation) -> (Option<bool>, Vec<String>) {
    let run = match confirmation {
        Confirmation::Ran(run) => run,
        Confirmation::NotRun(why) => return (None, vec![why.clone()]),
    };
    let mut lines: Vec<String> = run.input.iter().map(|(name, value)| format!("input     {name} = {value}")).collect();
    for result in &run.wrong {
        lines.push(format!("expected  {} = {}", result.place, result.expected));
        lines.push(format!("real      {} = {}", result.place, result.got));
    }
    (Some(run.is_wrong()), lines)
}

fn without_comments(ir: &str) -> String {
    ir.lines().filter(|line| !line.starts_with(';')).map(|line| format!("{line}\n")).collect()
}

/// The labels, instructions and data up to the end of the first function.
fn without_directives(assembly: &str) -> String {
    const DATA: [&str; 9] = [".byte", ".short", ".hword", ".half", ".word", ".long", ".xword", ".quad", ".zero"];
    let is_shown = |line: &&str| match line.split_whitespace().next() {
        Some(word) if word.starts_with('.') => word.ends_with(':') || DATA.contains(&word),
        Some(word) => !word.starts_with(['#', ';', '/']),
        None => false,
    };
    // AMDGPU's settings come first, as data.
    let code = assembly.split_once(".AMDGPU.config").and_then(|(_, rest)| rest.split_once(".text"));
    let lines = code.map_or(assembly, |(_, code)| code).lines().take_while(|line| !line.starts_with(".Lfunc_end"));
    lines.filter(is_shown).map(|line| format!("{}\n", line.trim_end())).collect()
}

pub(super) fn patient(checker: &Checker) -> Checker {
    let mut options = checker.options().clone();
    options.timeout = options.timeout.max(PATIENCE);
    Checker::new(options)
}

/// `llc` and its options, each quoted for a shell.
pub(crate) fn command(verify: &Verify) -> String {
    command_for(&verify.target, verify.llc_with_selector().args().to_vec())
}

/// As `--isel` takes it.
pub(crate) fn selector_word(selector: Selector) -> &'static str {
    if selector == Selector::Dag { "dag" } else { "global" }
}

pub(super) fn selector_name(is_dag: bool) -> &'static str {
    if is_dag { "SelectionDAG" } else { "GlobalISel" }
}
