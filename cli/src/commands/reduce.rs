//! `mirtv reduce`: the smallest function that still fails.

use std::path::PathBuf;

use anyhow::Result;
use mirtv_hunt::Triage;

use crate::exit::Status;
use crate::input::Source;
use crate::options::{CheckOptions, PipelineOptions, TargetOptions};
use crate::output;
use crate::text::plain;
use crate::verdicts::findings;

const EXAMPLES: &str = "\
Examples:
  mirtv reduce big.mir --llc llc-22 --passes legalizer,regbankselect > small.mir

Exit status: 1 if a miscompile was reduced; 3 if a crash, hang or refusal was; else as for check.";

/// Make the first function that fails as small as it can be, and print it as a test
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Generic MIR; - is standard input
    file: PathBuf,
    /// Reduce this function [default: the first that is miscompiled, else the first that fails]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Print one JSON object, whose key `mir` holds the test
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    pipeline: PipelineOptions,
    #[command(flatten)]
    check: CheckOptions,
}

pub(crate) fn run(args: Args) -> Result<Status> {
    let (pipeline, checker) = (args.pipeline.pipeline(args.check.timeout)?, args.check.checker()?);
    let file = Source::read(&args.file)?;
    let mut module = file.module(&args.pipeline.compiler.target(&args.target))?;
    file.keep_only(args.function.as_deref(), &mut module)?;
    let ir = module.ir.as_deref();
    let results = pipeline.check_without_blame(&checker, ir, &module.functions)?;
    let first = |verdict| module.functions.iter().zip(&results).find(|(_, checked)| checked.outcome.name() == verdict);
    let finding = match first("miscompile").or_else(|| first("failed")) {
        Some((source, _)) => Triage::new(&pipeline, &checker).reduce(ir, source)?,
        None => None,
    };
    let Some(finding) = finding else {
        let mut counts = mirtv_hunt::Counts::default();
        results.iter().for_each(|checked| counts.add(checked.outcome.name(), 1));
        output::note(format_args!("{}: there is nothing to reduce: {counts}", plain(&file.name)));
        return Ok(if counts.get("proved") == counts.total() { Status::Success } else { Status::NotProved });
    };
    if args.json {
        let mut object = findings::json(&finding, &file.name);
        object["mir"] = finding.reproducer.as_str().into();
        output::println(object);
    } else {
        output::print(&finding.reproducer);
    }
    Ok(if finding.is_miscompile() { Status::Miscompile } else { Status::NotProved })
}
