//! `mirtv fuzz`: a campaign.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{mem, slice};

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use mirtv_hunt::campaign::{Campaign, Event, IrCampaign, Report};
use mirtv_hunt::finding::Finding;
use mirtv_hunt::known::Known;
use mirtv_hunt::pipeline::{Pipeline, Scope};
use mirtv_ir::{Arch, Function, Target};
use mirtv_llvm::Llc;

use super::generate::ProgramOptions;
use crate::exit::Status;
use crate::input::{self, Format, Source};
use crate::options::{self, CheckOptions, GateOptions, PipelineOptions, Selector, TargetOptions};
use crate::output;
use crate::text::{counted, plain};
use crate::verdicts::{Coverage, Reasons, findings};

const EXAMPLES: &str = "\
Examples:
  mirtv fuzz --llc llc-22 --passes legalizer,regbankselect --time 40 --out findings
  mirtv fuzz --llc llc-22 --triple aarch64 --passes aarch64-prelegalizer-combiner --count 100000 --out combiner
  mirtv fuzz --llc llc-22 --triple x86_64 --isel dag --time 600 --also-llc llc-19 --out dag

The same command goes on where it stopped. Without --count or --time, it runs until it is interrupted.";

const OPS_HELP: &str = "Opcodes and groups, such as core or shift,G_ADD; -NAME takes away. --help lists the groups \
                        [default: default on AMDGPU, else all; all,float with --isel]";

/// Almost all proofs take milliseconds, and a search should not wait on the few that take minutes.
const SEARCH_TIMEOUT: Duration = Duration::from_millis(100);
/// No program here takes `llc` a twentieth of this.
const LLC_TIMEOUT: Duration = Duration::from_secs(1);

/// Lower and check random programs, and keep one reduced finding for each cause
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("ops", |arg| arg.help(OPS_HELP)))]
pub(crate) struct Args {
    /// The campaign's folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Make programs in LLVM IR, and check llc's whole pipeline with this selector. CPUs and features then vary, unless --cpu or --mattr is given
    #[arg(long, value_enum, requires = "llc", conflicts_with = "passes")]
    isel: Option<Selector>,
    /// With --isel, llc's level of optimization [default: it varies]
    #[arg(long, value_name = "0..3", requires = "isel", value_parser = clap::value_parser!(u8).range(0..=3))]
    opt: Option<u8>,
    /// With --isel, about the most instructions to choose for a function [default: 8]
    #[arg(long, value_name = "N", requires = "isel", value_parser = clap::value_parser!(u16).range(1..=1000))]
    size: Option<u16>,
    /// Try each new finding on this llc too, to name the releases that it affects; may be repeated
    #[arg(long, value_name = "LLC", requires = "llc")]
    also_llc: Vec<PathBuf>,
    /// Stop after this many programs, counted over all shards
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// Stop after this time
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds)]
    time: Option<Duration>,
    /// Take one of N parts of the programs; I counts from 0 or from 1, as N/N is 0/N
    #[arg(long, value_name = "I/N", default_value = "0/1", value_parser = options::shard)]
    shard: (u64, u64),
    /// Also mutate the functions of the .mir files under this folder, and with --llc of the .ll files; with --isel, only of those
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Give each program all of --timeout, not just 0.1 s for its proof and 1 s for llc
    #[arg(long)]
    patient: bool,
    /// Run each finding's compiled code on its counterexample, natively or under QEMU
    #[arg(long)]
    confirm: bool,
    /// Print one JSON object for each finding
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    programs: ProgramOptions,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    pipeline: PipelineOptions,
    #[command(flatten)]
    check: CheckOptions,
    #[command(flatten)]
    gate: GateOptions,
}

pub(crate) fn run(mut args: Args) -> Result<Status> {
    let (target, known) = (args.pipeline.compiler.target(&args.target), args.gate.known()?);
    let llc_timeout = if args.patient { args.check.timeout } else { args.check.timeout.min(LLC_TIMEOUT) };
    if !args.patient {
        args.check.timeout = args.check.timeout.min(SEARCH_TIMEOUT);
    }
    match args.isel {
        Some(selector) => run_on_ir(&args, selector, target, llc_timeout, &known),
        None => run_on_mir(&args, target, llc_timeout, &known),
    }
}

fn run_on_mir(args: &Args, target: Target, llc_timeout: Duration, known: &Known) -> Result<Status> {
    let ops = args.programs.ops.clone().unwrap_or_default();
    let pipeline = args.pipeline.pipeline_for(&target, ops.as_slice(), llc_timeout)?;
    let checker = args.check.checker()?;
    let mut campaign = Campaign::new(&pipeline, &checker, args.programs.generator(target.clone())?);
    campaign.seed = args.programs.seed;
    campaign.count = args.count;
    campaign.time = args.time;
    campaign.shard = args.shard;
    campaign.other_releases = other_releases(args, llc_timeout)?;
    if let Some(folder) = &args.corpus {
        campaign.corpus = corpus(folder, &target, pipeline.llc())?;
    }

    let shorter = args.pipeline.without_selection(&pipeline);
    if target.arch() != Arch::Amdgpu {
        widen_unless_begun(&mut campaign, &shorter, args)?;
    }
    let pipeline = campaign.pipeline;
    follow(args, known, pipeline.llc(), Scope::of(pipeline.passes()), |notify| campaign.run(&args.out, notify))
}

