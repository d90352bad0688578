//! The count of each verdict in a run, and the exit status that follows from it.

use mirtv_hunt::Counts;
use mirtv_hunt::pipeline::Outcome;

use super::confirmation;
use super::record::Record;
use crate::exit::Status;
use crate::output;
use crate::text::{BAD, Fact, counted, style_of};

#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    counts: Counts,
    /// The miscompiles that `--known` lists.
    known: u64,
    confirmations: confirmation::Totals,
    errors: usize,
}

impl Tally {
    pub(crate) fn add(&mut self, record: &Record) {
        self.counts.add(record.checked.outcome.name(), 1);
        self.known += u64::from(record.is_known);
        if let Some(confirmation) = &record.checked.confirmation {
            self.confirmations.add(confirmation);
        }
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
        self.counts.total() as usize
    }

    /// Without `require_proved`, it is enough that something was decided.
    pub(crate) fn status(&self, require_proved: bool) -> Status {
        if self.counts.get("miscompile") > self.known {
            Status::Miscompile
        } else if self.has_errors() {
            Status::Error
        } else {
            status_of_proofs(&self.counts, require_proved)
        }
    }

    /// How the miscompiles fared under `--confirm`.
    pub(crate) fn confirmed(&self) -> Fact {
        self.confirmations.fact()
    }

    /// Such as `3 functions: 2 proved, 1 miscompile`.
    pub(crate) fn summary(&self) -> String {
        let mut parts = Vec::new();
        for verdict in Outcome::NAMES {
            let (count, style) = (self.counts.get(verdict), style_of(verdict));
            if count > 0 {
                parts.push(format!("{style}{count} {verdict}{style:#}"));
            }
        }
        if self.known > 0 {
            parts.push(format!("{} of the miscompiles known", self.known));
        }
        if self.has_errors() {
            parts.push(format!("{BAD}{} not checked for an error{BAD:#}", self.errors));
        }
        format!("{}: {}", counted(self.total(), "function"), parts.join(", "))
    }
}

/// The status of a run with no new miscompile and no error.
pub(super) fn status_of_proofs(counts: &Counts, require_proved: bool) -> Status {
    let needed = if require_proved { counts.total().max(1) } else { 1 };
    if counts.decided() < needed { Status::NotProved } else { Status::Success }
}
