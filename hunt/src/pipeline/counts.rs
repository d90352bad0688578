//! How many functions got each verdict.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Outcome;

/// Functions by the name of their verdict. It prints as shares: `99.1% proved, 0.9% unknown`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Counts(BTreeMap<String, u64>);

impl Counts {
    pub fn add(&mut self, verdict: &str, count: u64) {
        let sum = self.0.entry(verdict.to_owned()).or_default();
        *sum = sum.saturating_add(count);
    }

    pub fn merge(&mut self, other: &Counts) {
        other.0.iter().for_each(|(verdict, count)| self.add(verdict, *count));
    }

    pub fn get(&self, verdict: &str) -> u64 {
        self.0.get(verdict).copied().unwrap_or(0)
    }

    pub fn total(&self) -> u64 {
        self.0.values().fold(0, |sum, count| sum.saturating_add(*count))
    }

    /// Those that were proved or refuted: the useful ones.
    pub fn decided(&self) -> u64 {
        self.get("proved").saturating_add(self.get("miscompile"))
    }

    /// `count` in percent of all.
    pub fn percent(&self, count: u64) -> f64 {
        100.0 * count as f64 / self.total().max(1) as f64
    }

    /// The verdicts that occur, in the order of summaries.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        let others = self.0.keys().map(String::as_str).filter(|name| !Outcome::NAMES.contains(name));
        Outcome::NAMES.into_iter().chain(others).map(|name| (name, self.get(name))).filter(|(_, count)| *count > 0)
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shares: Vec<String> =
            self.iter().map(|(name, count)| format!("{:.1}% {name}", self.percent(count))).collect();
        f.write_str(&if shares.is_empty() { "none checked".into() } else { shares.join(", ") })
    }
}
