//! Finds calls in a function, with the instructions that pass their arguments and take their results.

use std::ops::Range;

use mirtv_ir::target::Control;
use mirtv_ir::{Function, Inst, Op};

fn control(function: &Function, inst: &Inst) -> Option<&'static Control> {
    function.target.description().control(inst.opcode.name())
}

/// Whether `inst` is a call that comes back, or a tail call.
pub(crate) fn is_call(function: &Function, inst: &Inst) -> bool {
    matches!(control(function, inst), Some(Control::Call | Control::TailCall))
}

pub(crate) fn is_tail_call(function: &Function, inst: &Inst) -> bool {
    matches!(control(function, inst), Some(Control::TailCall))
}

pub(crate) fn opens_frame(function: &Function, inst: &Inst) -> bool {
    matches!(control(function, inst), Some(Control::OpenCallFrame))
}

pub(crate) fn closes_frame(function: &Function, inst: &Inst) -> bool {
    matches!(control(function, inst), Some(Control::CloseCallFrame))
}

/// Whether `inst` is an `ADJCALLSTACKDOWN`, an `ADJCALLSTACKUP` or the like.
pub(crate) fn is_bracket(function: &Function, inst: &Inst) -> bool {
    opens_frame(function, inst) || closes_frame(function, inst)
}

/// Whether each call frame is closed in its block, before the next is opened.
pub(crate) fn are_frames_balanced(function: &Function) -> bool {
    function.blocks.iter().all(|block| {
        let marks: Vec<&Inst> = block.insts.iter().filter(|inst| is_bracket(function, inst)).collect();
        marks.chunks(2).all(|pair| match pair {
            [first, last] => opens_frame(function, first) && closes_frame(function, last),
            _ => false,
        })
    })
}

/// Each call, from the start of its frame to the last copy of a result, by positions in [`Function::insts`].
pub(crate) fn sequences(function: &Function) -> Vec<Range<usize>> {
    let is_result = |inst: &&Inst| inst.op() == Some(Op::Copy) && inst.reads().all(|read| read.vreg().is_none());
    let mut found = Vec::new();
    let mut offset = 0;
    for block in &function.blocks {
        let mut start = None;
        for (index, inst) in block.insts.iter().enumerate() {
            if opens_frame(function, inst) {
                start = Some(offset + index);
            } else if let Some(start) = start.take_if(|_| closes_frame(function, inst)) {
                let results = block.insts[index + 1..].iter().take_while(is_result).count();
                found.push(start..offset + index + 1 + results);
            }
        }
        offset += block.insts.len();
    }
    found
}

/// Whether others may see or change memory at `inst`, or a slot's life starts or ends there.
pub(crate) fn is_barrier(function: &Function, inst: &Inst) -> bool {
    let name = inst.opcode.name();
    is_call(function, inst)
        || inst.memory.iter().any(|access| access.atomic.is_some())
        || name == "G_FENCE"
        || name.ends_with("TRAP")
        || name.starts_with("LIFETIME")
        || name == "G_STACKRESTORE"
}
