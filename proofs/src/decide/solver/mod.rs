//! Asking Z3, or another SMT-LIB solver, whether a term can be true.
//!
//! Here is one query. Others call [`Solver::solve`], which `floats` builds on that.

mod builtin;
mod external;

use std::path::Path;
use std::time::Duration;

use super::smt::{Arithmetic, Script, script};
use crate::budget::Budget;
use crate::terms::graph::{Graph, Term};
use crate::terms::point::Point;
use crate::{InternalError, Options};

pub(crate) enum Answer {
    Never,
    At(Point),
    Unknown,
}

/// A long search among samples for an input on which a term is true.
type LookFor = fn(&Graph, Term, Budget) -> Option<Point>;

/// The solver, for the check of one function.
#[derive(Clone, Copy)]
pub(crate) struct Solver<'a> {
    pub options: &'a Options,
    pub function: &'a str,
    pub budget: Budget,
    pub look_for: Option<LookFor>,
    /// The time that it had at first.
    allowance: Duration,
}

impl<'a> Solver<'a> {
    pub(crate) fn new(options: &'a Options, function: &'a str, budget: Budget) -> Self {
        Solver { options, function, budget, look_for: None, allowance: budget.time_left() }
    }

    /// The same solver, as if it had started with `budget`.
    pub(crate) fn anew(self, budget: Budget) -> Self {
        Solver { budget, allowance: budget.time_left(), ..self }
    }

    pub(crate) fn has_most_of_its_time(&self) -> bool {
        self.time_left() > self.allowance / 2
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.budget.time_left()
    }

    /// The same solver with a share of the time that is left.
    pub(crate) fn with_share(&self, divisor: u32) -> Self {
        Solver { budget: self.budget.share(divisor), ..*self }
    }

    /// One query. Its model gives uninterpreted operations on floats whatever values suit it.
    pub(super) fn ask(
        &self,
        graph: &Graph,
        root: Term,
        for_all_choices: bool,
        arithmetic: Arithmetic,
    ) -> Result<Answer, InternalError> {
        if self.time_left().is_zero() {
            return Ok(Answer::Unknown);
        }
        let script = script(graph, root, for_all_choices, arithmetic);
        if let Some(folder) = &self.options.dump_smt {
            self.dump(folder, &script)
                .map_err(|error| InternalError(format!("cannot write to {}: {error}", folder.display())))?;
        }
        match self.options.solver.as_deref() {
            Some([program, args @ ..]) => external::ask(program, args, graph, &script, self.budget)
                .map_err(|error| InternalError(format!("the solver {program}: {error}"))),
            _ if builtin::has_too_many_factors(graph, root) => Ok(Answer::Unknown),
            _ => builtin::ask(graph, &script, self.budget),
        }
    }

    fn dump(&self, folder: &Path, script: &Script) -> std::io::Result<()> {
        let safe = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
        let name: String = self.function.chars().take(100).map(safe).collect();
        let text = script.text(false);
        let hash = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
        std::fs::create_dir_all(folder)?;
        std::fs::write(folder.join(format!("{name}-{hash:016x}.smt2")), text)
    }
}
