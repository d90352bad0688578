//! Makes a failing function small.
//!
//! Each round lists every edit that makes the function cheaper, lowers the results in batches, cheapest first, and
//! keeps the first that fails in the same way. An edit need not keep the meaning; it must only be valid MIR.
//! A large function goes through [`cut_down`] first.

mod blocks;
mod coarse;
mod edits;
mod floats;
mod module;
mod retype;

pub(crate) use coarse::cut_down;
use mirtv_ir::{Function, Inst, Op, Operand, Type, verify};
pub(crate) use module::Case;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::Error;
use crate::programs::float::{self, modes};
use crate::programs::{calls, shape};
use crate::triage::symptom::{Judge, Symptom};

/// The smallest function found that shows `symptom`, or else `source` itself.
pub(crate) fn reduce(judge: Judge, symptom: &Symptom, source: &Function) -> Result<Function, Error> {
    // Each candidate that crashes llc costs processes of its own, and each that hangs costs the whole time limit.
    let (batch, mut budget) = match symptom {
        Symptom::Hang => (1, 6),
        Symptom::Crash(_) => (3, 60),
        // So does each that keeps its name.
        _ => (if judge.ir.is_some() { 2 } else { 64 }, 2000 + 50 * source.insts().count()),
    };
    let mut best = source.clone();
    let mut passed = FxHashSet::default();
    'smaller: loop {
        let limit = cost(&best);
        let mut candidates = edits::candidates(&best);
        candidates.retain(is_valid);
        let mut candidates: Vec<_> =
            candidates.into_iter().map(|it| (cost(&it), it)).filter(|it| it.0 < limit).collect();
        candidates.sort_by_key(|candidate| candidate.0);
        let mut listed = FxHashSet::default();
        let candidates = candidates.into_iter().map(|(_, it)| (it.to_string(), it));
        let candidates: Vec<_> =
            candidates.filter(|(text, _)| !passed.contains(text) && listed.insert(text.clone())).collect();
        for batch in candidates.chunks(batch) {
            let Some(left) = budget.checked_sub(batch.len()) else { return Ok(best) };
            budget = left;
            // Functions of one name need a process each. But one that has IR must keep its name.
            let renamed = |(index, (_, function)): (usize, &(String, Function))| match judge.ir {
                None => Function { name: format!("candidate{index}"), ..function.clone() },
                Some(_) => function.clone(),
            };
            let sources: Vec<Function> = batch.iter().enumerate().map(renamed).collect();
            let lowered = judge.pipeline.lower(judge.ir, &sources)?;
            let width = rayon::current_num_threads();
            let first = (0..batch.len()).step_by(width).find_map(|start| {
                let group = (start..batch.len().min(start + width)).into_par_iter();
                group.find_first(|&at| judge.shows(symptom, &sources[at], &lowered[at]))
            });
            passed.extend(batch[..first.unwrap_or(batch.len())].iter().map(|(text, _)| text.clone()));
            if let Some(at) = first {
                best = batch[at].1.clone();
                continue 'smaller;
            }
        }
        return Ok(best);
    }
}

/// What a reader has to take in, the weightiest first.
fn cost(function: &Function) -> [u64; 5] {
    let types = function.insts().flat_map(shape::defs).filter_map(|def| function.reg(def).ty);
    let bits = |ty: Type| u64::from(ty.bits()) * if ty.element_bits().is_power_of_two() { 1 } else { 2 };
    let detail = |operand: &Operand| match operand {
        Operand::Const { value, .. } => value.bits() + value.magnitude().count_ones() + u64::from(*value < 0.into()),
        Operand::ShuffleMask(mask) => mask.iter().map(|lane| lane.map_or(64, u64::from)).sum(),
        Operand::Reg(reg) => match &reg.reg {
            // Digits sort before letters, so this prefers the first registers, and vgprs to sgprs.
            mirtv_ir::Reg::Physical(name) => {
                name.bytes().map(|byte| u64::from(if byte == b's' { b'z' } else { byte })).sum()
            }
            mirtv_ir::Reg::Virtual(_) => 0,
        },
        _ => 0,
    };
    let marks = |inst: &Inst| {
        // A failure on inputs says more than one on constants, and is not folded away when written as IR.
        let leaf = match inst.op() {
            Some(Op::ImplicitDef) => 2,
            Some(Op::Constant | Op::FConstant) => 1,
            _ => 0,
        };
        u64::from(inst.flags.bits().count_ones()) + leaf + inst.memory.iter().filter(|it| it.volatile).count() as u64
    };
    [
        shape::core(function).count() as u64,
        function.insts().map(marks).sum::<u64>() + u64::from(modes::has_modes(function)),
        (function.insts().count() + function.blocks.len()) as u64,
        types.map(bits).sum(),
        function.insts().flat_map(|inst| &inst.operands).map(detail).sum::<u64>()
            + function.insts().map(floats::detail).sum::<u64>()
            + (function.other_keys.len() + function.stack.len()) as u64,
    ]
}

/// Our verifier takes what any release of LLVM takes. An edit must also keep to the rules of the strictest.
fn is_valid(function: &Function) -> bool {
    let is_strictly_typed = |inst: &Inst| {
        let types: Vec<Type> =
            shape::defs(inst).chain(shape::uses(inst)).filter_map(|it| function.reg(it).ty).collect();
        let stored = inst.memory.first().and_then(|access| access.ty).map_or(0, Type::bits);
        match (inst.op(), &types[..]) {
            (Some(Op::Bswap), [ty, ..]) => ty.element_bits().is_multiple_of(16),
            (Some(Op::Bitcast), [to, from]) => to != from,
            (Some(Op::Extract | Op::ExtractSubvector), [part, whole])
            | (Some(Op::Insert | Op::InsertSubvector), [whole, _, part]) => {
                let is_scalar_part = matches!(inst.op(), Some(Op::Extract | Op::Insert));
                part.bits() < whole.bits() && (is_scalar_part || part.is_vector())
            }
            (Some(Op::MergeValues), [whole, part, _, ..]) => !whole.is_vector() && !part.is_vector(),
            (Some(Op::UnmergeValues), [part, _, .., whole]) => part.element() == whole.element() || !whole.is_vector(),
            (Some(Op::BuildVector | Op::BuildVectorTrunc), [whole, _, _, ..]) => whole.is_vector(),
            (Some(Op::ConcatVectors | Op::ShuffleVector), [whole, part, _, ..]) => {
                whole.is_vector() && part.is_vector()
            }
            (Some(Op::MergeValues | Op::UnmergeValues | Op::BuildVectorTrunc | Op::ConcatVectors), _) => false,
            (Some(Op::UCmp | Op::SCmp), [result, ..]) => result.element_bits() > 1,
            (Some(Op::PtrAdd | Op::PtrMask), [pointer, _, offset]) => {
                pointer.bits() == offset.bits() || pointer.bits() > 64
            }
            (Some(Op::Load | Op::Store), [value, _]) => stored <= value.bits(),
            (Some(Op::ZExtLoad | Op::SExtLoad), [value, _]) => stored < value.bits(),
            (Some(op), [_, vector]) if op.name().starts_with("G_VECREDUCE") => vector.is_vector(),
            (Some(Op::VectorCompress), [vector, ..]) => vector.is_vector(),
            _ => true,
        }
    };
    verify(function).is_ok()
        && calls::are_frames_balanced(function)
        && function.insts().all(|inst| is_strictly_typed(inst) && float::is_well_typed(function, inst))
}
