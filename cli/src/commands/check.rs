//! `mirtv check`: whether each function of one file refines its namesake in another.

use std::collections::HashMap;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use mirtv_frontend::Refusal;
use mirtv_hunt::pipeline::{Checked, Outcome, source_of};
use mirtv_ir::{BARE_NAME, Function, Globals, Module, Target};
use mirtv_proofs::{Checker, Verdict};
use mirtv_semantics::knows_cpu;

use crate::exit::Status;
use crate::input::Source;
use crate::options::{CheckOptions, TargetOptions};
use crate::text::plain;
use crate::verdicts::{Record, Tally};
use crate::{output, threads};

const EXAMPLES: &str = "\
Examples:
  mirtv check before.mir after.mir
  llc -stop-after=finalize-isel before.ll -o - | mirtv check before.ll -
  llc -mtriple=amdgcn -mcpu=gfx1100 -run-pass=legalizer before.mir -o - | mirtv check before.mir - --json";

/// Prove that each function of AFTER refines the function of that name in BEFORE
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// MIR before the lowering, or LLVM IR in a .ll file; - is standard input
    before: PathBuf,
    /// MIR after it
    after: PathBuf,
    /// Print one JSON object for each function
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    check: CheckOptions,
}

/// A function of BEFORE and its namesake.
type Pair<'a> = (&'a Function, Option<&'a Function>);

pub(crate) fn run(args: Args) -> Result<Status> {
    ensure!(args.before != Path::new("-") || args.after != args.before, "only one file can be standard input");
    let mut files = [Source::read(&args.before)?, Source::read(&args.after)?];
    let target = common_target(&files, &args.target.target())?;
    // The process is about to end, so freeing these piece by piece would be wasted time.
    let (modules, refusals) = &*ManuallyDrop::new(read_both(&files, &target)?);
    // Large files are better not kept in memory beside their functions.
    files.iter_mut().for_each(|file| file.text = String::new());
    let globals = Globals::of(modules[0].ir.as_deref().unwrap_or_default());
    let checker = ManuallyDrop::new(args.check.checker()?);
    let mut tally = Tally::default();
    threads::in_order(
        &pair(&files, modules)?,
        |&pair| match refusals.get(&pair.0.name) {
            Some(why) => Ok(Outcome::Verdict(Verdict::Unsupported(why.clone()))),
            None => outcome(&checker, &globals, pair),
        },
        |&(source, target), outcome| {
            let checked = &match outcome {
                Ok(outcome) => Checked::new(outcome, None),
                Err(error) => return tally.error(&error),
            };
            let record = Record { target, ..Record::new(&files[0].name, source, checked) };
            tally.add(&record);
            if args.json {
                output::println(record.json());
            } else if checked.outcome != Outcome::Verdict(Verdict::Proved) {
                output::println(record.text(record.file));
            }
        },
    );
    if !args.json {
        output::println(tally.summary());
    }
    Ok(tally.status(true))
}

fn outcome(checker: &Checker, globals: &Globals, (source, target): Pair) -> Result<Outcome> {
    Ok(match target {
        None => Outcome::Failed("the function is missing from AFTER".into()),
        Some(target) if target.properties.failed_isel => Outcome::Failed("AFTER is marked failedISel: true".into()),
        Some(target) => {
            let verdict = checker.check_with(globals, source, target);
            Outcome::Verdict(verdict.with_context(|| format!("in function {}", plain(&source.name)))?)
        }
    })
}

/// The width of a pointer is fixed when it is parsed, so a triple that one file states must be known for both.
fn common_target([before, after]: &[Source; 2], given: &Target) -> Result<Target> {
    let [ours, theirs] = [before, after].map(|file| given.or(&file.stated_target()));
    if ours.conflicts_with(&theirs) && (ours.arch() != theirs.arch() || before.is_ir()) {
        let (ours, theirs) = (plain(ours.triple()), plain(theirs.triple()));
        bail!("{} is for {ours}, but {} is for {theirs}", plain(&before.name), plain(&after.name));
    }
    let target = theirs.or(&ours);
    ensure!(knows_cpu(&target), "unknown CPU `{}` for {}", target.cpu().unwrap_or(""), plain(target.triple()));
    Ok(target)
}

/// With the reason for each function of LLVM IR that has no meaning here.
fn read_both([before, after]: &[Source; 2], target: &Target) -> Result<([Module; 2], HashMap<String, String>)> {
    if !before.is_ir() {
        let (source, lowered) = rayon::join(|| before.module(target), || after.module(target));
        return Ok(([source?, lowered?], HashMap::new()));
    }
    let (program, lowered) = (before.program()?, after.module(target)?);
    let by_name: HashMap<_, _> = lowered.functions.iter().map(|function| (&*function.name, function)).collect();
    let names = Vec::from_iter(program.definitions());
    let (mut source, mut refusals) = (Module { ir: Some(before.text.clone()), functions: Vec::new() }, HashMap::new());
    for name in &names {
        let stand_in = Function::new(name, target.clone());
        // A bare body is the namesake of a lone function.
        let bare = by_name.get(BARE_NAME).filter(|_| names.len() == 1);
        let bare = bare.map(|&body| Function { name: name.clone(), ..body.clone() });
        let namesake = by_name.get(&**name).copied().or(bare.as_ref());
        let lowered_ir = lowered.ir.as_deref().unwrap_or_default();
        source.functions.push(match source_of(&program, namesake.unwrap_or(&stand_in), lowered_ir, None) {
            // Only its faults mattered.
            Ok(_) if namesake.is_none() => stand_in,
            Ok(function) => function,
            Err(Refusal::Invalid(error)) => return Err(before.error(error.line, error.column, &error.message)),
            Err(why) => {
                if namesake.is_some() {
                    refusals.insert(name.clone(), why.to_string());
                }
                stand_in
            }
        });
    }
    Ok(([source, lowered], refusals))
}

fn pair<'a>(files: &[Source; 2], [before, after]: &'a [Module; 2]) -> Result<Vec<Pair<'a>>> {
    // A bare body has no name to pair by, and no marks to compare.
    if let ([source], [target]) = (&before.functions[..], &after.functions[..])
        && [source, target].iter().any(|function| function.name == BARE_NAME)
    {
        return Ok(vec![(source, Some(target))]);
    }
    let [first, second] = files.each_ref().map(|file| plain(&file.name));
    let by_name: HashMap<_, _> = after.functions.iter().map(|function| (&function.name, function)).collect();
    let pairs: Vec<_> = before.functions.iter().map(|source| (source, by_name.get(&source.name).copied())).collect();
    ensure!(pairs.iter().any(|(_, target)| target.is_some()), "{first} and {second} have no function name in common");
    for (source, target) in &pairs {
        let Some(target) = target.filter(|target| !target.properties.failed_isel) else { continue };
        if let Some(stage) = stage(source).filter(|ours| Some(*ours) > stage(target)) {
            let (name, mark) = (plain(&target.name), STAGES[stage]);
            bail!("function {name} is marked `{mark}` in {first} but not in {second}; are BEFORE and AFTER swapped?");
        }
    }
    Ok(pairs)
}

/// The marks that GlobalISel's steps leave, in order.
const STAGES: [&str; 3] = ["legalized", "regBankSelected", "selected"];

/// The last of [`STAGES`] that a function has.
fn stage(function: &Function) -> Option<usize> {
    let marks = function.properties;
    [marks.legalized, marks.reg_bank_selected, marks.selected].iter().rposition(|is_set| *is_set)
}
