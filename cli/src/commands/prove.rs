//! `mirtv prove`: every case of an opcode, as a grid of types by verdict and a list of distinct failures.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use mirtv_hunt::finding::Finding;
use mirtv_hunt::known::Known;
use mirtv_hunt::pipeline::{Outcome, Pipeline};
use mirtv_hunt::{Case, Counts, Ops, Prover, Triage, Types, is_generic_only};
use mirtv_ir::{Arch, Op, Target};
use mirtv_llvm::Lowered;
use mirtv_passes::{Lowering, Pass};

use super::{fuzz, report};
use crate::options::{CheckOptions, GateOptions, PipelineOptions, TargetOptions};
use crate::output::{self, BAD, OPEN, plain};
use crate::results::{Record, Status, Tally};

const EXAMPLES: &str = "\
Examples:
  mirtv prove --opcode G_ROTL --llc llc-22 --passes legalizer
  mirtv prove --opcode shift --cpu tahiti --cases 1000
  mirtv prove";

/// Cases for each type and CPU, when opcodes are named and when all are covered.
const CASES: (usize, usize) = (32, 6);
/// Generated programs for each of those cases, when all opcodes are covered.
const SEQUENCES: usize = 150;
/// Few cases that take longer than this are ever decided, and a run of all opcodes has some hundreds of them.
const WHOLE_TIMEOUT: Duration = Duration::from_secs(1);

/// Lower and check each type, flag, bank and special operand of an opcode
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// An opcode or a group of `generate --ops`; may be repeated [default: all, and short sequences of them]
    #[arg(long, value_name = "G_X")]
    opcode: Vec<Ops>,
    /// The most cases for each type and CPU [default: 32, or 6 without --opcode]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    cases: Option<u16>,
    /// common (s16, s32, s64, s128 and vectors of them), scalar (s8 to s64) or all
    #[arg(long, value_name = "SET", default_value = "all")]
    types: Types,
    /// Give each case all of --timeout, even after smaller cases of its opcode have run out of it
    #[arg(long)]
    patient: bool,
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
    let (is_whole, llc_timeout) = (args.opcode.is_empty(), args.check.timeout);
    if is_whole && !args.patient {
        args.check.timeout = args.check.timeout.min(WHOLE_TIMEOUT);
    }
    let (target, checker) = (args.target.target(), args.check.checker()?);
    let targets: Vec<Target> = match (&target.cpu, target.arch()) {
        (None, Arch::Amdgpu) => Lowering::CPUS.map(|cpu| Target { cpu: Some(cpu.into()), ..target.clone() }).into(),
        _ => vec![target.clone()],
    };
    let groups = if is_whole {
        vec![if args.pipeline.llc.is_none() { "built-in" } else { "all" }.parse()?]
    } else {
        args.opcode.clone()
    };
    let ops: BTreeSet<Op> = groups.iter().flat_map(Ops::as_slice).copied().collect();
    let limit = args.cases.map_or(if is_whole { CASES.1 } else { CASES.0 }, usize::from);

    // Some opcodes are only checked up to bank selection, and the combiner only sees sequences.
    let [selecting, generic] =
        [&[][..], &[Op::Load]].map(|ops| fuzz::pipeline(&args.pipeline, &target, ops, llc_timeout));
    let (selecting, generic) = (selecting?, generic?);
    let is_stock = args.pipeline.llc.is_none() && args.pipeline.passes.is_none();
    let combining = if is_stock { Pipeline::built_in(&Pass::ALL.map(Pass::name))? } else { selecting.clone() };
    let pipelines = [&selecting, &generic, &combining];
    let provers = pipelines.map(|pipeline| {
        let prover = Prover::new(pipeline, &checker, targets.clone())?.with_types(args.types).with_limit(limit);
        anyhow::Ok(if args.patient { prover.patient() } else { prover })
    });
    let provers = provers.into_iter().collect::<Result<Vec<_>>>()?;
    let mut triages = pipelines.map(|pipeline| Triage::new(pipeline, &checker));

    let mut view = View {
        json: args.json,
        known: args.gate.known()?,
        is_built_in: args.pipeline.llc.is_none(),
        ..View::default()
    };
    let selected = Ops::default();
    for &op in &ops {
        let at = usize::from(is_generic_only(op));
        view.show(op.name(), &provers[at].opcode(op)?, &mut triages[at], ops.len() <= 8)?;
    }
    if is_whole {
        let count = SEQUENCES * limit;
        view.show("sequences", &provers[0].sequences(&selected, count)?, &mut triages[0], false)?;
        view.show(
            "memory sequences",
            &provers[1].sequences(&"core,memory".parse()?, count / 8)?,
            &mut triages[1],
            false,
        )?;
        if is_stock {
            view.show("combined sequences", &provers[2].sequences(&"core".parse()?, count)?, &mut triages[2], false)?;
        }
    }
    view.finish(&triages);
    if is_whole && view.is_built_in {
        let lowerings = targets.iter().filter_map(|target| Lowering::new(target.cpu()?).ok());
        let rules: BTreeSet<&str> = lowerings.flat_map(|lowering| lowering.rule_names()).collect();
        let idle: Vec<&str> = rules.difference(&view.fired).copied().collect();
        let list = if idle.is_empty() { String::new() } else { format!("; never fired: {}", idle.join(", ")) };
        output::note(format_args!("{} of {} rules fired{list}", rules.len() - idle.len(), rules.len()));
    }
    output::note(view.tally.summary());
    Ok(view.tally.status(args.gate.require_proved))
}

