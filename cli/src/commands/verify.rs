//! `mirtv verify`: programs in LLVM IR, through `llc`'s own pipeline.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use mirtv_hunt::pipeline::{Error, Verify};

use crate::exit::Status;
use crate::input::{self, Format, Source};
use crate::options::{self, CheckOptions, LlcOptions, Selector, TargetOptions};
use crate::output;
use crate::suite::{Suite, SuiteOptions};
use crate::text::plain_path;
use crate::verdicts::Coverage;

const EXAMPLES: &str = "\
Examples:
  clang --target=riscv64 -O2 -S -emit-llvm hash.c -o hash.ll && mirtv verify hash.ll --llc llc-22
  mirtv verify hash.ll --llc llc-22 --isel dag --html report.html
  mirtv verify kernels --llc build/bin/llc --cpu gfx1100 --stop-after regbankselect

Exit status: as for check, so 3 if a function is not proved.";

/// Compile LLVM IR with llc's own pipeline, and check each function
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("llc", |arg| arg.required(true).help("The llc to test, from LLVM 14 on")))]
#[command(mut_arg("require_proved", |arg| arg.help("With --baseline, also fail on a proof that became unknown")))]
pub(crate) struct Args {
    /// .ll and .bc files, or folders of them; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The instruction selector
    #[arg(long, value_enum, default_value = "global")]
    isel: Selector,
    /// llc's level of optimization
    #[arg(long, value_name = "0..3", default_value = "2", value_parser = clap::value_parser!(u8).range(0..=3))]
    opt: u8,
    /// The last pass to check; its second run is PASS,1 [default: the last before phi-node-elimination]
    #[arg(long, value_name = "PASS")]
    stop_after: Option<String>,
    /// Take one of N parts of the functions; I counts from 0 or from 1, as N/N is 0/N
    #[arg(long, value_name = "I/N", default_value = "0/1", value_parser = options::shard)]
    shard: (u64, u64),
    #[command(flatten)]
    suite: SuiteOptions,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    llc: LlcOptions,
    #[command(flatten)]
    check: CheckOptions,
}

pub(crate) fn run(args: Args) -> Result<Status> {
    let paths = input::files(&args.paths, &[Format::Ir, Format::Bitcode])?;
    let mut verify = Verify::new(args.llc.required(args.check.timeout)?);
    verify.target = args.llc.target(&args.target);
    verify.opt = args.opt;
    verify.stop_after = args.stop_after.clone();
    verify.isel = args.isel.into();
    verify.confirm = args.suite.confirm;
    let checker = args.check.checker()?;
    let (index, shards) = args.shard;
    let mut suite = Suite::new(&args.suite, &paths, Coverage::of(Some(&verify.llc)), true)?;
    suite.is_partial = shards > 1;
    suite.run(&paths, |file, path| {
        ensure!(Format::of(path) != Some(Format::Mir), "{}: this is MIR, which mirtv lit takes", plain_path(path));
        let bytes = input::bytes(path)?;
        // Files start in turn, so that many small ones spread too.
        let run = verify.check_some(&checker, &bytes, |function| (file + function) as u64 % shards == index);
        run.map(|run| vec![run]).map_err(|error| match error {
            Error::Llc(error) => Source::new(path, bytes).error(error.line().unwrap_or(0), 0, error.message()),
            error => anyhow::Error::new(error).context(plain_path(path)),
        })
    });
    let is_empty = suite.is_empty();
    let status = suite.finish()?;
    if is_empty && shards > 1 {
        output::note("this shard has no function");
        return Ok(Status::Success);
    }
    ensure!(!is_empty, "nothing to check: llc compiles no function of these files");
    Ok(status)
}
