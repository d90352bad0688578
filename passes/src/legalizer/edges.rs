//! Where values enter and leave a function or a block: copies, sinks and phis.

use mirtv_ir::{Flags, Inst, Operand, RegFlags, RegOperand, Type, VReg};

use crate::Builder;
use crate::cpu::{register_bits, tuple, without_bfloat};

/// The width of the physical tuple on one side of a copy.
fn tuple_bits(b: &Builder) -> Option<u32> {
    let sides = b.inst().defs.iter().chain(b.inst().reads());
    sides.filter(|side| side.sub.is_none()).find_map(tuple).map(|(_, bits)| bits)
}

pub(super) fn is_legal_copy(b: &Builder) -> bool {
    let is_whole = |bits| b.types().all(|ty| !ty.is_vector() && ty.bits() == bits) && register_bits(bits) == Some(bits);
    b.inst().reads().count() == 1 && tuple_bits(b).is_some_and(is_whole)
}

pub(super) fn forward_copy(b: &Builder) -> Option<VReg> {
    let [x] = b.args();
    match b.type_of(x) {
        ty if ty == b.ty() => Some(x),
        ty => (ty.bits() == b.ty().bits()).then(|| b.cast(b.as_scalar(x), b.ty())),
    }
}

/// Copies a whole tuple as a scalar. An s1 is left alone: in an sgpr it may be a bit or a lane mask.
pub(super) fn retype_copy(b: &Builder) -> Option<Vec<VReg>> {
    let (bits, ty) = (tuple_bits(b)?, b.types().next()?);
    if ty.bits() == 1 || register_bits(ty.bits()) != Some(bits) || b.inst().reads().count() != 1 {
        return None;
    }
    if let Some(x) = b.uses().next() {
        b.rebuild(Flags::empty(), &[], [b.anyext(b.as_scalar(x), bits)]);
        return Some(Vec::new());
    }
    Some(vec![b.cast(b.trunc(b.rebuild_as(Flags::empty(), Type::scalar(bits), []), ty.bits()), ty)])
}

/// Whether an instruction only observes its virtual registers, so that any register may stand in for one.
pub(crate) fn is_sink(inst: &Inst) -> bool {
    let is_observed = |reg: &RegOperand| reg.vreg().is_none() || reg.flags.contains(RegFlags::IMPLICIT);
    (inst.is_return() || inst.opcode.name() == "S_NOP")
        && inst.reads().all(is_observed)
        && inst.writes().all(|reg| reg.vreg().is_none())
}

/// A sink is read on its low bits, so each operand may grow to fill a register.
pub(super) fn widen_sink(b: &Builder) -> Option<()> {
    let widen = |x| Some(b.anyext(b.as_scalar(x), register_bits(b.bits_of(x))?));
    b.rebuild(b.inst().flags, &[], b.uses().map(widen).collect::<Option<Vec<_>>>()?);
    Some(())
}

pub(super) fn scalarize_phi(b: &Builder) -> VReg {
    b.join_lanes(b.ty(), &split_phi(b, b.ty().element(), b.ty().lanes(), |x| b.lanes(x)))
}

pub(super) fn widen_phi(b: &Builder) -> VReg {
    let bits = b.width().next_multiple_of(32);
    let wide = split_phi(b, Type::scalar(bits), 1, |x| vec![b.anyext(b.as_scalar(x), bits)]);
    b.cast(b.trunc(wide[0], b.width()), b.ty())
}

pub(super) fn relabel_phi(b: &Builder) -> VReg {
    let ty = without_bfloat(b.ty());
    b.relabel(split_phi(b, ty, 1, |x| vec![b.relabel(x, ty)])[0], b.ty())
}

pub(super) fn narrow_phi(b: &Builder) -> VReg {
    b.merge(&split_phi(b, crate::cpu::S32, b.width() / 32, |x| b.words(x)))
}

/// A phi for each of `count` parts. Each input is taken apart in the block that it comes from.
fn split_phi(b: &Builder, part: Type, count: u32, split: impl Fn(VReg) -> Vec<VReg>) -> Vec<VReg> {
    let blocks = b.inst().operands.iter().filter_map(|operand| match operand {
        Operand::Block(block) => Some(*block),
        _ => None,
    });
    let arms: Vec<_> = b.uses().zip(blocks).map(|(x, block)| b.at_end_of(block, || split(x))).collect();
    (0..count as usize).map(|index| b.rebuild_as(Flags::empty(), part, arms.iter().map(|parts| parts[index]))).collect()
}
