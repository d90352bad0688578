//! `mirtv completions`: a script that teaches a shell the commands and options.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::exit::Status;
use crate::{Cli, output};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(mirtv completions bash)")]
pub(crate) struct Args {
    shell: Shell,
}

pub(crate) fn run(args: Args) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "mirtv", &mut script);
    output::print(String::from_utf8(script)?);
    Ok(Status::Success)
}
