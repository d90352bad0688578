//! Makes a failing function in LLVM IR small.
//!
//! A step lists every function that one edit makes simpler, and takes the simplest that still fails. They go to `llc` in
//! one module, as starting it costs more than compiling dozens of them.

use mirtv_frontend::syntax::{Function, Inst, Operand, Operation, Type, Value};
use mirtv_ir::Op;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::edits::{edits, is_narrow};
use super::judge::IrJudge;
use crate::Error;
use crate::programs::ir::edit;
use crate::programs::ir::types::{bits, is_plain};
use crate::triage::symptom::Symptom;

/// The smallest function found that shows `symptom`.
pub(crate) fn reduce(judge: IrJudge, symptom: &Symptom, function: &Function) -> Result<Function, Error> {
    // Each function that stops llc costs further runs to single it out, and each that hangs it costs seconds.
    let (batch_size, most_steps) = match symptom {
        Symptom::Hang => (1, 2),
        Symptom::Crash(_) | Symptom::Refusal(_) => (4, 16),
        _ => (32, 200),
    };
    let mut best = edit::renamed(Function { name: "f".into(), ..function.clone() });
    let mut tried = FxHashSet::default();
    'steps: for _ in 0..most_steps {
        let mut simpler: Vec<Function> = edits(&best).into_iter().map(edit::tidied).map(edit::renamed).collect();
        let limit = cost(&best);
        simpler.retain(|it| cost(it) < limit && it.insts().count() > 1);
        simpler.sort_by_cached_key(cost);
        let mut untried = simpler.into_iter();
        loop {
            let fresh = untried.by_ref().filter(|it| tried.insert(it.to_string()));
            let mut batch: Vec<Function> = fresh.take(batch_size).collect();
            if batch.is_empty() {
                break 'steps;
            }
            if let Some(at) = judge.compile(&batch)?.par_iter().position_first(|it| judge.shows(symptom, it)) {
                for unjudged in &batch[at..] {
                    tried.remove(&unjudged.to_string());
                }
                best = batch.swap_remove(at);
                break;
            }
        }
    }
    Ok(best)
}

/// What makes a function hard to read, the worst first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    instructions: usize,
    /// Flags, attributes and the like.
    annotations: usize,
    types: u64,
    constants: u64,
    arguments: usize,
}

fn cost(function: &Function) -> Cost {
    let is_volatile = |it: &Operation| matches!(it, Operation::Load(it) | Operation::Store(it) if it.is_volatile);
    let on_insts = function.insts().map(|it| it.flags.words().count() + usize::from(is_volatile(&it.operation)));
    let lists = function.parameters.iter().map(|it| &it.attributes).chain([&function.prefix, &function.attributes]);
    let values = function.parameters.iter().map(|it| &it.ty).chain(function.insts().map(|it| &it.ty));
    let operands = function.insts().flat_map(|inst| {
        let is_shuffle = inst.operation == Operation::Listed(Op::ShuffleVector);
        // A shuffle with one input has poison for the other.
        inst.operands.iter().filter(move |it| !is_shuffle || it.value != Value::Poison)
    });
    Cost {
        instructions: function.insts().map(instruction_cost).sum(),
        annotations: on_insts.chain(lists.map(|list| list.0.len())).sum(),
        types: values.map(type_cost).sum(),
        constants: operands.map(constant_cost).sum(),
        arguments: function.parameters.len(),
    }
}

/// A result is better extended and returned than stored, or returned in part of a byte.
fn instruction_cost(inst: &Inst) -> usize {
    match inst.operation {
        Operation::Store(_) => 3,
        Operation::Return if inst.operands.iter().any(|it| is_narrow(&it.ty)) => 5,
        _ => 2,
    }
}

fn type_cost(ty: &Type) -> u64 {
    match ty {
        Type::Vector(lanes, element) => 1000 + u64::from(*lanes) * 100 + type_cost(element),
        Type::Int(_) | Type::Float(_) if is_plain(ty) => bits(ty).abs_diff(32).into(),
        _ if *ty == Type::BOOL => 0,
        _ => 40 + u64::from(bits(ty)),
    }
}

fn constant_cost(operand: &Operand) -> u64 {
    match &operand.value {
        Value::Int(number) => number.bits(),
        Value::Float(number) => number.count_ones().into(),
        Value::Undef => 400,
        Value::Poison => 200,
        Value::Members(members) => {
            members.iter().map(|it| constant_cost(it) + if *it == members[0] { 0 } else { 200 }).sum()
        }
        Value::Splat(lane) => constant_cost(lane),
        _ => 0,
    }
}
