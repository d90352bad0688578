//! `mirtv report`: the findings of campaigns, merged.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use mirtv_hunt::campaign::Report;

use crate::exit::Status;
use crate::options::GateOptions;
use crate::output;
use crate::text::plain;
use crate::verdicts::findings;

const EXAMPLES: &str = "\
Examples:
  mirtv report findings
  mirtv report shard-* --html report.html";

/// Merge the folders of campaigns, and list each finding once
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Folders that `mirtv fuzz --out` wrote
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Also write one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON object for each finding
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gate: GateOptions,
}

pub(crate) fn run(args: Args) -> Result<Status> {
    let known = args.gate.known()?;
    let report = Report::read(&args.folders)?;
    if let Some(path) = &args.html {
        fs::write(path, report.html()).with_context(|| format!("cannot write {}", path.display()))?;
    }
    report.subjects.iter().for_each(|subject| output::note(format_args!("campaign: {}", plain(subject))));
    Ok(findings::show(&report, &known, args.json, args.gate.require_proved, |_| None))
}
