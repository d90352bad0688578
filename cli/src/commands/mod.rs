//! The commands, one a file.

mod check;
mod completions;
mod fuzz;
mod generate;
mod lit;
mod lower;
mod prove;
mod reduce;
mod report;
mod run;
mod verify;

use anyhow::Result;
use clap::Subcommand;

use crate::exit::Status;

#[derive(Subcommand)]
pub(crate) enum Command {
    Check(check::Args),
    Run(run::Args),
    Lower(lower::Args),
    Verify(verify::Args),
    Lit(lit::Args),
    Generate(generate::Args),
    Prove(prove::Args),
    Fuzz(fuzz::Args),
    Reduce(reduce::Args),
    Report(report::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self) -> Result<Status> {
        match self {
            Command::Check(args) => check::run(args),
            Command::Run(args) => run::run(args),
            Command::Lower(args) => lower::run(args),
            Command::Verify(args) => verify::run(args),
            Command::Lit(args) => lit::run(args),
            Command::Generate(args) => generate::run(args),
            Command::Prove(args) => prove::run(args),
            Command::Fuzz(args) => fuzz::run(args),
            Command::Reduce(args) => reduce::run(args),
            Command::Report(args) => report::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}
