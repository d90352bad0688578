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
use super::fuzz;
use crate::input::Source;
use crate::options::{CheckOptions, GateOptions, PipelineOptions, TargetOptions};
use crate::output;
use crate::results::Status;

const EXAMPLES: &str = "\
Examples:
  mirtv prove --opcode G_ROTL --llc llc-22 --passes legalizer
  mirtv prove --opcode shift --cpu tahiti --cases 1000
  mirtv prove --like shifts.mir --llc llc-22 --passes amdgpu-prelegalizer-combiner
  mirtv prove";

/// Cases for each type and CPU, when opcodes are named and when all are covered.
const CASES: (usize, usize) = (32, 6);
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
    let limit = args.cases.map_or(if is_whole { CASES.1 } else { CASES.0 }, usize::from);

    // Some opcodes are only checked up to bank selection, and the combiner only sees sequences.
    let selecting = args.pipeline.pipeline(llc_timeout)?;
    let generic = fuzz::without_selection(&args.pipeline, &selecting);
    let is_stock = args.pipeline.is_built_in() && args.pipeline.passes.is_none();
    let combining = if is_stock { Pipeline::built_in(&Pass::ALL.map(Pass::name))? } else { selecting.clone() };
    let pipelines = [&selecting, &generic, &combining];
    let provers = pipelines.map(|pipeline| args.prover(pipeline, &checker, &targets, limit));
    let provers = provers.into_iter().collect::<Result<Vec<_>>>()?;
    let mut triages = pipelines.map(|pipeline| Triage::new(pipeline, &checker));

    let mut view = View::new(args.json, args.gate.known()?, selecting.llc());
    let position = |ops: &[Op]| usize::from(!fuzz::is_selection_modelled(&target, ops));
    for &op in &ops {
        let at = position(&[op]);
        view.show(op.name(), pipelines[at], &provers[at].opcode(op)?, &mut triages[at], ops.len() <= 8)?;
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
            let at = position(ops.as_slice());
            view.show(title, pipelines[at], &provers[at].sequences(&ops, count)?, &mut triages[at], false)?;
        }
        if is_stock {
            let cases = provers[2].sequences(&"core".parse()?, count)?;
            view.show("combined sequences", &combining, &cases, &mut triages[2], false)?;
        }
    }
    view.list(&triages, |finding| args.confirm.then(|| finding.confirm(selecting.llc())).flatten());
    if is_whole && args.pipeline.is_built_in() {
        let lowerings = targets.iter().filter_map(|target| Lowering::new(target.cpu()?).ok());
        let rules: BTreeSet<&str> = lowerings.flat_map(|lowering| lowering.rule_names()).collect();
        let idle: Vec<&str> = rules.difference(&view.fired).copied().collect();
        let list = if idle.is_empty() { String::new() } else { format!("; never fired: {}", idle.join(", ")) };
        output::note(format_args!("{} of {} rules fired{list}", rules.len() - idle.len(), rules.len()));
    }
    Ok(view.finish(args.gate.require_proved))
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
    let mut pipeline = fuzz::pipeline(&args.pipeline, &patterns[0].target, &ops, args.check.timeout)?;
    if let Some(llc) = pipeline.llc().filter(|_| is_from_line) {
        pipeline = Pipeline::with_llc(llc.clone().with_args(run.args), pipeline.passes());
    } else if args.pipeline.is_built_in() && args.pipeline.passes.is_none() {
        pipeline = Pipeline::built_in(&Pass::ALL.map(Pass::name))?.prefix(1 + pipeline.passes().len());
    }
    let (checker, limit) = (args.check.checker()?, args.cases.map_or(CASES.0, usize::from));
    let mut triage = Triage::new(&pipeline, &checker);
    let mut view = View::new(args.json, args.gate.known()?, pipeline.llc());
    for pattern in &patterns {
        let cases = args.prover(&pipeline, &checker, &targets(&pattern.target), limit)?.like(pattern)?;
        view.show(&output::plain(&pattern.name), &pipeline, &cases, &mut triage, patterns.len() <= 8)?;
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
