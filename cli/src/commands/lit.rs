//! `mirtv lit`: LLVM's own tests, run by their `RUN` lines and checked by proof.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mirtv_hunt::known::Known;
use mirtv_hunt::pipeline::lit::{Language, Lit, Refusal, Run};
use mirtv_hunt::pipeline::{Checked, Outcome};
use mirtv_ir::Function;
use mirtv_proofs::{Checker, Verdict};

use crate::input::{self, Source};
use crate::junit;
use crate::options::{CheckOptions, GateOptions, PipelineOptions, TargetOptions};
use crate::output::{self, plain};
use crate::results::{Record, Status, Tally};

const EXAMPLES: &str = "\
Examples:
  mirtv lit llvm/test/CodeGen/AMDGPU/GlobalISel --llc build/bin/llc
  mirtv lit llvm/test/CodeGen/AArch64/GlobalISel --llc build/bin/llc --known known.txt --junit report.xml
  mirtv lit kernel.ll --llc llc-22 --cpu gfx1100";

/// Run the RUN lines of LLVM's tests with llc, and check each function
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("llc", |arg| arg.required(true).help("The llc to test, from LLVM 14 on")))]
#[command(mut_arg("passes", |arg| arg.help("Passes to run in place of those of each RUN line")))]
pub(crate) struct Args {
    /// .mir and .ll files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take only the first RUN line of each file
    #[arg(long)]
    first_run: bool,
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// List every function that was not proved, and not only the miscompiles
    #[arg(long, short)]
    verbose: bool,
    /// Print one JSON object for each function and RUN line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    pipeline: PipelineOptions,
    #[command(flatten)]
    check: CheckOptions,
    #[command(flatten)]
    gate: GateOptions,
}

pub(crate) fn run(args: Args) -> Result<Status> {
    let paths = input::files(&args.paths)?;
    let mut lit = Lit::new(args.pipeline.llc(args.check.timeout)?.context("--llc is needed")?);
    lit.target = args.target.target();
    lit.passes.clone_from(&args.pipeline.passes);
    lit.first_run = args.first_run;
    let first = Source::read(&paths[0])?;
    lit.try_arguments(&first.text)?;
    let checker = args.check.checker()?;
    let mut report = Report { args: &args, known: args.gate.known()?, totals: Totals::default() };
    let cannot_write = |path: &PathBuf| format!("cannot write {}", path.display());
    let junit = args.junit.as_ref().map(|path| File::create(path).with_context(|| cannot_write(path))).transpose()?;
    let progress = output::progress(paths.len(), "files");
    output::in_order(
        &paths,
        |path| {
            // Standard input can be read only once.
            let other = (*path != paths[0]).then(|| Source::read(path)).transpose();
            let runs = other.and_then(|file| check_file(&lit, &checker, path, file.as_ref().unwrap_or(&first)));
            progress.inc(1);
            runs
        },
        |path, runs| progress.suspend(|| report.file(path, runs)),
    );
    progress.finish_and_clear();
    let totals = report.totals;
    if let Some((file, path)) = junit.zip(args.junit.as_ref()) {
        totals.junit.write(BufWriter::new(file)).with_context(|| cannot_write(path))?;
    }
    let status = totals.tally.status(args.gate.require_proved);
    if totals.tally.total() == 0 {
        ensure!(status == Status::Error, "nothing to check: no RUN line gives llc a function and gets MIR back");
    } else if !args.json {
        output::println(totals.summary());
    }
    Ok(status)
}

/// The results of each `RUN` line, with its line number.
type Runs = Vec<(u32, Vec<(Function, Checked)>)>;

fn check_file(lit: &Lit, checker: &Checker, path: &Path, file: &Source) -> Result<Runs> {
    let language = if input::is_ir(path) { Language::Ir } else { Language::Mir };
    let runs = lit.check(checker, &file.text, language).with_context(|| plain(&file.name))?;
    let results = |run: Run| match run.functions {
        Ok(functions) => Ok((run.line, functions)),
        Err(Refusal::Syntax(error)) => Err(file.error(error.line, error.column, &error.message)),
        Err(Refusal::Llc(why)) if run.line == 0 => Err(file.error(0, 0, &why)),
        // A suite holds tests for other releases, and tests of errors. They stand as one function with no name.
        Err(Refusal::Llc(why)) => Ok((run.line, vec![(Function::default(), Checked::new(Outcome::Failed(why), None))])),
    };
    runs.into_iter().map(results).collect()
}

struct Report<'a> {
    args: &'a Args,
    known: Known,
    totals: Totals,
}

#[derive(Default)]
struct Totals {
    tally: Tally,
    /// Files with no command that leaves MIR.
    skipped: usize,
    unsupported: BTreeMap<String, usize>,
    junit: junit::Report,
}

impl Report<'_> {
    fn file(&mut self, path: &Path, runs: Result<Runs>) {
        let (file, totals) = (&path.display().to_string(), &mut self.totals);
        let runs = match runs {
            Ok(runs) => runs,
            Err(error) => {
                totals.junit.add_error(file, &error);
                return totals.tally.error(&error);
            }
        };
        totals.skipped += usize::from(runs.is_empty());
        let mut explained = HashSet::new();
        for (line, functions) in &runs {
            let place = if *line == 0 { file.clone() } else { format!("{file}:{line}") };
            for (source, checked) in functions {
                let is_miscompile = checked.outcome.is_miscompile();
                let known = is_miscompile && self.known.has_function(path, &source.name);
                let record = Record { known, ..Record::new(file, source, checked) };
                totals.add(&record);
                if self.args.junit.is_some() {
                    totals.junit.add(&record, format!("{} (line {line})", source.name), self.args.gate.require_proved);
                }
                if self.args.json {
                    let mut object = record.json();
                    object["line"] = (*line).into();
                    object["triple"] = source.target.triple().into();
                    source.target.cpu.iter().for_each(|cpu| object["cpu"] = cpu.as_str().into());
                    output::println(object);
                } else if is_miscompile || self.args.verbose && checked.outcome != Outcome::Verdict(Verdict::Proved) {
                    // A function that several commands get wrong is listed in full once.
                    let target = record.target.filter(|_| is_miscompile && explained.insert(&source.name));
                    output::println(Record { target, ..record }.text(&place));
                }
            }
        }
    }
}

impl Totals {
    fn add(&mut self, record: &Record) {
        self.tally.add(record);
        if let Outcome::Verdict(Verdict::Unsupported(reason)) = record.outcome {
            *self.unsupported.entry(plain(opcode_in(reason).unwrap_or("other"))).or_default() += 1;
        }
    }

    fn summary(&self) -> String {
        let mut text = self.tally.summary();
        let mut commonest = Vec::from_iter(&self.unsupported);
        commonest.sort_by_key(|(_, count)| Reverse(**count));
        if !commonest.is_empty() {
            text += "\ncommonest unsupported:";
            text.extend(commonest.iter().take(10).map(|(opcode, count)| format!("\n{count:7}  {opcode}")));
        }
        text.extend((self.skipped > 0).then(|| format!("\nfiles with no RUN line that leaves MIR: {}", self.skipped)));
        text
    }
}

/// The first word that starts as opcodes do, with two capitals or a capital and `_`.
fn opcode_in(reason: &str) -> Option<&str> {
    let mut words = reason.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.find(|word| matches!(word.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z' | b'_', ..]) && *word != "CPU")
}
