//! Folds on words, which keep a constant recognizable after it is resized and spare the work on zero words.

use mirtv_ir::{Op, VReg};

use crate::Builder;
use crate::cpu::S32;

pub(super) fn constants(b: &Builder) -> Option<VReg> {
    let [x, y] = b.args();
    let (x, y) = (b.word_of(x)?, b.word_of(y)?);
    let value = match b.op() {
        Op::And => x & y,
        Op::Or => x | y,
        Op::Xor => x ^ y,
        Op::Add => x.wrapping_add(y),
        Op::Sub => x.wrapping_sub(y),
        Op::Mul => x.wrapping_mul(y),
        Op::UMulH => ((u64::from(x) * u64::from(y)) >> 32) as u32,
        Op::Shl => x.checked_shl(y)?,
        Op::AShr if !bug!(b, FoldAshrAsLshr) => (x as i32).checked_shr(y)? as u32,
        Op::LShr | Op::AShr => x.checked_shr(y)?,
        _ => return None,
    };
    Some(b.constant(S32, value))
}

pub(super) fn identity(b: &Builder) -> Option<VReg> {
    use Op::*;
    let [x, y] = b.args();
    match (b.op(), b.word_of(x), b.word_of(y)) {
        (Or | Xor | Add | Sub | Shl | LShr | AShr, _, Some(0)) | (And, _, Some(u32::MAX)) => Some(x),
        (And | Mul | UMulH | Shl | LShr | AShr, Some(0), _) => Some(x),
        (Or | Xor | Add, Some(0), _) | (And, Some(u32::MAX), _) | (And | Mul | UMulH, _, Some(0)) => Some(y),
        (Sub, Some(0), _) if bug!(b, FoldZeroMinusX) => Some(y),
        _ => None,
    }
}
