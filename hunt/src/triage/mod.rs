//! From many alarms to one finding for each cause: reducing, grouping, and writing up what is left.
//!
//! An alarm is reduced, its pass is found, and that pass's own input is reduced in turn. The cause is then named by the
//! pass, the kind of failure and the opcodes that are left. This is a guess: two bugs in one opcode's lowering get one
//! name, and a bug in a helper that several opcodes share gets several.

pub mod finding;
pub(crate) mod ir;
pub mod known;
mod reduce;
mod seen;
pub(crate) mod symptom;
mod undef;

use std::collections::BTreeSet;
use std::time::Duration;

use mirtv_ir::{Function, Inst, Op, Operand};
use mirtv_llvm::Lowered;
use mirtv_proofs::{Checker, Kind, Verdict};
use rayon::prelude::*;

use self::finding::{Evidence, Finding};
use self::reduce::{Case, cut_down, reduce};
pub(crate) use self::seen::Seen;
use self::symptom::{Judge, Symptom};
use self::undef::{has_undef, without_undef};
use crate::Error;
use crate::pipeline::flags::{has_flags, without_flags};
use crate::pipeline::{Blame, Pipeline, with_timeout};
use crate::programs::float::modes;
use crate::programs::{ops, shape};

/// Reduces failing functions, and tells a new cause from one that it has seen.
pub struct Triage<'a> {
    pipeline: &'a Pipeline,
    checker: &'a Checker,
    /// Enough for nearly all counterexamples. Triage also meets many right lowerings, whose proofs it does not need.
    quick: Checker,
    findings: Vec<Finding>,
    seen: Seen,
}

/// The mark of a function that has flags.
const FLAGGED: &str = "flags";
/// The mark of one whose float modes are not the default. It is part of a cause's name too.
const IN_MODE: &str = "mode";

impl<'a> Triage<'a> {
    pub fn new(pipeline: &'a Pipeline, checker: &'a Checker) -> Triage<'a> {
        let quick = with_timeout(checker, Duration::from_millis(100));
        Triage { pipeline, checker, quick, findings: Vec::new(), seen: Seen::default() }
    }

    /// The smallest form of `source` that the pipeline still miscompiles, crashes on or refuses in the same way.
    /// `None` if it does none of these. `ir` is the IR module of the function's file.
    pub fn reduce(&self, ir: Option<&str>, source: &Function) -> Result<Option<Finding>, Error> {
        let with_ir = Judge { ir, ..self.judge() };
        let Some(symptom) = with_ir.symptom(source, &with_ir.lower(source)?) else { return Ok(None) };
        let judge = self.judge();
        let mut case = Case { ir: ir.map(str::to_owned), function: source.clone() }.with_least_ir(judge, &symptom)?;
        case.function = cut_down(case.judge(judge), &symptom, &case.function)?;
        case = case.with_least_ir(judge, &symptom)?;
        // Single edits may yet remove what needs the IR.
        if case.ir.is_some() {
            case.function = reduce(case.judge(judge), &symptom, &case.function)?;
            case = case.with_least_ir(judge, &symptom)?;
        }
        Ok(Some(investigate(case.judge(judge), &symptom, &case.function)?.0))
    }

    /// Takes functions that failed, each with what the pipeline made of it, and gives the finding that each is put down to.
    pub fn add_all(&mut self, failures: &[(&Function, &Lowered)]) -> Result<Vec<Option<&Finding>>, Error> {
        let judges = [Judge { checker: &self.quick, ..self.judge() }, self.judge()];
        let judged: Vec<_> = failures
            .par_iter()
            .map(|&(source, lowered)| judges.iter().find_map(|&it| Some((it, it.symptom(source, lowered)?, source))))
            .collect();
        let mut ids = Vec::new();
        for found in judged {
            let added = found.map(|(judge, symptom, source)| {
                self.seen.add(&symptom, &marks(source), || root_finding(judge, &symptom, source), Ok)
            });
            let (id, new) = added.transpose()?.unzip();
            self.findings.extend(new.flatten());
            ids.push(id);
        }
        Ok(ids.into_iter().map(|id| self.findings.iter().find(|it| Some(&it.id) == id.as_ref())).collect())
    }

    /// Each finding, wrong values first, with the number of functions that were put down to it.
    pub fn findings(&self) -> Vec<(&Finding, u64)> {
        let mut findings: Vec<_> = self.findings.iter().map(|it| (it, self.seen.hits[&it.id])).collect();
        findings.sort_by_key(|(finding, _)| finding.rank());
        findings
    }

    fn judge(&self) -> Judge<'a> {
        Judge { pipeline: self.pipeline, checker: self.checker, ir: None }
    }
}

