//! A finding whose reproducer is LLVM IR.

use std::slice;

use mirtv_frontend::syntax::Function;

use super::command::{command, selector_word};
use super::filing::{Options, check_alone};
use super::listing::{Line, listing};
use super::{Finding, Wording, file, identifier, listed};
use crate::Error;
use crate::pipeline::Outcome;
use crate::programs::ir::{self, words};
use crate::triage::ir::judge::IrJudge;
use crate::triage::ir::marks::{core, instructions, main_type};
use crate::triage::judge::patient;
use crate::triage::symptom::Symptom;

impl Finding {
    /// `cause` has the words that tell it from others of its pass and kind.
    pub(crate) fn of_ir(
        judge: IrJudge,
        symptom: &Symptom,
        function: &Function,
        cause: &[String],
    ) -> Result<Finding, Error> {
        let verify = judge.verify;
        let module = ir::module(slice::from_ref(function));
        let (source, checked) = check_alone(verify, &patient(judge.checker), &module)?;
        let blamed = checked.blame.as_ref().map(|blame| blame.pass.clone());
        let pass = blamed.as_deref().unwrap_or("llc");
        let selector = selector_word(verify.isel);
        let Wording { kind, in_id, in_title } = Wording::of(symptom);
        let subject = core(function).take(4).map(|inst| format!("{} {}", words::word_of(inst), main_type(inst)));
        let subject = Some(Vec::from_iter(subject).join(", ")).filter(|it| !it.is_empty());
        let arch = verify.target.triple().split('-').next().unwrap_or_default();
        let mut finding = Finding {
            id: identifier([arch, selector, pass, in_id].into_iter().chain(cause.iter().map(String::as_str))),
            kind,
            title: format!("{pass} {in_title} for {}", subject.as_deref().unwrap_or("arguments and results")),
            compiler: format!("llc {}", verify.llc.version()),
            pass: blamed.clone(),
            function: function.plain_name(),
            instructions: instructions(function),
            source: function.to_string().lines().map(Line::plain).collect(),
            selector: Some(selector.to_owned()),
            options: Some(Options::of(verify)),
            ..Finding::default()
        };
        if let Outcome::Failed(why) = &checked.outcome {
            finding.reason = Some(why.clone());
        }
        if let Some(target) = &checked.target {
            finding.target = listing(target, &[], None);
            finding.lowered = Some(file(None, target));
            if let Some(example) = checked.outcome.counterexample() {
                finding.show(example, &source, target);
            }
        }
        finding.reproducer = format!("; RUN: {} %s -o -\n{}{module}", command(verify), finding.comment(';'));
        finding.seems_like = listed::like_ir(&finding, verify, function);
        Ok(finding)
    }
}
