//! The combiner: folds of `G_EXTRACT_VECTOR_ELT` at a constant index, before anything is legal.

use mirtv_ir::{Op, Operand, VReg};

use crate::Builder;
use crate::cpu::S32;
use crate::table::Table;

/// Ends a walk over definitions, which can form a cycle in code that cannot be reached.
const MAX_CHAIN: u32 = 1024;

pub(crate) fn table() -> Table {
    let mut table = Table::new();
    table
        .ops(&[Op::ExtractVectorElt])
        .unsupported_if(|b| b.ty() != b.source_type().element())
        .rule("extract-out-of-range", out_of_range)
        .rule("extract-of-insert", of_insert)
        .rule("extract-of-build-vector", of_build_vector)
        .rule("extract-of-build-vector-trunc", of_build_vector_trunc)
        .rule("extract-of-shuffle", of_shuffle);
    table
}

fn vector_and_index(b: &Builder) -> Option<(VReg, u32)> {
    let [vector, index] = b.args();
    Some((vector, b.index_of(index)?))
}

fn out_of_range(b: &Builder) -> Option<VReg> {
    let (vector, index) = vector_and_index(b)?;
    let lanes = b.type_of(vector).lanes() - u32::from(bug!(b, LastLaneOutOfRange));
    (index >= lanes).then(|| b.undef(b.ty()))
}

/// Looks through every insert at another index in one step, so that a long chain is not taken for a loop of rules.
fn of_insert(b: &Builder) -> Option<VReg> {
    let (start, index) = vector_and_index(b)?;
    let mut vector = start;
    for _ in 0..MAX_CHAIN {
        let Some(&[inner, value, at]) = b.match_def(vector, Op::InsertVectorElt).as_deref() else { break };
        match b.index_of(at) {
            Some(at) if at == index => return (b.type_of(value) == b.ty()).then_some(value),
            None if !bug!(b, ExtractSkipsDynamicInsert) => break,
            _ => vector = inner,
        }
    }
    let [_, index_operand] = b.args();
    (vector != start).then(|| b.emit(Op::ExtractVectorElt, b.ty(), &[vector, index_operand]))
}

fn of_build_vector(b: &Builder) -> Option<VReg> {
    let (vector, index) = vector_and_index(b)?;
    b.match_def(vector, Op::BuildVector)?.get(index as usize).copied().filter(|&lane| b.type_of(lane) == b.ty())
}

fn of_build_vector_trunc(b: &Builder) -> Option<VReg> {
    let (vector, index) = vector_and_index(b)?;
    let lane = *b.match_def(vector, Op::BuildVectorTrunc)?.get(index as usize)?;
    b.ty().is_scalar().then(|| b.bitcast(b.trunc(lane, b.width()), b.ty()))
}

fn of_shuffle(b: &Builder) -> Option<VReg> {
    let (mut vector, mut index) = vector_and_index(b)?;
    // Many shuffles in one step, as with inserts.
    let mut steps = 0;
    while let Some(sources) = b.match_def(vector, Op::ShuffleVector) {
        let Operand::ShuffleMask(mask) = &b.def(vector)?.operands[2] else { return None };
        let Some(lane) = *mask.get(index as usize)? else { return Some(b.undef(b.ty())) };
        let lanes = b.type_of(sources[0]).lanes();
        let is_second = if bug!(b, ShuffleFoldUsesMaskLength) { lane as usize >= mask.len() } else { lane >= lanes };
        vector = sources[usize::from(is_second)];
        index = lane % lanes;
        steps += 1;
        if steps > MAX_CHAIN {
            return None;
        }
    }
    let extract = || b.emit(Op::ExtractVectorElt, b.ty(), &[vector, b.constant(S32, index)]);
    (steps > 0).then(|| if b.type_of(vector).is_vector() { extract() } else { b.bitcast(vector, b.ty()) })
}
