//! Triage of functions in LLVM IR that `llc`'s whole pipeline gets wrong.
//!
//! A cause is named by the selector, the pass to blame, the kind of failure and the instructions that are left. All of
//! SelectionDAG is one pass, so there the instructions must tell the causes apart.

mod edits;
pub(crate) mod judge;
mod reduce;

use std::collections::BTreeSet;
use std::slice;

use mirtv_frontend::syntax::{Function, Inst, Operand, Operation, Type, Value};
use mirtv_ir::Op;

use self::judge::IrJudge;
use super::finding::Finding;
use super::symptom::Symptom;
use crate::Error;
use crate::pipeline::{Selector, Verify};
use crate::programs::ir::types::bits;
use crate::programs::ir::words;
use crate::programs::ops;

/// The finding, and the marks by which to know its like. `plainest` has only the options that the user stated.
pub(crate) fn investigate(
    judge: IrJudge,
    symptom: &Symptom,
    function: &Function,
    plainest: &Verify,
) -> Result<(Finding, BTreeSet<String>), Error> {
    let function = reduce::reduce(judge, symptom, function)?;
    let verify = plainest_options(judge, symptom, &function, plainest)?;
    let classes = || Vec::from_iter(telling_classes(&function).into_iter().map(class_name));
    let (cause, marks) = match symptom {
        // Of most crashes a release build names only the pass, which for SelectionDAG says little.
        Symptom::Crash(gist) if gist.starts_with("in ") && judge.verify.isel == Selector::Dag => {
            ([vec![gist.clone()], classes()].concat(), marks(&function))
        }
        Symptom::Crash(gist) | Symptom::Refusal(gist) => (vec![gist.clone()], BTreeSet::new()),
        Symptom::Hang => Default::default(),
        _ => (classes(), marks(&function)),
    };
    Ok((Finding::of_ir(IrJudge { verify: &verify, ..judge }, symptom, &function, &cause)?, marks))
}

/// Without the level, the CPU and each feature that the failure does not need.
fn plainest_options(
    judge: IrJudge,
    symptom: &Symptom,
    function: &Function,
    plainest: &Verify,
) -> Result<Verify, Error> {
    let still_fails = |verify: &Verify| -> Result<bool, Error> {
        let judge = IrJudge { verify, ..judge };
        Ok(*symptom != Symptom::Hang && judge.shows(symptom, &judge.compile(slice::from_ref(function))?[0]))
    };
    let mut best = judge.verify.clone();
    let mut offer = |change: &dyn Fn(&mut Verify)| -> Result<(), Error> {
        let mut verify = best.clone();
        change(&mut verify);
        if (verify.opt, &verify.target) != (best.opt, &best.target) && still_fails(&verify)? {
            best = verify;
        }
        Ok(())
    };
    offer(&|verify| verify.opt = plainest.opt)?;
    offer(&|verify| verify.target = plainest.target.clone())?;
    let features = judge.verify.target.features.as_deref().filter(|_| plainest.target.features.is_none());
    for dropped in features.into_iter().flat_map(|list| list.rsplit(',')) {
        offer(&|Verify { target, .. }| {
            let kept = Vec::from_iter(target.features.iter().flat_map(|it| it.split(',')).filter(|it| *it != dropped));
            target.features = (!kept.is_empty()).then(|| kept.join(",").into());
        })?;
    }
    Ok(best)
}

/// The instructions that compute or access something.
pub(crate) fn core(function: &Function) -> impl Iterator<Item = &Inst> {
    let only_carries = |inst: &Inst| matches!(inst.operation, Operation::ExtractValue(_) | Operation::InsertValue(_));
    function.insts().filter(move |inst| !inst.is_terminator() && !only_carries(inst))
}

/// The type of an instruction's first data operand, else of its result.
pub(crate) fn main_type(inst: &Inst) -> &Type {
    let by_result = matches!(inst.operation, Operation::Listed(Op::Select) | Operation::Load(_));
    inst.operands.iter().map(|it| &it.ty).find(|ty| !by_result && bits(ty) > 0).unwrap_or(&inst.ty)
}

/// The word of each instruction of the core, and its main type as generic MIR spells it.
pub(crate) fn instructions(function: &Function) -> Vec<(String, String)> {
    let spelled = |ty: &Type| match ty.lanes() {
        Some(lanes) => format!("<{lanes} x s{}>", bits(ty.element())),
        None if bits(ty) > 0 => format!("s{}", bits(ty)),
        None => ty.to_string(),
    };
    core(function).map(|inst| (words::word_of(inst).to_owned(), spelled(main_type(inst)))).collect()
}

/// An instruction, or those that differ from it only in sign or direction.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Known(Op),
    Other(String),
}

fn class(inst: &Inst) -> Class {
    words::op_of(inst).map_or_else(|| Class::Other(words::word_of(inst).to_owned()), |op| Class::Known(ops::class(op)))
}

fn class_name(class: Class) -> String {
    match class {
        Class::Known(op) => words::word_for(op).unwrap_or(op.name().trim_start_matches("G_")).to_lowercase(),
        Class::Other(word) => word,
    }
    .replace('.', "_")
}

/// What a reduced function is about. Casts count only where there is nothing else.
pub(crate) fn telling_classes(function: &Function) -> BTreeSet<Class> {
    let is_glue =
        |inst: &&Inst| matches!(words::op_of(inst), Some(Op::Trunc | Op::ZExt | Op::SExt | Op::Bitcast | Op::PtrAdd));
    let telling: BTreeSet<Class> = core(function).filter(|inst| !is_glue(inst)).map(class).collect();
    if telling.is_empty() { core(function).map(class).collect() } else { telling }
}

/// What a function holds. One that holds all the marks of a finding most likely fails for the same cause.
///
/// They are finer than a finding's name, so that a frequent cause on one `and` does not stand for every function with one.
pub(crate) fn marks(function: &Function) -> BTreeSet<String> {
    let mut marks = BTreeSet::new();
    for inst in core(function) {
        let (name, ty) = (class_name(class(inst)), main_type(inst));
        let is_odd = !bits(ty.element()).is_power_of_two() || !ty.lanes().unwrap_or(1).is_power_of_two();
        let traits = [
            (!inst.flags.is_empty(), "flags"),
            (inst.operands.iter().any(has_undefined_part), "undefined"),
            (is_odd && bits(ty) > 0, "odd"),
            (bits(ty.element()) > 64, "wide"),
            (*ty.element() == Type::BOOL, "boolean"),
        ];
        marks.extend(traits.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| format!("{name} {word}")));
        marks.insert(name);
    }
    marks
}

fn has_undefined_part(operand: &Operand) -> bool {
    match &operand.value {
        Value::Members(members) => members.iter().any(has_undefined_part),
        value => matches!(value, Value::Undef | Value::Poison),
    }
}

#[cfg(test)]
mod tests;
