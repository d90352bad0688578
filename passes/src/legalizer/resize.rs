//! Rules that keep the opcode and change its type: fewer or more lanes, or wider scalars.
//!
//! A flag speaks of each lane, so it survives a change of lanes. It does not survive undefined high bits.

use mirtv_ir::{Flags, Op, Pred, Type, VReg};

use super::conditions::is_boolean;
use crate::Builder;
use crate::cpu::{S1, S16, V2S16};

/// One instruction a lane. A scalar operand, such as a select's condition, serves them all.
pub(super) fn scalarize(b: &Builder) -> Option<Vec<VReg>> {
    let count = b.ty().lanes();
    if b.types().any(|ty| ty.is_vector() && ty.lanes() != count) || b.result_types().any(|ty| !ty.is_vector()) {
        return None;
    }
    let operands: Vec<_> = b.uses().map(|operand| b.lanes(operand)).collect();
    let mut results = vec![Vec::new(); b.inst().defs.len()];
    for lane in 0..count as usize {
        let defs: Vec<_> = b.result_types().map(|ty| b.new_reg(ty.element())).collect();
        let lane = if bug!(b, ScalarizeStopsAtEightLanes) { lane % 8 } else { lane };
        b.rebuild(b.inst().flags, &defs, operands.iter().map(|lanes| lanes[lane % lanes.len()]));
        results.iter_mut().zip(defs).for_each(|(lanes, def)| lanes.push(def));
    }
    Some(b.result_types().zip(results).map(|(ty, lanes)| b.join_lanes(ty, &lanes)).collect())
}

/// Adds a lane to an odd vector of s16. It holds zeros, for which no packed operation gives poison.
pub(super) fn more_elements(b: &Builder) -> VReg {
    let wide = Type::vector(b.ty().lanes() + 1, S16);
    let pad = |operand| b.join_lanes(wide, &[b.lanes(operand), vec![b.constant(S16, 0)]].concat());
    let mut lanes = b.lanes(b.rebuild_as(b.inst().flags, wide, b.args::<2>().map(pad)));
    lanes.remove(if bug!(b, MoreElementsDropsFirstLane) { 0 } else { lanes.len() - 1 });
    b.join_lanes(b.ty(), &lanes)
}

/// Splits an even vector of s16 into pairs.
pub(super) fn fewer_elements(b: &Builder) -> VReg {
    let [x, y] = b.args().map(|operand| b.lanes(operand));
    let pairs = x.chunks(2).zip(y.chunks(2));
    let results = pairs.map(|(x, y)| b.rebuild_as(b.inst().flags, V2S16, [x, y].map(|pair| b.join_lanes(V2S16, pair))));
    b.join_lanes(b.ty(), &results.flat_map(|pair| b.lanes(pair)).collect::<Vec<_>>())
}

/// The same instruction with a scalar in place of each pointer.
pub(super) fn as_integers(b: &Builder) -> VReg {
    let operands: Vec<_> = b.uses().map(|operand| b.as_scalar(operand)).collect();
    b.cast(b.rebuild_as(b.integer_flags(), Type::scalar(b.width()), operands), b.ty())
}

/// For operations whose low bits depend only on the operands' low bits.
pub(super) fn widen_anyext(b: &Builder) -> VReg {
    let bits = b.width().next_multiple_of(32);
    let widen = |(index, x)| if is_boolean(b.op(), index + 1) { x } else { b.anyext(x, bits) };
    let operands: Vec<_> = b.uses().enumerate().map(widen).collect();
    b.trunc(b.rebuild_as(Flags::empty(), Type::scalar(bits), operands), b.width())
}

/// With zeros above both operands, the bit above the result is the carry or the borrow.
pub(super) fn widen_carry(b: &Builder) -> [VReg; 2] {
    let (width, bits) = (b.width(), b.width().next_multiple_of(32));
    let operands = b.args::<2>().map(|operand| b.zext(operand, bits)).into_iter().chain(b.uses().skip(2));
    let [wide, _] = b.with_carry(b.op(), &operands.collect::<Vec<_>>());
    let place = if bug!(b, WidenedCarryReadsTopBit) { bits - 1 } else { width };
    [b.trunc(wide, width), b.trunc(b.lshr(wide, place), 1)]
}

/// A whole number of words in the same signed order as `x`: its sign moves to the top of the last word.
fn align_sign(b: &Builder, x: VReg) -> VReg {
    let mut words = b.words(x);
    let last = words.len() - 1;
    words[last] = b.shl(words[last], 32 - b.bits_of(x) % 32);
    b.merge(&words)
}

pub(super) fn widen_min_max(b: &Builder) -> VReg {
    if matches!(b.op(), Op::UMin | Op::UMax) || bug!(b, WidenSignedMinWithZext) {
        let [x, y] = b.args().map(|operand| b.zext(operand, 32));
        return b.trunc(b.binary(b.op(), x, y), b.width());
    }
    let [x, y] = b.args().map(|operand| align_sign(b, operand));
    b.trunc(b.lshr(b.binary(b.op(), x, y), 32 - b.width()), b.width())
}

pub(super) fn widen_compare(b: &Builder) -> VReg {
    let bits = b.source_type().bits().next_multiple_of(32);
    let [x, y] = b.args().map(|operand| match b.pred() {
        Pred::Eq | Pred::Ne if bug!(b, WidenEqualityWithAnyext) => b.anyext(operand, bits),
        pred if pred.is_signed() => align_sign(b, operand),
        _ => b.zext(operand, bits),
    });
    b.icmp(b.pred(), x, y)
}

/// Makes conditions and carries s1. A wider one is 0 or 1.
pub(super) fn narrow_boolean(b: &Builder) -> Vec<VReg> {
    let is_boolean = |place| is_boolean(b.op(), place);
    let narrow = |(x, place)| if is_boolean(place) { b.trunc(x, 1) } else { x };
    let operands: Vec<_> = b.uses().zip(b.inst().defs.len()..).map(narrow).collect();
    let results: Vec<_> =
        b.result_types().zip(0..).map(|(ty, place)| b.new_reg(if is_boolean(place) { S1 } else { ty })).collect();
    b.rebuild(b.inst().flags, &results, operands);
    let is_signed = bug!(b, WideTrueIsAllOnes);
    results.into_iter().zip(b.result_types()).map(|(x, ty)| b.extend(is_signed, x, ty.bits())).collect()
}
