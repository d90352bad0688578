//! `mirtv lower`: a pipeline's output, as MIR.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use mirtv_hunt::pipeline::{Lowered, Pipeline};
use mirtv_ir::{Function, Module};

use crate::exit::Status;
use crate::input::Source;
use crate::options::{self, PipelineOptions, TargetOptions};
use crate::output;
use crate::text::{OPEN, plain};

const EXAMPLES: &str = "\
Examples:
  mirtv lower before.mir --cpu tahiti --passes legalizer --explain
  mirtv lower before.mir --llc llc-22 | mirtv check before.mir -";

/// Lower each function, and print the result as MIR
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Generic MIR, or with --llc a .ll file; - is standard input
    file: PathBuf,
    /// List the built-in rules that fired, on standard error
    #[arg(long, conflicts_with = "llc")]
    explain: bool,
    /// Seconds that llc may take on a function
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = options::seconds)]
    timeout: Duration,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    pipeline: PipelineOptions,
}

pub(crate) fn run(args: Args) -> Result<Status> {
    let pipeline = args.pipeline.pipeline(args.timeout)?;
    let file = Source::read(&args.file)?;
    let module = file.module_or_ir(&args.pipeline.compiler.target(&args.target), pipeline.llc())?;
    let results = if args.explain {
        module.functions.iter().map(|function| explain(&pipeline, function)).collect::<Result<_>>()?
    } else {
        pipeline.lower(module.ir.as_deref(), &module.functions)?
    };
    let mut status = Status::Success;
    let or_marked = |(mut source, lowered): (Function, Lowered)| {
        lowered.unwrap_or_else(|why| {
            let (file, name, why) = (plain(&file.name), plain(&source.name), plain(&why));
            output::note(format_args!("{file}: {name}: {OPEN}failed{OPEN:#}: {why}"));
            status = Status::NotProved;
            // As llc does: the file stays whole, and later passes skip the function.
            source.properties.failed_isel = true;
            source
        })
    };
    let functions = module.functions.into_iter().zip(results).map(or_marked).collect();
    output::print(match module.ir {
        Some(ir) => Module { ir: Some(ir), functions },
        None => Module::stating_target(functions),
    });
    Ok(status)
}

fn explain(pipeline: &Pipeline, function: &Function) -> Result<Lowered> {
    let (lowered, fired) = pipeline.explain(function)?;
    let mut text = format!("{}:", plain(&function.name));
    for (pass, rules) in pipeline.passes().iter().zip(fired) {
        write!(text, "\n  {pass}:")?;
        rules.iter().try_for_each(|rule| write!(text, "\n    {rule}"))?;
    }
    output::note(text);
    Ok(lowered)
}
