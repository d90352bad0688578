//! Where values enter and leave a function: copies, and the instructions that only observe their operands.

use mirtv_ir::{Flags, Type, VReg};

use crate::Builder;
use crate::cpu::{register_bits, tuple};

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
    let bits = tuple_bits(b)?;
    let ty = b.types().next()?;
    if ty.bits() == 1 || register_bits(ty.bits()) != Some(bits) || b.inst().reads().count() != 1 {
        return None;
    }
    if let Some(x) = b.uses().next() {
        b.rebuild(Flags::empty(), &[], [b.anyext(b.as_scalar(x), bits)]);
        return Some(Vec::new());
    }
    let whole = b.rebuild_as(Flags::empty(), Type::scalar(bits), []);
    Some(vec![b.cast(b.trunc(whole, ty.bits()), ty)])
}

/// A sink is read on its low bits, so each operand may grow to fill a register.
pub(super) fn widen_sink(b: &Builder) -> Option<()> {
    let widen = |x| Some(b.anyext(b.as_scalar(x), register_bits(b.bits_of(x))?));
    b.rebuild(b.inst().flags, &[], b.uses().map(widen).collect::<Option<Vec<_>>>()?);
    Some(())
}