fn run_on_ir(args: &Args, selector: Selector, target: Target, llc_timeout: Duration, known: &Known) -> Result<Status> {
    let (llc, checker) = (args.pipeline.compiler.required(llc_timeout)?, args.check.checker()?);
    let mut campaign = IrCampaign::new(&llc, selector.into(), &checker, args.programs.ir_generator(target, args.size)?);
    campaign.seed = args.programs.seed;
    campaign.count = args.count;
    campaign.time = args.time;
    campaign.shard = args.shard;
    campaign.opt = args.opt;
    campaign.other_releases = other_releases(args, llc_timeout)?;
    if let Some(folder) = &args.corpus {
        let mut count = 0;
        for path in input::files(slice::from_ref(folder), &[Format::Ir])? {
            let add = |file: Source| {
                campaign.add_to_corpus(&file.text).map_err(|error| file.error(error.line, error.column, &error.message))
            };
            count += Source::read(&path).and_then(add).inspect_err(note_skipped).unwrap_or(0);
        }
        ensure!(count > 0, "there is no small function in LLVM IR under {} that stands alone", folder.display());
        output::note(format_args!("the corpus has {}", counted(count, "function")));
    }
    // Which passes those are varies with the level.
    let mut scope = Scope::of(&["llc's selector".to_owned(), "the last pass in SSA form".to_owned()]);
    scope.is_translated = true;
    follow(args, known, Some(&llc), scope, |notify| campaign.run(&args.out, notify))
}

fn other_releases(args: &Args, timeout: Duration) -> Result<Vec<Llc>> {
    args.also_llc.iter().map(|program| args.pipeline.compiler.with_program(program, timeout)).collect()
}

/// Shows the progress of a campaign, and then its findings.
fn follow(
    args: &Args,
    known: &Known,
    llc: Option<&Llc>,
    scope: Scope,
    run: impl FnOnce(&mut (dyn FnMut(Event) + Send)) -> Result<Report, mirtv_hunt::Error>,
) -> Result<Status> {
    let (line, start) = (ProgressBar::new_spinner(), Instant::now());
    let (mut shown, mut total, mut faults) = (start, 0, 0);
    let (mut coverage, mut reasons) = (Coverage::of(llc), Reasons::default());
    if args.isel.is_some() {
        coverage = coverage.with_ir_as_source();
    }
    let mut show_fault = |source: &dyn Display, why: &str| {
        faults += 1;
        line.suspend(|| output::error(&anyhow::anyhow!("{why}, on this function:\n{source}")));
    };
    let result = run(&mut |event| match event {
        Event::Progress { counts, findings, checked } => {
            total = checked;
            if shown.elapsed() > Duration::from_millis(100) {
                shown = Instant::now();
                let rate = checked as f64 / start.elapsed().as_secs_f64();
                line.set_message(format!("{} programs, {rate:.0}/s, {findings} findings: {counts}", counts.total()));
            }
        }
        Event::Found(finding) if !known.has_finding(&finding.id) => {
            let seconds = start.elapsed().as_secs_f64();
            line.suspend(|| output::note(format_args!("{seconds:6.1} s  {}", plain(&finding.title))));
        }
        Event::Fault(source, why) => show_fault(source, why),
        Event::FaultInIr(source, why) => show_fault(&source, why),
        Event::Counted { verdict, reason, is_changed, .. } => {
            coverage.count(&scope, is_changed);
            reasons.add(verdict, reason, None);
        }
        Event::CutShort => line.suspend(|| {
            output::warn(
                "the time ran out while llc was still at work, as it is when it hangs; the same command goes on",
            );
        }),
        _ => {}
    });
    line.finish_and_clear();
    let report = result?;
    if total > 0 {
        output::note(format_args!("this run:{}{}", coverage.text(), reasons.text()));
        coverage.warn_if_idle();
    }
    let confirm = |finding: &Finding| args.confirm.then(|| finding.confirm(llc)).flatten();
    let status = findings::show(&report, known, args.json, args.gate.require_proved, confirm);
    let seconds = start.elapsed().as_secs_f64();
    output::note(format_args!("{total} checked in {seconds:.1} s, {:.0} a second", total as f64 / seconds));
    Ok(if faults > 0 && status != Status::Miscompile { Status::Error } else { status })
}

/// A CPU's programs have loads, stores and branches by default. An earlier default had none, and stopped before
/// selection with the `shorter` pipeline. A folder that was begun so goes on as it was.
fn widen_unless_begun<'a>(campaign: &mut Campaign<'a>, shorter: &'a Pipeline, args: &Args) -> Result<()> {
    let whole = mem::replace(&mut campaign.pipeline, shorter);
    if !campaign.fits(&args.out) {
        campaign.pipeline = whole;
    } else if args.pipeline.passes.is_none() {
        output::note(format_args!("going on with this folder's passes, {}", shorter.passes().join(",")));
    }
    if args.programs.ops.is_none() && !campaign.has_begun(&args.out) {
        campaign.generator = campaign.generator.clone().with_ops("all".parse()?);
    }
    Ok(())
}

fn corpus(folder: &Path, target: &Target, llc: Option<&Llc>) -> Result<Vec<Function>> {
    let mut functions = Vec::new();
    for path in input::files(&[folder.to_owned()], &[Format::Mir, Format::Ir])? {
        // A MIR file keeps its own triple, so that one for another architecture is left out.
        let stated = if Format::of(&path) == Some(Format::Ir) { target.clone() } else { Target::default() };
        // Test suites hold files that are invalid on purpose.
        match Source::read(&path).and_then(|file| file.module_or_ir(&stated, llc)) {
            Ok(module) => functions.extend(module.functions),
            Err(error) => note_skipped(&error),
        }
    }
    ensure!(!functions.is_empty(), "there is no readable function under {}", folder.display());
    Ok(functions)
}

fn note_skipped(error: &anyhow::Error) {
    output::note(format_args!("skipped {}", format!("{error:#}").lines().next().unwrap_or("")));
}
