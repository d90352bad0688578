//! One function's verdict, as a JSON object or as text.

use mirtv_hunt::pipeline::{Checked, Floats};
use mirtv_ir::Function;
use mirtv_proofs::{Counterexample, Difference};
use serde_json::{Map, Value, json};

use super::confirmation;
use super::explanation::Explanation;
use crate::text::{plain, style_of};

pub(crate) struct Record<'a> {
    pub file: &'a str,
    pub source: &'a Function,
    /// Without it, a miscompile is told in one line.
    pub target: Option<&'a Function>,
    pub checked: &'a Checked,
    /// Whether it is a miscompile that `--known` lists.
    pub is_known: bool,
}

impl<'a> Record<'a> {
    pub(crate) fn new(file: &'a str, source: &'a Function, checked: &'a Checked) -> Self {
        Record { file, source, target: checked.target.as_ref(), checked, is_known: false }
    }

    /// The object of `--json`, to which a command may add keys.
    pub(crate) fn json(&self) -> Value {
        let Checked { outcome, blame, confirmation, .. } = self.checked;
        let mut object = json!({"file": self.file, "function": self.source.name, "verdict": outcome.name()});
        if let Some(reason) = outcome.reason() {
            object["reason"] = reason.into();
        }
        if let Some(example) = outcome.counterexample() {
            self.add_counterexample(&mut object, example);
        }
        if let Some(blame) = blame {
            object["pass"] = blame.pass.as_str().into();
            if let Some(rule) = &blame.rule {
                object["rule"] = rule.as_str().into();
            }
        }
        if let Some(confirmation) = confirmation {
            confirmation::add_keys(&mut object, confirmation);
        }
        if self.is_known {
            object["known"] = true.into();
        }
        object
    }

    fn add_counterexample(&self, object: &mut Value, example: &Counterexample) {
        object["kind"] = example.kind.to_string().into();
        object["input"] = example.input.iter().cloned().collect();
        object["expected"] = by_place(example, |difference| Some(&difference.expected));
        object["got"] = by_place(example, |difference| Some(&difference.got));
        object["wrong_bits"] = by_place(example, |difference| difference.wrong_bits.as_ref());
        let has_branches = |function: &Function| function.blocks.len() > 1;
        if has_branches(self.source) || self.target.is_some_and(has_branches) {
            object["source_path"] = example.source_path.iter().map(|block| block.0).collect();
            object["target_path"] = example.target_path.iter().map(|block| block.0).collect();
        }
        let numbers = Floats::of(self.source, self.target).numbers(example);
        if !numbers.is_empty() {
            object["floats"] = json!(numbers);
        }
    }

    /// One line, and for a new miscompile all that explains it. `place` says where the function is.
    pub(crate) fn text(&self, place: &str) -> String {
        let verdict = self.checked.outcome.name();
        let (name, style) = (plain(&self.source.name), style_of(verdict));
        let heading = format!("{}: {name}: {style}{verdict}{style:#}{}", plain(place), self.particulars());
        match (self.explanation().filter(|_| !self.is_known), &self.checked.confirmation) {
            (Some(explanation), _) => heading + &explanation.text(),
            (None, Some(confirmation)) => format!("{heading}; confirmed: {}", confirmation::answer(confirmation)),
            (None, None) => heading,
        }
    }

    /// What follows the verdict, such as `: the time ran out` or ` (value) in legalizer`.
    pub(crate) fn particulars(&self) -> String {
        let Checked { outcome, blame, proved_through, .. } = self.checked;
        let mut text = String::new();
        if let Some(reason) = outcome.reason() {
            text += &format!(": {reason}");
        }
        if let Some(pass) = proved_through {
            text += &format!("; proved through {pass}");
        }
        if let Some(example) = outcome.counterexample() {
            text += &format!(" ({}{})", example.kind, if self.is_known { ", known" } else { "" });
            if let Some(blame) = blame {
                text += &format!(" in {blame}");
            }
        }
        plain(&text)
    }

    /// For a miscompile whose output is at hand.
    pub(crate) fn explanation(&self) -> Option<Explanation<'a>> {
        Some(Explanation::new(self.checked.outcome.counterexample()?, self.source, self.target?, self.checked))
    }
}

fn by_place(example: &Counterexample, field: impl Fn(&Difference) -> Option<&String>) -> Value {
    let entries = example.differences.iter().filter_map(|it| Some((it.place.clone(), field(it)?.as_str().into())));
    Map::from_iter(entries).into()
}
