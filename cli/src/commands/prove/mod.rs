//! `mirtv prove`: every case of an opcode, or of a user's pattern.

mod view;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use mirtv_hunt::pipeline::Pipeline;
use mirtv_hunt::{Ops, Prover, Triage, Types};
use mirtv_ir::{Arch, Op, Target};
use mirtv_llvm::run_lines;
use mirtv_passes::{Lowering, Pass};
use mirtv_proofs::Checker;

use self::view::View;
use crate::exit::Status;
use crate::input::Source;
use crate::options::{CheckOptions, GateOptions, PipelineOptions, TargetOptions, is_selection_modelled};
use crate::output;
use crate::text::plain;

const EXAMPLES: &str = "\
Examples:
  mirtv prove --opcode G_ROTL --llc llc-22 --passes legalizer
  mirtv prove --opcode shift --cpu tahiti --cases 1000
  mirtv prove --like shifts.mir --llc llc-22 --passes amdgpu-prelegalizer-combiner
  mirtv prove";

/// Cases for each type and CPU.
const CASES: usize = 32;
/// The same when all opcodes are covered.
const CASES_OF_ALL: usize = 6;
/// With more opcodes or patterns than this, each gets one row and not a grid.
const MOST_GRIDS: usize = 8;
/// Generated programs for each of those cases, when all opcodes are covered.
const SEQUENCES: usize = 150;
/// Few cases that take longer than this are ever decided, and a run of all opcodes has some hundreds of them.
const WHOLE_TIMEOUT: Duration = Duration::from_secs(1);

/// Lower and check each type, flag, bank and special operand of an opcode or a pattern
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// An opcode or a group of `generate --ops`; may be repeated [default: all, and short sequences of them]
    #[arg(long, value_name = "G_X")]
    opcode: Vec<Ops>,
    /// Vary the types, constants, flags and uses of the functions in this MIR file, whose RUN line may give the passes
    #[arg(long, value_name = "FILE", conflicts_with = "opcode")]
    like: Option<PathBuf>,
    /// The most cases for each type and CPU [default: 32, or 6 without --opcode and --like]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    cases: Option<u16>,
    /// common (s16, s32, s64, s128 and vectors of them), scalar (s8 to s64) or all
    #[arg(long, value_name = "SET", default_value = "all")]
    types: Types,
    /// Give each case all of --timeout, even after smaller cases of its opcode have run out of it
    #[arg(long)]
    patient: bool,
    /// Run each finding's compiled code on its counterexample, natively or under QEMU
    #[arg(long, conflicts_with = "json")]
    confirm: bool,
    /// Print one JSON object for each case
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

pub(crate) fn run(mut args: Args) -> Result<Status> {
    if let Some(path) = args.like.take() {
        return like(args, &path);
    }
    let (is_whole, llc_timeout) = (args.opcode.is_empty(), args.check.timeout);
    if is_whole && !args.patient {
        args.check.timeout = args.check.timeout.min(WHOLE_TIMEOUT);
    }
    let (target, checker) = (args.pipeline.compiler.target(&args.target), args.check.checker()?);
    let targets = targets(&target);
    let [integers, floats] =
        if args.pipeline.is_built_in() { ["built-in", "built-in-float"] } else { ["all", "float"] };
    let groups = if is_whole { vec![integers.parse()?, floats.parse()?] } else { args.opcode.clone() };
    let ops: BTreeSet<Op> = groups.iter().flat_map(Ops::as_slice).copied().collect();
    let limit = args.cases.map_or(if is_whole { CASES_OF_ALL } else { CASES }, usize::from);

    // Some opcodes are only checked up to bank selection, and the combiner only sees sequences.
    let selecting = args.pipeline.pipeline(llc_timeout)?;
    let generic = args.pipeline.without_selection(&selecting);
    let is_stock = args.pipeline.is_built_in() && args.pipeline.passes.is_none();
    let combining = if is_stock { Pipeline::built_in(&Pass::ALL.map(Pass::name))? } else { selecting.clone() };
    let bench = |pipeline| args.bench(pipeline, &checker, &targets, limit);
    let (mut selected, mut unselected, mut combined) = (bench(&selecting)?, bench(&generic)?, bench(&combining)?);

    let mut view = View::new(args.json, args.gate.known()?, selecting.llc());
    for &op in &ops {
        let bench = if is_selection_modelled(&target, &[op]) { &mut selected } else { &mut unselected };
        view.show(op.name(), bench.pipeline, &bench.prover.opcode(op)?, &mut bench.triage, ops.len() <= MOST_GRIDS)?;
    }
    if is_whole {
        let count = SEQUENCES * limit;
        let memory = if target.arch() == Arch::Amdgpu { "core,memory" } else { "core,memory,branch" };
        let sequences = [
            ("sequences", "default", count),
            ("memory sequences", memory, count / 8),
            ("float sequences", floats, count / 4),
        ];
        for (title, group, count) in sequences {
            let ops: Ops = group.parse()?;
            let bench = if is_selection_modelled(&target, ops.as_slice()) { &mut selected } else { &mut unselected };
            bench.show_sequences(&mut view, title, &ops, count)?;
        }
        if is_stock {
            combined.show_sequences(&mut view, "combined sequences", &"core".parse()?, count)?;
        }
    }
    let triages = [selected.triage, unselected.triage, combined.triage];
    view.list(&triages, |finding| args.confirm.then(|| finding.confirm(selecting.llc())).flatten());
    if is_whole && args.pipeline.is_built_in() {
        note_idle_rules(&targets, &view.fired);
    }
    Ok(view.finish(args.gate.require_proved))
}

