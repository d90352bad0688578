//! Keeps `bf16` from the rules for moves and integers, to which it is just an s16.
//!
//! Every `bf16` ends up as a `G_BITCAST` of an s16. That tells a float instruction how to read the value, cancels
//! against the cast that each user makes, and dies.

use mirtv_ir::{Inst, Op, Type, VReg};

use super::phis;
use crate::Builder;
use crate::cpu::without_bfloat;
use crate::inst::for_each_vreg;

pub(super) fn is_present(b: &Builder) -> bool {
    let accessed = b.inst().memory.iter().filter_map(|access| access.ty);
    b.types().chain(accessed).any(|ty| ty.element() == Type::BFLOAT)
}

/// Whether a cast only changes lanes of s16 into `bf16`, or back.
pub(super) fn is_relabelling(b: &Builder) -> bool {
    b.ty() != b.source_type() && without_bfloat(b.ty()) == without_bfloat(b.source_type())
}

/// The instruction at hand again, with s16 for each `bf16`.
pub(super) fn as_bits(b: &Builder) -> Vec<VReg> {
    if b.inst().op() == Some(Op::Phi) {
        return vec![phis::bfloat_as_bits(b)];
    }
    let results: Vec<_> = b.result_types().map(|ty| b.new_reg(without_bfloat(ty))).collect();
    let operands = b.uses().map(|x| b.bitcast(x, without_bfloat(b.type_of(x))));
    let mut registers = results.iter().copied().chain(operands);
    let mut inst = b.inst().clone();
    for_each_vreg(&mut inst, |vreg| *vreg = registers.next().expect("one register for each"));
    inst.memory.iter_mut().for_each(|access| access.ty = access.ty.map(without_bfloat));
    b.push(Inst { flags: b.integer_flags(), ..inst });
    results.into_iter().zip(b.result_types()).map(|(x, ty)| b.bitcast(x, ty)).collect()
}
