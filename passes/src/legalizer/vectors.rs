//! Operations that move lanes. Each becomes a list of lanes, with selects where an index is not known.

use mirtv_ir::{Op, Operand, Pred, VReg};

use crate::Builder;
use crate::cpu::S32;

pub(super) fn build_trunc(b: &Builder) -> VReg {
    b.join_lanes(b.ty(), &b.uses().map(|lane| b.trunc(lane, b.width())).collect::<Vec<_>>())
}

pub(super) fn concat(b: &Builder) -> VReg {
    b.join_lanes(b.ty(), &b.uses().flat_map(|part| b.lanes(part)).collect::<Vec<_>>())
}

pub(super) fn splat(b: &Builder) -> VReg {
    let [x] = b.args();
    let lane = b.cast(b.trunc(b.as_scalar(x), b.width()), b.ty().element());
    b.join_lanes(b.ty(), &vec![lane; b.ty().lanes() as usize])
}

pub(super) fn step(b: &Builder) -> Option<VReg> {
    let Operand::Const { value, .. } = &b.inst().operands[0] else { return None };
    let lanes: Vec<_> = (0..b.ty().lanes()).map(|lane| b.constant(b.ty().element(), value * lane)).collect();
    Some(b.join_lanes(b.ty(), &lanes))
}

pub(super) fn shuffle(b: &Builder) -> Option<VReg> {
    let Operand::ShuffleMask(mask) = &b.inst().operands[2] else { return None };
    let [first, second] = b.args().map(|operand| b.lanes(operand));
    let pick = |lane: usize| match lane.checked_sub(first.len()) {
        Some(0) if bug!(b, ShuffleBoundary) => first[0],
        Some(lane) => second[lane],
        None => first[lane],
    };
    let lanes = mask.iter().map(|lane| lane.map_or_else(|| b.undef(b.ty().element()), |lane| pick(lane as usize)));
    Some(b.join_lanes(b.ty(), &lanes.collect::<Vec<_>>()))
}

pub(super) fn extract_subvector(b: &Builder) -> VReg {
    let [x] = b.args();
    b.join_lanes(b.ty(), &b.lanes(x)[b.imm() as usize..][..b.ty().lanes() as usize])
}

pub(super) fn insert_subvector(b: &Builder) -> VReg {
    let [mut lanes, part] = b.args().map(|operand| b.lanes(operand));
    lanes[b.imm() as usize..][..part.len()].copy_from_slice(&part);
    b.join_lanes(b.ty(), &lanes)
}

pub(super) fn extract_constant(b: &Builder) -> Option<VReg> {
    let [x, index] = b.args();
    let index = b.index_of(index)? as usize;
    Some(b.lanes(x).get(index).copied().unwrap_or_else(|| b.undef(b.ty())))
}

pub(super) fn insert_constant(b: &Builder) -> Option<VReg> {
    let [x, value, index] = b.args();
    let index = b.index_of(index)? as usize;
    let mut lanes = b.lanes(x);
    let Some(lane) = lanes.get_mut(index) else { return Some(b.undef(b.ty())) };
    *lane = value;
    Some(b.join_lanes(b.ty(), &lanes))
}

/// An index is unsigned. One that does not fit 32 bits is out of range, and may give anything.
fn dynamic_index(b: &Builder) -> VReg {
    let index = b.uses().last().expect("the index is the last operand");
    b.extend(bug!(b, IndexIsSignExtended), index, 32)
}

pub(super) fn extract_dynamic(b: &Builder) -> VReg {
    let lanes = b.lanes(b.source());
    let index = dynamic_index(b);
    let end = lanes.len() - usize::from(bug!(b, DynamicExtractMissesLastLane));
    (1..end).fold(lanes[0], |otherwise, lane| b.select(b.icmp(Pred::Eq, index, lane as u32), lanes[lane], otherwise))
}

pub(super) fn insert_dynamic(b: &Builder) -> VReg {
    let [x, value] = b.args();
    let index = dynamic_index(b);
    let lanes =
        b.lanes(x).into_iter().zip(0u32..).map(|(old, lane)| b.select(b.icmp(Pred::Eq, index, lane), value, old));
    b.join_lanes(b.ty(), &lanes.collect::<Vec<_>>())
}

/// Each chosen lane goes to the place that counts the chosen lanes before it.
pub(super) fn compress(b: &Builder) -> Option<VReg> {
    let [values, mask, mut result] = b.args().map(|operand| b.lanes(operand));
    if !b.type_of(mask[0]).is_scalar() {
        return None;
    }
    let mut count = b.constant(S32, 0);
    for (index, (value, is_chosen)) in values.into_iter().zip(mask).enumerate() {
        let is_chosen = b.trunc(is_chosen, 1);
        for (lane, place) in result[..=index].iter_mut().zip(0u32..) {
            *lane = b.select(b.and(is_chosen, b.icmp(Pred::Eq, count, place)), value, *lane);
        }
        count = b.add(count, b.zext(is_chosen, 32));
    }
    Some(b.join_lanes(b.ty(), &result))
}

pub(super) fn reduce(b: &Builder) -> Option<VReg> {
    let op = match b.op() {
        Op::ReduceAdd => Op::Add,
        Op::ReduceMul => Op::Mul,
        Op::ReduceAnd => Op::And,
        Op::ReduceOr => Op::Or,
        Op::ReduceXor => Op::Xor,
        Op::ReduceUMin => Op::UMin,
        Op::ReduceUMax => Op::UMax,
        Op::ReduceSMin => Op::SMin,
        _ => Op::SMax,
    };
    let mut lanes = b.lanes(b.source());
    if bug!(b, ReductionDropsOddLane) && lanes.len() % 2 == 1 {
        lanes.pop();
    }
    Some(b.anyext(lanes.into_iter().reduce(|total, lane| b.binary(op, total, lane))?, b.width()))
}
