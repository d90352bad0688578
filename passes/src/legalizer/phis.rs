//! Phis. One becomes a phi for each of its parts, and its inputs are taken apart in the blocks that they come from.

use mirtv_ir::{Flags, Type, VReg};

use crate::Builder;
use crate::cpu::{S32, without_bfloat};

pub(super) fn scalarize(b: &Builder) -> VReg {
    b.join_lanes(b.ty(), &split_phi(b, b.ty().element(), b.ty().lanes(), |x| b.lanes(x)))
}

pub(super) fn widen(b: &Builder) -> VReg {
    let bits = b.width().next_multiple_of(32);
    let wide = split_phi(b, Type::scalar(bits), 1, |x| vec![b.anyext(b.as_scalar(x), bits)]);
    b.cast(b.trunc(wide[0], b.width()), b.ty())
}

/// The same phi with s16 in place of `bf16`.
pub(super) fn bfloat_as_bits(b: &Builder) -> VReg {
    let ty = without_bfloat(b.ty());
    b.bitcast(split_phi(b, ty, 1, |x| vec![b.bitcast(x, ty)])[0], b.ty())
}

pub(super) fn narrow(b: &Builder) -> VReg {
    b.merge(&split_phi(b, S32, b.width() / 32, |x| b.words(x)))
}

/// A phi for each of `count` parts. `split` gives those of one input.
fn split_phi(b: &Builder, part: Type, count: u32, split: impl Fn(VReg) -> Vec<VReg>) -> Vec<VReg> {
    let arms: Vec<_> = b.incoming().map(|(x, block)| b.at_end_of(block, || split(x))).collect();
    (0..count as usize).map(|index| b.rebuild_as(Flags::empty(), part, arms.iter().map(|parts| parts[index]))).collect()
}
