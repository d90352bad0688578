//! The course of a run against its baseline: what has changed so far, and the lines that say so.

use std::collections::BTreeMap;

use super::baseline::{Baseline, Change, Entry};
use crate::output;
use crate::text::{BAD, GOOD, OPEN, counted, place, plain};

/// A run on part of a file leaves out thousands.
const MOST_GONE: usize = 20;

pub(super) struct Comparison {
    pub baseline: Baseline,
    changes: BTreeMap<Change, usize>,
    unchanged: usize,
    gone: Vec<Entry>,
}

impl Comparison {
    pub(super) fn new(baseline: Baseline) -> Comparison {
        Comparison { baseline, changes: BTreeMap::new(), unchanged: 0, gone: Vec::new() }
    }

    pub(super) fn count(&mut self, change: Option<Change>) {
        match change {
            Some(change) => *self.changes.entry(change).or_default() += 1,
            None => self.unchanged += 1,
        }
    }

    pub(super) fn add_gone(&mut self, entries: Vec<Entry>) {
        self.gone.extend(entries);
    }

    /// The functions that are gone, then such as `against the baseline: 1 worse, 40 as before`.
    pub(super) fn text(&self) -> String {
        let gone = |entry: &Entry| {
            let place = place(&entry.file, entry.line);
            format!("gone, was {}: {}: {}\n", entry.state(), plain(&place), plain(&entry.function))
        };
        let changes = self.changes.iter().map(|(change, count)| (*count, change.name()));
        let others =
            [(self.gone.len(), "gone"), (self.unchanged, "as before"), (self.baseline.elsewhere, "in other files")];
        let parts =
            changes.chain(others).filter(|(count, _)| *count > 0).map(|(count, name)| format!("{count} {name}"));
        let list: String = self.gone.iter().take(MOST_GONE).map(gone).collect();
        format!("{list}against the baseline: {}", Vec::from_iter(parts).join(", "))
    }

    /// `total` is the number of functions in this run.
    pub(super) fn warn_if_unrelated(&self, total: usize) {
        if self.changes.get(&Change::New) == Some(&total) {
            output::warn(format_args!(
                "the baseline has none of the {}; is it from a run on these files?",
                counted(total, "function")
            ));
        }
    }
}

/// What opens the line of a function that has changed.
pub(super) fn label(change: Change, old: Option<&Entry>) -> String {
    let style = match change {
        Change::Worse => BAD,
        Change::Better => GOOD,
        _ => OPEN,
    };
    let was = match old {
        Some(old) => format!(", was {}", old.state()),
        None if change == Change::New => String::new(),
        None => ", new".to_owned(),
    };
    format!("{style}{}{style:#}{was}: ", change.name())
}