/// What a function holds, to compare with the marks of findings.
pub(crate) fn marks(source: &Function) -> BTreeSet<String> {
    let mut marks = classes(source.insts());
    marks.extend(has_flags(source).then(|| FLAGGED.to_owned()));
    marks.extend(modes::has_modes(source).then(|| IN_MODE.to_owned()));
    marks
}

/// The finding at the root of an alarm, and the marks by which to know its like.
pub(crate) fn root_finding(
    judge: Judge,
    symptom: &Symptom,
    source: &Function,
) -> Result<(Finding, BTreeSet<String>), Error> {
    let (root, source) = root(judge, symptom, source)?;
    investigate(judge, &root, &source)
}

/// A wrong value that serves as an amount or an address shows as poison or undefined behaviour. If fewer opcodes of
/// such a function give a wrong value, that is the cause.
fn root(judge: Judge, symptom: &Symptom, source: &Function) -> Result<(Symptom, Function), Error> {
    if !matches!(symptom, Symptom::Wrong(Kind::Poison | Kind::Ub)) {
        return Ok((symptom.clone(), source.clone()));
    }
    let (value, small) = (Symptom::Wrong(Kind::Value), reduce(judge, symptom, source)?);
    let part = reduce(judge, &value, &small)?;
    let is_root = telling_classes(&part).len() < telling_classes(&small).len();
    Ok(if is_root { (value, part) } else { (symptom.clone(), small) })
}

/// The finding, and the marks by which to know its like.
fn investigate(judge: Judge, symptom: &Symptom, source: &Function) -> Result<(Finding, BTreeSet<String>), Error> {
    let source = reduce(judge, symptom, source)?;
    let blame = blame(judge, symptom, &source)?;
    let index = blame.as_ref().map_or(0, |blame| blame.index);
    let pass = blame.as_ref().map_or("llc", |blame| &blame.pass);
    let is_miscompile = symptom.is_miscompile();

    let mut pass_input = None;
    if index > 0 && is_miscompile {
        let alone = judge.pipeline.select(index..=index);
        let alone = Judge { pipeline: &alone, ..judge };
        if let Ok(input) = (Judge { pipeline: &judge.pipeline.prefix(index), ..judge }).lower(&source)?
            && let Some(symptom) = alone.symptom(&input, &alone.lower(&input)?).filter(Symptom::is_miscompile)
        {
            pass_input = Some(reduce(alone, &symptom, &input)?);
        }
    }
    // A pass that widens or splits copies flags in one place for all opcodes. Each combine does it for itself.
    let keeps_flag = *symptom == Symptom::Flag && has_flags(&source) && !pass.contains("combiner");
    let mode = (is_miscompile && modes::has_modes(&source)).then(|| IN_MODE.to_owned());
    let cause: Vec<String> = match (symptom, blame.as_ref().and_then(|blame| blame.rule.as_ref())) {
        (Symptom::Crash(gist) | Symptom::Refusal(gist), _) => vec![gist.clone()],
        (Symptom::Hang, _) => Vec::new(),
        (_, Some(rule)) => vec![rule.clone()],
        _ if keeps_flag => vec!["kept".into()],
        (Symptom::Wrong(Kind::Poison), _) if splits_undef(judge, &source, index)? => vec!["undef".into()],
        _ => telling_classes(pass_input.as_ref().unwrap_or(&source)).into_iter().chain(mode.clone()).collect(),
    };
    let mut marks = if is_miscompile && !keeps_flag { telling_classes(&source) } else { BTreeSet::new() };
    marks.extend((is_miscompile && has_flags(&source)).then(|| FLAGGED.to_owned()));
    marks.extend(mode);

    let pipeline = fewest_passes(judge, symptom, &source, index)?;
    let judge = Judge { pipeline: &pipeline, ..judge };
    Ok((Finding::new(&Evidence { judge, symptom, source, blame, pass_input, cause })?, marks))
}

/// Whether the output of the pass at `index` is right if its undef is always zero. It then only takes one undef to be
/// two different values, as any lowering may that reads an operand twice and does not freeze it.
fn splits_undef(judge: Judge, source: &Function, index: usize) -> Result<bool, Error> {
    let lowered =
        has_undef(source).then(|| Judge { pipeline: &judge.pipeline.prefix(index + 1), ..judge }.lower(source));
    let Some(Ok(target)) = lowered.transpose()? else { return Ok(false) };
    Ok(judge.check(source, &without_undef(&without_flags(&target))) == Ok(Verdict::Proved))
}