#[derive(Default)]
struct View {
    json: bool,
    known: Known,
    is_built_in: bool,
    tally: Tally,
    fired: BTreeSet<&'static str>,
    /// For each opcode, the types that stayed unknown, and the reason given for one of them.
    open: Vec<(String, BTreeSet<Row>, String)>,
    has_header: bool,
}

/// A type, in the order of the grid.
type Row = (bool, u32, u32, String);

impl View {
    /// One row for the opcode, under one for each type if `by_type`.
    fn show(&mut self, name: &str, cases: &[Case], triage: &mut Triage, by_type: bool) -> Result<()> {
        let (mut rows, mut all) = (BTreeMap::<Row, Counts>::new(), Counts::default());
        let faults: Vec<_> = cases.iter().map(|case| self.fault(case)).collect();
        let failures = cases.iter().zip(&faults).filter_map(|(case, fault)| Some((&case.source, fault.as_ref()?)));
        let mut findings = triage.add_all(&failures.collect::<Vec<_>>())?.into_iter();
        for (case, fault) in cases.iter().zip(&faults) {
            self.record(name, case, fault.as_ref().and_then(|_| findings.next().flatten()))?;
            all.add(case.checked.outcome.name(), 1);
            if let Some(ty) = case.ty {
                let row = (ty.is_vector(), ty.element_bits(), ty.lanes(), ty.to_string());
                rows.entry(row).or_default().add(case.checked.outcome.name(), 1);
            }
        }
        if let Some(case) = cases.iter().find(|case| case.checked.outcome.name() == "unknown") {
            let types = rows.iter().filter(|(_, counts)| counts.get("unknown") > 0).map(|(row, _)| row.clone());
            self.open.push((name.to_owned(), types.collect(), case.checked.outcome.reason().unwrap_or("").to_owned()));
        }
        if self.json {
            return Ok(());
        }
        if by_type || !std::mem::replace(&mut self.has_header, true) {
            let names: String = Outcome::NAMES.iter().map(|verdict| format!("{verdict:>12}")).collect();
            output::println(format_args!("{:24}{names}", if by_type { name } else { "" }));
        }
        rows.iter().filter(|_| by_type).for_each(|(row, counts)| print_row(&format!("  {}", row.3), counts));
        print_row(if by_type { "  all" } else { name }, &all);
        output::print(if by_type { "\n" } else { "" });
        Ok(())
    }

    /// What the pipeline made of a case, if that is a fault to be put down to a finding.
    fn fault(&self, case: &Case) -> Option<Lowered> {
        match (&case.checked.outcome, &case.checked.target) {
            (outcome, Some(target)) if outcome.is_miscompile() => Some(Ok(target.clone())),
            // That llc cannot lower a type is no bug of its own.
            (Outcome::Failed(why), _) if self.is_built_in || why.starts_with("llc crashed") => Some(Err(why.clone())),
            _ => None,
        }
    }

    fn record(&mut self, name: &str, case: &Case, finding: Option<&Finding>) -> Result<()> {
        let mut record = Record::new(name, &case.source, &case.checked);
        record.known = finding.is_some_and(|finding| finding.is_miscompile() && self.known.has_finding(&finding.id));
        self.tally.add(&record);
        self.fired.extend(&case.rules);
        if self.json {
            let mut object = record.json();
            let ty = case.ty.map(|ty| ty.to_string());
            let mir = (object["verdict"] != "proved").then(|| case.source.to_string());
            let of_finding = |field: fn(&Finding) -> Option<&str>| finding.and_then(field);
            for (key, text) in [
                ("opcode", name.starts_with("G_").then_some(name)),
                ("type", ty.as_deref()),
                ("cpu", case.source.target.cpu()),
                ("id", of_finding(|it| Some(&it.id))),
                ("pass", of_finding(|it| it.pass.as_deref())),
                ("rule", of_finding(|it| it.rule.as_deref())),
                ("mir", mir.as_deref()),
            ] {
                text.into_iter().for_each(|text| object[key] = text.into());
            }
            output::println(object);
        }
        Ok(())
    }

    fn finish(&self, triages: &[Triage]) {
        if self.json {
            return;
        }
        for (name, types, reason) in &self.open {
            let types: String = types.iter().map(|row| format!(" {}", row.3)).collect();
            output::println(format_args!("{OPEN}unknown{OPEN:#}: {name}{types}\n  first: {}", plain(reason)));
        }
        let mut findings: Vec<_> = triages.iter().flat_map(Triage::findings).collect();
        findings.sort_by_key(|(finding, _)| finding.rank());
        findings.dedup_by(|later, first| (later.0.id == first.0.id).then(|| first.1 += later.1).is_some());
        for (finding, hits) in findings.into_iter().filter(|(finding, _)| !self.known.has_finding(&finding.id)) {
            output::println(format_args!("\n{}\n{}", report::heading(finding, hits), report::listings(finding)));
        }
    }
}

fn print_row(label: &str, counts: &Counts) {
    let cell = |verdict: &str| match counts.get(verdict) {
        0 => format!("{:>12}", "."),
        count if verdict == "miscompile" => format!("{BAD}{count:12}{BAD:#}"),
        count => format!("{count:12}"),
    };
    output::println(format_args!("{label:24}{}", Outcome::NAMES.map(cell).concat()));
}
