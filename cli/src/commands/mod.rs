//! The commands, one a file.

mod check;
mod completions;
mod lit;
mod lower;

use anyhow::Result;
use clap::Subcommand;

use crate::results::Status;

#[derive(Subcommand)]
pub(crate) enum Command {
    Check(check::Args),
    Lower(lower::Args),
    Lit(lit::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self) -> Result<Status> {
        match self {
            Command::Check(args) => check::run(args),
            Command::Lower(args) => lower::run(args),
            Command::Lit(args) => lit::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}