/// As [`Pipeline::blame`], for crashes too. A finding is named for its root, so any fault of `llc` but a stray flag counts.
fn blame(judge: Judge, symptom: &Symptom, source: &Function) -> Result<Option<Blame>, Error> {
    let passes = judge.pipeline.passes();
    if judge.pipeline.llc().is_none() && symptom.is_miscompile() {
        return Ok(judge.pipeline.blame(judge.checker, judge.ir, source)?);
    }
    for (index, pass) in passes.iter().enumerate() {
        let lowered = || Judge { pipeline: &judge.pipeline.prefix(index + 1), ..judge }.lower(source);
        let is_at_fault = index + 1 == passes.len()
            || match (symptom, lowered()?) {
                (Symptom::Wrong(_) | Symptom::OtherNan, Ok(target)) => {
                    judge.refute_patiently(source, &without_flags(&target)).is_some()
                }
                (_, lowered) => judge.shows(symptom, source, &lowered),
            };
        if is_at_fault {
            return Ok(Some(Blame { pass: pass.clone(), index, rule: None, already_wrong_after: None }));
        }
    }
    Ok(None)
}

/// Drops the passes after the one at `blamed`, then each before it, as long as the symptom stays.
fn fewest_passes(judge: Judge, symptom: &Symptom, source: &Function, blamed: usize) -> Result<Pipeline, Error> {
    let mut kept: Vec<usize> = (0..judge.pipeline.passes().len()).collect();
    if !symptom.is_miscompile() {
        return Ok(judge.pipeline.prefix(blamed + 1));
    }
    // The passes of GlobalISel proper rely on those before them, and a release build does not check that they ran.
    let is_optional = |at: &usize| *at > blamed || *at < blamed && judge.pipeline.passes()[*at].contains("combiner");
    for dropped in kept.clone().into_iter().rev().filter(is_optional) {
        let fewer: Vec<usize> = kept.iter().copied().filter(|&at| at != dropped).collect();
        let judge = Judge { pipeline: &judge.pipeline.select(fewer.iter().copied()), ..judge };
        if (dropped < blamed || kept.last() == Some(&dropped)) && judge.shows(symptom, source, &judge.lower(source)?) {
            kept = fewer;
        }
    }
    Ok(judge.pipeline.select(kept))
}

fn classes<'a>(insts: impl Iterator<Item = &'a Inst>) -> BTreeSet<String> {
    insts.map(|inst| inst.op().map_or(inst.opcode.name(), |op| ops::class(op).name()).to_owned()).collect()
}

/// The opcodes that a reduced function is about. Casts and merges count only where there is nothing else.
pub(crate) fn telling_classes(function: &Function) -> BTreeSet<String> {
    let is_glue = |inst: &&Inst| {
        inst.op().is_some_and(|op| {
            op == Op::Copy || op != Op::SExtInReg && matches!(ops::family(op), Some("merge" | "extend"))
        })
    };
    let choices = [
        classes(shape::core(function).filter(|inst| !is_glue(inst))),
        classes(shape::core(function)),
        classes(function.insts().filter(|inst| inst.op().is_some_and(|op| op != Op::Copy))),
    ];
    choices.into_iter().find(|classes| !classes.is_empty()).unwrap_or_default()
}

pub(crate) fn needs_ir(inst: &Inst) -> bool {
    inst.operands
        .iter()
        .any(|operand| matches!(operand, Operand::Global { .. } | Operand::Other(_) | Operand::Annotation(_)))
}

/// Without what only describes the IR that the function came from.
pub(crate) fn detached(function: &Function) -> Function {
    let mut function = function.clone();
    function.other_keys.retain(|(_, text)| !text.contains(['!', '@']));
    modes::state_hardware_mode(&mut function);
    function
        .stack
        .iter_mut()
        .for_each(|object| object.other.retain(|(key, _)| key != "name" && !key.starts_with("debug")));
    for block in &mut function.blocks {
        block.label.clear();
        block.insts.retain(|inst| !inst.is_debug());
        for inst in &mut block.insts {
            inst.operands.retain(|operand| !matches!(operand, Operand::Annotation(text) if text.contains('!')));
            for access in &mut inst.memory {
                access.base.take_if(|base| base.starts_with(['`', '@']) || base.starts_with("%ir."));
                access.metadata.clear();
            }
        }
    }
    function
}
