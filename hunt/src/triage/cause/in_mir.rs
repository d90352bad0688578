//! The cause of a failure on MIR.
//!
//! The function is reduced, its pass is found, and that pass's own input is reduced in turn. The cause is then named by the
//! pass, the kind of failure and the opcodes that are left.

use std::collections::BTreeSet;

use mirtv_ir::Function;
use mirtv_proofs::{Kind, Verdict};

use super::Cause;
use crate::Error;
use crate::pipeline::flags::{has_flags, without_flags};
use crate::pipeline::{Blame, Pipeline};
use crate::programs::float::modes;
use crate::triage::finding::{Evidence, Finding};
use crate::triage::judge::Judge;
use crate::triage::marks::{FLAGGED, IN_MODE, telling_classes};
use crate::triage::reduce::reduce;
use crate::triage::symptom::Symptom;
use crate::triage::undef::{has_undef, without_undef};

/// As [`investigate`], for the [`root`] of the symptom.
pub(crate) fn investigate_root(judge: Judge, symptom: &Symptom, source: &Function) -> Result<Cause, Error> {
    let (root, source) = root(judge, symptom, source)?;
    investigate(judge, &root, &source)
}

/// A wrong value that serves as an amount or an address shows as poison or undefined behaviour. If fewer opcodes of
/// such a function give a wrong value, that is the cause.
fn root(judge: Judge, symptom: &Symptom, source: &Function) -> Result<(Symptom, Function), Error> {
    if !matches!(symptom, Symptom::Wrong(Kind::Poison | Kind::Ub)) {
        return Ok((symptom.clone(), source.clone()));
    }
    let small = reduce(judge, symptom, source)?;
    let value = Symptom::Wrong(Kind::Value);
    let part = reduce(judge, &value, &small)?;
    let is_root = telling_classes(&part).len() < telling_classes(&small).len();
    Ok(if is_root { (value, part) } else { (symptom.clone(), small) })
}

/// Reduces `source`, which shows `symptom`, and writes its finding.
pub(crate) fn investigate(judge: Judge, symptom: &Symptom, source: &Function) -> Result<Cause, Error> {
    let source = reduce(judge, symptom, source)?;
    let blame = blame(judge, symptom, &source)?;
    let index = blame.as_ref().map_or(0, |blame| blame.index);
    let pass = blame.as_ref().map_or("llc", |blame| &blame.pass);
    let is_miscompile = symptom.is_miscompile();

    let pass_input = if index > 0 && is_miscompile { reduced_input_of(judge, &source, index)? } else { None };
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
    let finding = Finding::of_mir(&Evidence { judge, symptom, source, blame, pass_input, cause })?;
    Ok(Cause { finding, marks })
}

/// What the pass at `index` is given of `source`, reduced for that pass alone. `None` unless it miscompiles that.
fn reduced_input_of(judge: Judge, source: &Function, index: usize) -> Result<Option<Function>, Error> {
    let Ok(input) = judge.lower_by_first(index, source)? else { return Ok(None) };
    let alone = Judge { pipeline: &judge.pipeline.select([index]), ..judge };
    match alone.symptom(&input, &alone.lower(&input)?) {
        Some(symptom) if symptom.is_miscompile() => reduce(alone, &symptom, &input).map(Some),
        _ => Ok(None),
    }
}

/// Whether the output of the pass at `index` is right if its undef is always zero. It then only takes one undef to be
/// two different values, as any lowering may that reads an operand twice and does not freeze it.
fn splits_undef(judge: Judge, source: &Function, index: usize) -> Result<bool, Error> {
    if !has_undef(source) {
        return Ok(false);
    }
    let Ok(target) = judge.lower_by_first(index + 1, source)? else { return Ok(false) };
    Ok(judge.check(source, &without_undef(&without_flags(&target))) == Ok(Verdict::Proved))
}

/// As [`Pipeline::blame`], for crashes too. A finding is named for its root, so any fault of `llc` but a stray flag counts.
fn blame(judge: Judge, symptom: &Symptom, source: &Function) -> Result<Option<Blame>, Error> {
    let passes = judge.pipeline.passes();
    if judge.pipeline.llc().is_none() && symptom.is_miscompile() {
        return Ok(judge.pipeline.blame(judge.checker, judge.ir, source)?);
    }
    for (index, pass) in passes.iter().enumerate() {
        let is_at_fault = index + 1 == passes.len()
            || match (symptom, judge.lower_by_first(index + 1, source)?) {
                (Symptom::Wrong(_) | Symptom::OtherNan, Ok(target)) => {
                    judge.refute_patiently(source, &without_flags(&target)).is_some()
                }
                (_, lowered) => judge.shows(symptom, source, &lowered),
            };
        if is_at_fault {
            return Ok(Some(Blame::on_pass(pass, index)));
        }
    }
    Ok(None)
}

/// Drops the passes after the one at `blamed`, then each before it, as long as the symptom stays.
fn fewest_passes(judge: Judge, symptom: &Symptom, source: &Function, blamed: usize) -> Result<Pipeline, Error> {
    if !symptom.is_miscompile() {
        return Ok(judge.pipeline.prefix(blamed + 1));
    }
    let passes = judge.pipeline.passes();
    let mut kept: Vec<usize> = (0..passes.len()).collect();
    for at in (0..passes.len()).rev() {
        // The passes of GlobalISel proper rely on those before them, and a release build does not check that they ran.
        let is_optional =
            if at < blamed { passes[at].contains("combiner") } else { at > blamed && kept.last() == Some(&at) };
        if !is_optional {
            continue;
        }
        let fewer: Vec<usize> = kept.iter().copied().filter(|&other| other != at).collect();
        let judge = Judge { pipeline: &judge.pipeline.select(fewer.iter().copied()), ..judge };
        if judge.shows(symptom, source, &judge.lower(source)?) {
            kept = fewer;
        }
    }
    Ok(judge.pipeline.select(kept))
}
