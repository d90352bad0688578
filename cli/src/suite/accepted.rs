//! The list of `--known` during a run: which miscompiles it accepts, and which of its entries accept none.

use std::path::Path;

use mirtv_hunt::known::Known;
use mirtv_hunt::pipeline::Outcome;
use mirtv_ir::Function;

use crate::output;
use crate::text::plain;

pub(super) struct Accepted {
    known: Known,
    /// For each entry.
    is_used: Vec<bool>,
}

impl Accepted {
    pub(super) fn new(known: Known) -> Accepted {
        Accepted { is_used: vec![false; known.entries().len()], known }
    }

    /// Whether this is a miscompile that the list accepts.
    pub(super) fn accepts(&mut self, file: &Path, source: &Function, outcome: &Outcome) -> bool {
        let Some(example) = outcome.counterexample() else { return false };
        let mut is_accepted = false;
        for (entry, is_used) in self.known.entries().iter().zip(&mut self.is_used) {
            if entry.accepts(file, source, example.kind) {
                (*is_used, is_accepted) = (true, true);
            }
        }
        is_accepted
    }

    /// `list` is the path of the list.
    pub(super) fn warn_of_stale(&self, list: &Path) {
        for (entry, _) in self.known.entries().iter().zip(&self.is_used).filter(|(_, is_used)| !**is_used) {
            let place = format!("{}:{}: stale entry {}", list.display(), entry.line(), entry.name());
            output::warn(format_args!("{}: it accepts no miscompile of this run", plain(&place)));
        }
    }
}
