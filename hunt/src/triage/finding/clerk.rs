//! Adds what a maintainer of LLVM asks of a report: IR, a command, the assembly, a run, and the releases.
//!
//! All of it is seen by running `llc`'s own pipeline on the IR. A twin of a finding in MIR often compiles right, as the
//! passes on IR or a combiner change it before the faulty pass, and then nothing is claimed of it.

use mirtv_ir::parse;
use mirtv_llvm::{Llc, run_lines};
use mirtv_proofs::Checker;

use super::command::{command, selector_name};
use super::filing::{Filing, Options, Output, check_alone, or_failed};
use super::{Finding, Wording};
use crate::Error;
use crate::pipeline::{Confirmation, Outcome, Pipeline, Selector, Verify};
use crate::triage::judge::patient;
use crate::triage::symptom::Symptom;

/// Completes new findings.
pub(crate) struct Clerk<'a> {
    llc: &'a Llc,
    other_releases: &'a [Llc],
    checker: Checker,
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
                (Some((options, filing)), _) => self.outcome_in_ir(&options.verify(llc), &filing.ir)?,
                (None, Some(options)) => self.outcome_in_ir(&options.verify(llc), &finding.reproducer)?,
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
        let verify = Verify { confirm: true, ..options.verify(self.llc) };
        let ir = without_comments(ir);
        let (source, checked) = check_alone(&verify, &self.checker, &ir)?;
        let mut seen = Finding::default();
        match (&checked.outcome, checked.outcome.counterexample().zip(checked.target.as_ref())) {
            (_, Some((example, target))) if finding.is_miscompile() => seen.show(example, &source, target),
            (Outcome::Failed(why), _) if verdict(&checked.outcome) == finding.kind => seen.reason = Some(why.clone()),
            _ => return Ok(None),
        }
        let other = options.with_other_selector().verify(self.llc);
        let (is_wrong_when_run, run) = checked.confirmation.as_ref().map(describe).unwrap_or_default();
        Ok(Some(Filing {
            facts: seen.facts(),
            wrong: output(&verify, &checked.outcome, &ir)?,
            other: output(&other, &self.outcome_in_ir(&other, &ir)?, &ir)?,
            is_wrong_when_run,
            run,
            ir,
        }))
    }

    fn outcome_in_ir(&self, verify: &Verify, ir: &str) -> Result<Outcome, Error> {
        let (_, checked) = check_alone(verify, &self.checker, ir)?;
        Ok(checked.outcome)
    }

    fn outcome_in_mir(&self, llc: &Llc, test: &str) -> Result<Outcome, Error> {
        let read = run_lines(test).pop().and_then(|run| Some((parse(test, &run.target).ok()?, run.passes)));
        let Some((module, passes)) = read else { return Ok(Outcome::Failed("the test is not understood".into())) };
        let pipeline = Pipeline::with_llc(llc.clone(), &passes);
        let checked = pipeline.check_without_blame(&self.checker, module.ir.as_deref(), &module.functions);
        Ok(or_failed(checked.map(|mut all| all.pop()))?.map_or_else(Outcome::Failed, |checked| checked.outcome))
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
        (Outcome::Failed(why), _) => Wording::of(&Symptom::of_failure(why)).kind.replace("refusal", "failed"),
        _ => outcome.name().to_owned(),
    }
}

fn verdict_of_kind(finding: &Finding) -> String {
    if finding.is_miscompile() { format!("miscompile ({})", finding.kind) } else { finding.kind.clone() }
}

/// For [`Filing::is_wrong_when_run`] and [`Filing::run`].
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
