//! `mirtv lit`: LLVM's own tests, run by their `RUN` lines and checked by proof.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mirtv_hunt::pipeline::lit::{Checks, Language, Lit, Refusal, Run};
use mirtv_hunt::pipeline::{Checked, Outcome};
use mirtv_ir::Function;

use crate::exit::Status;
use crate::input::{self, Format, Source};
use crate::options::{CheckOptions, PipelineOptions, TargetOptions};
use crate::suite::{Suite, SuiteOptions};
use crate::text::plain;
use crate::verdicts::Coverage;

const EXAMPLES: &str = "\
Examples:
  mirtv lit llvm/test/CodeGen/AMDGPU/GlobalISel --llc build/bin/llc
  mirtv lit llvm/test/CodeGen/AArch64/GlobalISel --llc build/bin/llc --baseline main.jsonl --junit report.xml
  mirtv lit llvm/test/CodeGen/AMDGPU/GlobalISel/legalize-add.mir --checks";

/// Run the RUN lines of LLVM's tests with llc, or read their CHECK lines, and check each function
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("llc", |arg| arg.required_unless_present("checks").help("The llc to test, from LLVM 14 on")))]
#[command(mut_arg("passes", |arg| arg.help("Passes to run in place of those of each RUN line")))]
pub(crate) struct Args {
    /// .mir and .ll files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take the CHECK lines that update_mir_test_checks.py wrote as the output, and run no llc
    #[arg(long, conflicts_with_all = ["llc", "llc_arg", "passes", "confirm"])]
    checks: bool,
    /// Take only the first RUN line of each file
    #[arg(long)]
    first_run: bool,
    #[command(flatten)]
    suite: SuiteOptions,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    pipeline: PipelineOptions,
    #[command(flatten)]
    check: CheckOptions,
}

pub(crate) fn run(args: Args) -> Result<Status> {
    let paths = input::files(&args.paths, &[Format::Mir, Format::Ir])?;
    // Standard input can be read only once.
    let first = Source::read(&paths[0])?;
    let target = args.pipeline.compiler.target(&args.target);
    let lit = args.pipeline.llc(args.check.timeout)?.map(|llc| {
        let mut lit = Lit::new(llc);
        lit.target = target.clone();
        lit.passes = args.pipeline.passes.clone();
        lit.first_run = args.first_run;
        lit.confirm = args.suite.confirm;
        lit
    });
    let mut checks = Checks::default();
    checks.target = target;
    checks.first_run = args.first_run;
    let coverage = match &lit {
        Some(lit) => lit.try_arguments(&first.text).map(|()| Coverage::of(Some(&lit.llc)))?,
        None => Coverage::new("none; the tests' CHECK lines stand for its output".into()),
    };
    let checker = args.check.checker()?;
    let mut suite = Suite::new(&args.suite, &paths, coverage, args.suite.gate.require_proved)?;
    suite.is_partial = args.first_run;
    suite.run(&paths, |_, path| {
        let other = (path != paths[0]).then(|| Source::read(path)).transpose()?;
        let (file, language) = (other.as_ref().unwrap_or(&first), language(path)?);
        let runs = match &lit {
            Some(lit) => lit.check(&checker, &file.text, language),
            None => checks.check(&checker, &file.text, language),
        };
        runs.with_context(|| plain(&file.name))?.into_iter().map(|run| with_functions(run, file)).collect()
    });
    let wanted = if args.checks { "pipes MIR from llc to FileCheck" } else { "gives llc a function and gets MIR back" };
    let is_empty = suite.is_empty();
    let status = suite.finish()?;
    ensure!(!is_empty, "nothing to check: no RUN line {wanted}");
    Ok(status)
}

fn language(path: &Path) -> Result<Language> {
    let format = Format::of(path);
    ensure!(format != Some(Format::Bitcode), "{}: bitcode has no RUN line; use mirtv verify", path.display());
    Ok(if format == Some(Format::Ir) { Language::Ir } else { Language::Mir })
}

/// A run that has functions, or the error of its file.
fn with_functions(mut run: Run, file: &Source) -> Result<Run> {
    run.functions = Ok(match run.functions {
        Ok(functions) => functions,
        Err(Refusal::Syntax(error)) => return Err(file.error(error.line, error.column, &error.message)),
        Err(Refusal::Llc(why)) if run.line == 0 => return Err(file.error(0, 0, &why)),
        // A suite holds tests for other releases, and tests of errors. They stand as one function with no name.
        Err(Refusal::Llc(why)) => {
            vec![(Function::new("", run.target.clone()), Checked::new(Outcome::Failed(why), None))]
        }
    });
    Ok(run)
}
