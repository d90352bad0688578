//! Branches.

use mirtv_ir::Op;

use crate::Result;
use crate::machine::Step;

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    Some(match op {
        Op::Br => step.branch_if(step.number(1, 1), 0),
        Op::BrCond => step.arg(0).and_then(|condition| {
            let taken = step.truth_of(condition, false)?;
            step.branch_if(taken, 1)
        }),
        _ => return None,
    })
}