/// One pipeline, with what makes its cases and what groups their failures.
struct Bench<'a> {
    pipeline: &'a Pipeline,
    prover: Prover<'a>,
    triage: Triage<'a>,
}

impl Bench<'_> {
    fn show_sequences(&mut self, view: &mut View, title: &str, ops: &Ops, count: usize) -> Result<()> {
        view.show(title, self.pipeline, &self.prover.sequences(ops, count)?, &mut self.triage, false)
    }
}

fn note_idle_rules(targets: &[Target], fired: &BTreeSet<&str>) {
    let lowerings = targets.iter().filter_map(|target| Lowering::new(target.cpu()?).ok());
    let rules: BTreeSet<&str> = lowerings.flat_map(|lowering| lowering.rule_names()).collect();
    let idle: Vec<&str> = rules.difference(fired).copied().collect();
    let list = if idle.is_empty() { String::new() } else { format!("; never fired: {}", idle.join(", ")) };
    output::note(format_args!("{} of {} rules fired{list}", rules.len() - idle.len(), rules.len()));
}

/// The file's first `RUN` line gives the target and the passes that the options leave open.
fn like(mut args: Args, path: &Path) -> Result<Status> {
    let file = Source::read(path)?;
    let run = run_lines(&file.text).into_iter().find(|run| !run.passes.is_empty()).unwrap_or_default();
    let patterns = file.module(&args.pipeline.compiler.target(&args.target).or(&run.target))?.functions;
    let is_from_line = args.pipeline.passes.is_none() && !run.passes.is_empty() && !args.pipeline.is_built_in();
    if is_from_line {
        args.pipeline.passes = Some(run.passes);
    }
    let ops = Vec::from_iter(patterns.iter().flat_map(|pattern| pattern.insts().filter_map(|inst| inst.op())));
    let mut pipeline = args.pipeline.pipeline_for(&patterns[0].target, &ops, args.check.timeout)?;
    if let Some(llc) = pipeline.llc().filter(|_| is_from_line) {
        pipeline = Pipeline::with_llc(llc.clone().with_args(run.args), pipeline.passes());
    } else if args.pipeline.is_built_in() && args.pipeline.passes.is_none() {
        pipeline = Pipeline::built_in(&Pass::ALL.map(Pass::name))?.prefix(1 + pipeline.passes().len());
    }
    let (checker, limit) = (args.check.checker()?, args.cases.map_or(CASES, usize::from));
    let mut triage = Triage::new(&pipeline, &checker);
    let mut view = View::new(args.json, args.gate.known()?, pipeline.llc());
    for pattern in &patterns {
        let cases = args.prover(&pipeline, &checker, &targets(&pattern.target), limit)?.like(pattern)?;
        view.show(&plain(&pattern.name), &pipeline, &cases, &mut triage, patterns.len() <= MOST_GRIDS)?;
    }
    view.list(&[triage], |finding| args.confirm.then(|| finding.confirm(pipeline.llc())).flatten());
    Ok(view.finish(args.gate.require_proved))
}

/// On AMDGPU with no CPU, one for each that the built-in passes know.
fn targets(target: &Target) -> Vec<Target> {
    match (&target.cpu, target.arch()) {
        (None, Arch::Amdgpu) => Lowering::CPUS.map(|cpu| Target { cpu: Some(cpu.into()), ..target.clone() }).into(),
        _ => vec![target.clone()],
    }
}

impl Args {
    fn bench<'a>(
        &self,
        pipeline: &'a Pipeline,
        checker: &'a Checker,
        targets: &[Target],
        limit: usize,
    ) -> Result<Bench<'a>> {
        let prover = self.prover(pipeline, checker, targets, limit)?;
        Ok(Bench { pipeline, prover, triage: Triage::new(pipeline, checker) })
    }

    fn prover<'a>(
        &self,
        pipeline: &'a Pipeline,
        checker: &'a Checker,
        targets: &[Target],
        limit: usize,
    ) -> Result<Prover<'a>> {
        let prover = Prover::new(pipeline, checker, targets.to_vec())?.with_types(self.types).with_limit(limit);
        Ok(if self.patient { prover.patient() } else { prover })
    }
}
