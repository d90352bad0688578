//! A finding whose reproducer is MIR.

use mirtv_ir::{Function, Inst};
use mirtv_proofs::Counterexample;

use super::command::{command_for, quoted};
use super::listing::listing;
use super::{Finding, Wording, compiler, file, identifier, listed, twin};
use crate::Error;
use crate::pipeline::flags::without_flags;
use crate::pipeline::{Blame, Pipeline};
use crate::programs::shape;
use crate::triage::judge::Judge;
use crate::triage::symptom::Symptom;

/// What triage has learnt of a failure.
pub(crate) struct Evidence<'a> {
    pub(crate) judge: Judge<'a>,
    pub(crate) symptom: &'a Symptom,
    /// Reduced.
    pub(crate) source: Function,
    pub(crate) blame: Option<Blame>,
    /// What the pass to blame is given, reduced on its own.
    pub(crate) pass_input: Option<Function>,
    /// The words that tell this cause from others of its pass and kind.
    pub(crate) cause: Vec<String>,
}

impl Finding {
    pub(crate) fn of_mir(evidence: &Evidence) -> Result<Finding, Error> {
        let Evidence { judge, symptom, source, blame, .. } = evidence;
        let lowered = judge.lower(source)?;
        let Wording { kind, in_id, in_title } = Wording::of(symptom);
        let describe = |inst: &Inst| {
            (inst.opcode.to_string(), shape::main_type(source, inst).map_or(String::new(), |ty| ty.to_string()))
        };
        let instructions: Vec<(String, String)> = shape::core(source).map(describe).collect();
        let subject: Vec<String> = instructions.iter().take(4).map(|(opcode, ty)| format!("{opcode} {ty}")).collect();
        let subject = if subject.is_empty() { "casts and merges".into() } else { subject.join(", ") };
        let pass = blame.as_ref().map_or("llc", |blame| &blame.pass);
        let arch = source.target.triple().split('-').next().unwrap_or_default();
        let mut finding = Finding {
            id: identifier([arch, pass, in_id].into_iter().chain(evidence.cause.iter().map(String::as_str))),
            kind,
            title: format!("{pass} {in_title} for {subject}"),
            compiler: compiler(judge.pipeline),
            pass: blame.as_ref().map(|blame| blame.pass.clone()),
            rule: blame.as_ref().and_then(|blame| blame.rule.clone()),
            reason: lowered.as_ref().err().cloned(),
            function: source.name.clone(),
            instructions,
            source: listing(source, &[], None),
            ..Finding::default()
        };
        if let Ok(target) = &lowered {
            finding.target = listing(target, &[], None);
            finding.lowered = Some(file(judge.ir, target));
            if let Some(example) = evidence.counterexample(target) {
                finding.show(&example, source, target);
            }
        }
        finding.reproducer = format!(
            "{}{}{}",
            run_line(judge.pipeline, judge.pipeline.passes(), source),
            finding.comment('#'),
            file(judge.ir, source)
        );
        let alone = |input| format!("{}{}", run_line(judge.pipeline, &[pass.to_owned()], input), file(judge.ir, input));
        finding.pass_reproducer = evidence.pass_input.as_ref().map(alone);
        finding.twin = twin_test(judge.pipeline, source);
        finding.seems_like = listed::like_mir(&finding, source, evidence.pass_input.as_ref());
        Ok(finding)
    }
}

impl Evidence<'_> {
    /// A wrong flag beside a wrong value would be what the checker shows, so the flags are then left out.
    fn counterexample(&self, target: &Function) -> Option<Box<Counterexample>> {
        let Evidence { judge, symptom, source, .. } = self;
        let fits = |example: &Counterexample| {
            **symptom == Symptom::Flag || **symptom == Symptom::of_example(example, source, target)
        };
        let example = judge.refute_patiently(source, target).filter(|example| fits(example));
        example.or_else(|| judge.refute_patiently(source, &without_flags(target)))
    }
}

/// `llc` and the arguments that select the target, each quoted for a shell.
fn llc_command(pipeline: &Pipeline, function: &Function, last: &str) -> Option<String> {
    Some(command_for(&function.target, pipeline.llc()?.args().iter().cloned().chain([last.to_owned()])))
}

fn run_line(pipeline: &Pipeline, passes: &[String], function: &Function) -> String {
    let passes = passes.join(",");
    let lower = match llc_command(pipeline, function, &format!("-run-pass={passes}")) {
        Some(command) => format!("{command} %s -o -"),
        None => format!("mirtv lower --passes {} %s", quoted(&passes)),
    };
    format!("# RUN: {lower} | mirtv check %s -\n")
}

/// LLVM IR for `source`. Whether `llc` goes wrong on it is for a [`Clerk`](super::Clerk) to say.
fn twin_test(pipeline: &Pipeline, source: &Function) -> Option<String> {
    let (command, ir) = (llc_command(pipeline, source, "-global-isel")?, twin::translate(source)?);
    pipeline.llc()?.translate(&ir, &source.target).ok()?;
    Some(format!("; RUN: {command} %s -o -\n{ir}"))
}
