//! What a function in LLVM IR holds, in the words by which its failure is named and known again.

use std::collections::BTreeSet;

use mirtv_frontend::syntax::{Function, Inst, Operand, Operation, Type, Value};
use mirtv_ir::Op;

use crate::programs::ir::types::bits;
use crate::programs::ir::words;
use crate::programs::ops;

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

pub(crate) fn class_name(class: Class) -> String {
    let word = match class {
        Class::Known(op) => words::word_for(op).unwrap_or(op.name().trim_start_matches("G_")).to_lowercase(),
        Class::Other(word) => word,
    };
    word.replace('.', "_")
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
