//! The causes that a triage has met, so that a frequent one is reduced only now and then.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::cause::Cause;
use super::finding::Finding;
use super::symptom::Symptom;
use crate::Error;

/// What a triage remembers. A campaign saves it, so that it goes on as if it had never stopped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Seen {
    /// How many alarms each finding stands for.
    pub(crate) hits: BTreeMap<String, u64>,
    patterns: Vec<Pattern>,
}

/// A reduced function's symptom and opcodes. Reduction is slow, so most alarms that hold a pattern are only counted.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Pattern {
    symptom: String,
    marks: BTreeSet<String>,
    finding: String,
    matches: u64,
}

impl Seen {
    /// Whether [`Seen::add`] would have to reduce.
    pub(crate) fn needs_work(&self, symptom: &Symptom, marks: &BTreeSet<String>) -> bool {
        self.pattern(symptom, marks).is_none_or(|at| self.patterns[at].is_due(symptom))
    }

    /// Takes an alarm on a function with these `marks`. Gives the identifier of the cause, and its finding if it is new,
    /// which has then been through `complete`. After an error, all is as it was.
    pub(crate) fn add(
        &mut self,
        symptom: &Symptom,
        marks: &BTreeSet<String>,
        investigate: impl FnOnce() -> Result<Cause, Error>,
        complete: impl FnOnce(Finding) -> Result<Finding, Error>,
    ) -> Result<(String, Option<Finding>), Error> {
        let matched = self.pattern(symptom, marks);
        let (id, new) = match matched.map(|at| &self.patterns[at]).filter(|pattern| !pattern.is_due(symptom)) {
            Some(pattern) => (pattern.finding.clone(), None),
            None => {
                let Cause { finding, marks } = investigate()?;
                let id = finding.id.clone();
                let new = (!self.hits.contains_key(&id)).then(|| complete(finding)).transpose()?;
                let symptom = format!("{symptom:?}");
                if !self.patterns.iter().any(|known| (&known.symptom, &known.marks) == (&symptom, &marks)) {
                    self.patterns.push(Pattern { symptom, marks, finding: id.clone(), matches: 0 });
                }
                (id, new)
            }
        };
        if let Some(at) = matched {
            self.patterns[at].matches += 1;
        }
        *self.hits.entry(id.clone()).or_default() += 1;
        Ok((id, new))
    }

    fn pattern(&self, symptom: &Symptom, marks: &BTreeSet<String>) -> Option<usize> {
        let symptom = format!("{symptom:?}");
        self.patterns.iter().position(|pattern| pattern.symptom == symptom && pattern.marks.is_subset(marks))
    }
}

impl Pattern {
    /// Another cause may hide behind the same opcodes, so the 4th, 16th, 64th… match is reduced all the same.
    fn is_due(&self, symptom: &Symptom) -> bool {
        let count = self.matches + 1;
        let is_power_of_four = count > 1 && count.is_power_of_two() && count.ilog2().is_multiple_of(2);
        is_power_of_four && symptom.is_miscompile()
    }
}
