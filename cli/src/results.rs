//! Reporting one function after another: its JSON object or its text, the count of each verdict, and the exit status.

use anstyle::Style;
use mirtv_hunt::pipeline::{Blame, Checked, Confirmation, Floats, Outcome};
use mirtv_ir::Function;
use mirtv_proofs::{Counterexample, Difference};
use serde_json::{Map, Value, json};

use crate::output::{self, BAD, GOOD, OPEN, counted, plain};
use crate::{confirmation, display};

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Success = 0,
    Miscompile = 1,
    Error = 2,
    NotProved = 3,
}

/// What is reported of one function.
pub(crate) struct Record<'a> {
    pub file: &'a str,
    pub source: &'a Function,
    pub target: Option<&'a Function>,
    pub outcome: &'a Outcome,
    pub blame: Option<&'a Blame>,
    /// The pass whose output is `target`, where that is not the last.
    pub through: Option<&'a str>,
    pub proved_through: Option<&'a str>,
    pub confirmation: Option<&'a Confirmation>,
    /// Whether it is a miscompile that `--known` lists.
    pub known: bool,
}

impl<'a> Record<'a> {
    pub(crate) fn new(file: &'a str, source: &'a Function, checked: &'a Checked) -> Self {
        let (target, blame) = (checked.target.as_ref(), checked.blame.as_ref());
        let (through, proved_through) = (checked.through.as_deref(), checked.proved_through.as_deref());
        let (outcome, confirmation) = (&checked.outcome, checked.confirmation.as_ref());
        Record { file, source, target, outcome, blame, through, proved_through, confirmation, known: false }
    }

    /// The object of `--json`, to which a command may add keys.
    pub(crate) fn json(&self) -> Value {
        let mut object = json!({"file": self.file, "function": self.source.name, "verdict": self.outcome.name()});
        if let Some(reason) = self.outcome.reason() {
            object["reason"] = reason.into();
        }
        if let Some(example) = self.outcome.counterexample() {
            object["kind"] = example.kind.to_string().into();
            object["input"] = Map::from_iter(example.input.iter().cloned().map(|(name, it)| (name, it.into()))).into();
            object["expected"] = by_place(example, |difference| Some(&difference.expected));
            object["got"] = by_place(example, |difference| Some(&difference.got));
            object["wrong_bits"] = by_place(example, |difference| difference.wrong_bits.as_ref());
            if [Some(self.source), self.target].into_iter().flatten().any(|function| function.blocks.len() > 1) {
                object["source_path"] = example.source_path.iter().map(|block| block.0).collect();
                object["target_path"] = example.target_path.iter().map(|block| block.0).collect();
            }
            let numbers = Floats::of(self.source, self.target).numbers(example);
            if !numbers.is_empty() {
                object["floats"] = json!(numbers);
            }
        }
        if let Some(blame) = self.blame {
            object["pass"] = blame.pass.as_str().into();
            blame.rule.iter().for_each(|rule| object["rule"] = rule.as_str().into());
        }
        self.confirmation.into_iter().for_each(|it| confirmation::add_keys(&mut object, it));
        if self.known {
            object["known"] = true.into();
        }
        object
    }

    /// One line, and for a new miscompile all that explains it. `place` says where the function is.
    pub(crate) fn text(&self, place: &str) -> String {
        let (name, style) = (self.outcome.name(), style(self.outcome.name()));
        let mut text = format!("{}: {}: {style}{name}{style:#}", plain(place), plain(&self.source.name));
        text.extend(self.outcome.reason().map(|reason| format!(": {}", plain(reason))));
        text.extend(self.proved_through.map(|pass| format!("; proved through {}", plain(pass))));
        if let Some(example) = self.outcome.counterexample() {
            text += &format!(" ({}{})", example.kind, if self.known { ", known" } else { "" });
            text.extend(self.blame.map(|blame| format!(" in {}", plain(&blame.to_string()))));
            match self.target.filter(|_| !self.known) {
                Some(target) => {
                    text += &display::miscompile(example, self.source, target, &self.notes(), self.confirmation)
                }
                None => text.extend(self.confirmation.map(|it| format!("; confirmed: {}", confirmation::answer(it)))),
            }
        }
        text
    }

    /// What else is known of the way to a miscompile.
    fn notes(&self) -> Vec<String> {
        let earlier = self.blame.and_then(|blame| blame.already_wrong_after.as_ref());
        let earlier = earlier.map(|pass| format!("the output of {pass} is already wrong in a milder way"));
        let end = self.through.map(|pass| format!("this is the output of {pass}; later passes cannot be checked"));
        earlier.into_iter().chain(end).collect()
    }
}

fn by_place(example: &Counterexample, field: impl Fn(&Difference) -> Option<&String>) -> Value {
    let entries = example.differences.iter().filter_map(|it| Some((it.place.clone(), field(it)?.as_str().into())));
    Map::from_iter(entries).into()
}

fn style(verdict: &str) -> Style {
    match verdict {
        "proved" => GOOD,
        "miscompile" => BAD,
        _ => OPEN,
    }
}

/// How many functions got each verdict.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    /// In the order of [`Outcome::NAMES`].
    counts: [usize; Outcome::NAMES.len()],
    known: usize,
    confirmations: confirmation::Counts,
    errors: usize,
}

impl Tally {
    pub(crate) fn add(&mut self, record: &Record) {
        let position = Outcome::NAMES.iter().position(|name| *name == record.outcome.name());
        position.into_iter().for_each(|position| self.counts[position] += 1);
        self.known += usize::from(record.known);
        record.confirmation.into_iter().for_each(|it| self.confirmations.add(it));
    }

    /// Shows an error after which the run goes on.
    pub(crate) fn error(&mut self, error: &anyhow::Error) {
        output::error(error);
        self.errors += 1;
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub(crate) fn total(&self) -> usize {
        self.counts.iter().sum()
    }

    /// Without `require_proved`, it is enough that something was decided.
    pub(crate) fn status(&self, require_proved: bool) -> Status {
        let [proved, miscompiles, ..] = self.counts;
        if miscompiles > self.known {
            Status::Miscompile
        } else if self.errors > 0 {
            Status::Error
        } else if proved + miscompiles == 0 || require_proved && proved + miscompiles < self.total() {
            Status::NotProved
        } else {
            Status::Success
        }
    }

    pub(crate) fn confirmations(&self) -> confirmation::Counts {
        self.confirmations
    }

    /// Such as `3 functions: 2 proved, 1 miscompile`.
    pub(crate) fn summary(&self) -> String {
        let counts = Outcome::NAMES.into_iter().zip(self.counts).filter(|(_, count)| *count > 0);
        let mut parts: Vec<_> = counts.map(|(name, count)| format!("{0}{count} {name}{0:#}", style(name))).collect();
        parts.extend((self.known > 0).then(|| format!("{} of the miscompiles known", self.known)));
        parts.extend((self.errors > 0).then(|| format!("{BAD}{} not checked for an error{BAD:#}", self.errors)));
        format!("{}: {}", counted(self.total(), "function"), parts.join(", "))
    }
}
