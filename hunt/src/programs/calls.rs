//! Finds calls in a function, with the instructions that pass their arguments and take their results.

use std::ops::Range;

use mirtv_ir::{Function, Inst, Op};

/// Some targets spell these two otherwise, with a suffix.
pub(crate) fn opens_frame(inst: &Inst) -> bool {
    inst.opcode.name().starts_with("ADJCALLSTACKDOWN")
}

pub(crate) fn closes_frame(inst: &Inst) -> bool {
    inst.opcode.name().starts_with("ADJCALLSTACKUP")
}

/// Whether each call frame is closed in its block, before the next is opened.
pub(crate) fn are_frames_balanced(function: &Function) -> bool {
    function.blocks.iter().all(|block| {
        let marks: Vec<&Inst> = block.insts.iter().filter(|inst| opens_frame(inst) || closes_frame(inst)).collect();
        marks.chunks(2).all(|pair| matches!(pair, [first, last] if opens_frame(first) && closes_frame(last)))
    })
}

/// Each call, from the start of its frame to the last copy of a result, by positions in [`Function::insts`].
pub(crate) fn sequences(function: &Function) -> Vec<Range<usize>> {
    let is_result = |inst: &&Inst| inst.op() == Some(Op::Copy) && inst.reads().all(|read| read.vreg().is_none());
    let (mut found, mut offset) = (Vec::new(), 0);
    for block in &function.blocks {
        let mut start = None;
        for (index, inst) in block.insts.iter().enumerate() {
            if opens_frame(inst) {
                start = Some(offset + index);
            } else if let Some(start) = start.take_if(|_| closes_frame(inst)) {
                let results = block.insts[index + 1..].iter().take_while(is_result).count();
                found.push(start..offset + index + 1 + results);
            }
        }
        offset += block.insts.len();
    }
    found
}
