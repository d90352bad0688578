//! What a function in MIR holds, in the words by which its failure is named and known again.
//!
//! A *mark* is a class of opcodes, or a trait such as flags. A function that has all the marks of a finding most likely
//! fails for the same cause.

use std::collections::BTreeSet;

use mirtv_ir::{Function, Inst, Op};

use crate::pipeline::flags::has_flags;
use crate::programs::float::modes;
use crate::programs::{ops, shape};

/// The mark of a function that has flags.
pub(super) const FLAGGED: &str = "flags";
/// The mark of one whose float modes are not the default. It is part of a cause's name too.
pub(super) const IN_MODE: &str = "mode";

pub(crate) fn marks(source: &Function) -> BTreeSet<String> {
    let mut marks = classes(source.insts());
    marks.extend(has_flags(source).then(|| FLAGGED.to_owned()));
    marks.extend(modes::has_modes(source).then(|| IN_MODE.to_owned()));
    marks
}

fn classes<'a>(insts: impl Iterator<Item = &'a Inst>) -> BTreeSet<String> {
    insts.map(|inst| inst.op().map_or(inst.opcode.name(), |op| ops::class(op).name()).to_owned()).collect()
}

/// The opcodes that a reduced function is about. Casts and merges count only where there is nothing else.
pub(super) fn telling_classes(function: &Function) -> BTreeSet<String> {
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
