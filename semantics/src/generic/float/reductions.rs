//! Reductions of a vector of floats.

use mirtv_ir::Op;

use super::extreme;
use crate::float::{Float, Fpu, Question};
use crate::generic::single;
use crate::machine::Step;
use crate::{Result, Side};

pub(super) fn execute(step: &mut Step, op: Op) -> Option<Result<()>> {
    use Op::*;
    let (of_two, order) = match op {
        ReduceSeqFAdd => (FAdd, LaneOrder::Sequential),
        ReduceSeqFMul => (FMul, LaneOrder::Sequential),
        ReduceFAdd => (FAdd, LaneOrder::Any),
        ReduceFMul => (FMul, LaneOrder::Any),
        ReduceFMin => (FMinNum, LaneOrder::Immaterial),
        ReduceFMax => (FMaxNum, LaneOrder::Immaterial),
        ReduceFMinimum => (FMinimum, LaneOrder::Immaterial),
        ReduceFMaximum => (FMaximum, LaneOrder::Immaterial),
        _ => return None,
    };
    Some(reduce(step, of_two, order))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LaneOrder {
    /// From a scalar operand, through the lanes.
    Sequential,
    /// Whatever the compiler likes, which changes the result.
    Any,
    Immaterial,
}

fn reduce(step: &mut Step, op: Op, order: LaneOrder) -> Result<()> {
    let operands = 1 + usize::from(order == LaneOrder::Sequential);
    let format = step.common_format(operands)?;
    single(step, |step| {
        let mut lanes = Vec::new();
        for index in 0..operands {
            lanes.extend(step.arg_lanes(index)?.into_iter().map(|lane| step.float_operand(lane, format)));
        }
        let mut total = lanes[1..].iter().fold(lanes[0], |total, &lane| combine(step, op, total, lane));
        if order == LaneOrder::Any && lanes.len() > 2 {
            total = in_any_order(step, total);
        } else if matches!(op, Op::FMinNum | Op::FMaxNum) && step.side() == Side::Source {
            let signals = lanes.iter().fold(step.number(1, 0), |any, lane| any | lane.is_signalling());
            step.doubt_if("the order of a reduction that meets a signalling NaN", signals);
        }
        step.check_format(0, total)?;
        Ok(if order == LaneOrder::Immaterial { step.exact_float_result(total) } else { step.float_result(total) }
            .into())
    })
}

fn combine<'a>(step: &mut Step<'_, 'a>, op: Op, a: Float<'a>, b: Float<'a>) -> Float<'a> {
    match op {
        Op::FAdd => Fpu::GENERIC.add(step, a, b),
        Op::FMul => Fpu::GENERIC.mul(step, a, b),
        _ => extreme(step, op, [a, b]),
    }
}

/// The source is held to the order of its lanes, which leaves a difference in doubt. So is a target, if its source may
/// reorder too. Otherwise nothing is known of its result.
fn in_any_order<'a>(step: &mut Step<'_, 'a>, in_order: Float<'a>) -> Float<'a> {
    step.doubt("a difference that the order of a reduction may excuse");
    if step.side() == Side::Source || step.float_modes().grants.may_reorder {
        return in_order;
    }
    Float::new(in_order.format, step.machines_answer(Question::Result, in_order.format.bits(), &[in_order]))
}
