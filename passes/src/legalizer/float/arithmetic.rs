//! Float operations in terms of other float operations: in a wider format, or of a kind that the machine has.

use mirtv_ir::{Flags, FloatFormat, FloatPred, Op, Operand, Type, VReg};

use super::bits::SIGNALLING;
use crate::Builder;
use crate::cpu::{S1, S32};

/// A float has over twice a half's or a bfloat's precision. So rounding a sum or a product to it first does not
/// change how that rounds in the end. The other operations that come here are exact in a float, or overflow a half.
pub(super) fn through_float(b: &Builder) -> VReg {
    through(b, FloatFormat::Single)
}

/// In a float, a small addend can be lost beside a product that lies half-way between two halves. In a double it
/// cannot. No format is wide enough for the same with bfloats, whose exponents range further.
pub(super) fn fma_through_double(b: &Builder) -> VReg {
    through(b, if bug!(b, HalfFmaRoundsTwice) { FloatFormat::Single } else { FloatFormat::Double })
}

fn through(b: &Builder, wide: FloatFormat) -> VReg {
    let widen = |(index, x)| if b.op().takes_float(index) { b.convert(x, wide) } else { x };
    let mut operands: Vec<_> = b.uses().enumerate().map(widen).collect();
    if bug!(b, HalfComparedAsBfloat) && b.op() == Op::FCmp {
        operands = b.uses().map(|x| b.convert(b.bitcast(x, Type::BFLOAT), wide)).collect();
    }
    if b.op().gives_float(0) {
        b.convert(b.rebuild_as(Flags::empty(), wide.ty(), operands), b.format())
    } else {
        b.rebuild_as(Flags::empty(), b.ty(), operands)
    }
}

pub(super) fn fsub_by_fadd(b: &Builder) -> VReg {
    let [x, y] = b.args();
    b.binary(Op::FAdd, x, b.unary(Op::FNeg, y))
}

pub(super) fn fmad(b: &Builder) -> VReg {
    let [x, y, z] = b.args();
    if bug!(b, FmadIsFused) {
        return b.emit(Op::Fma, b.ty(), &[x, y, z]);
    }
    b.binary(Op::FAdd, b.binary(Op::FMul, x, y), z)
}

/// An exponent beyond 32 bits gives zero or infinity, as the nearest one that fits does.
pub(super) fn resize_exponent(b: &Builder) -> VReg {
    let [x, mut exponent] = b.args();
    if b.bits_of(exponent) > 32 {
        exponent = b.emit(Op::TruncSSatS, S32, &[exponent]);
    }
    b.binary(Op::FLdexp, x, b.sext(exponent, 32))
}

pub(super) fn trivial_comparison(b: &Builder) -> Option<VReg> {
    let pred = b.float_pred();
    matches!(pred, FloatPred::False | FloatPred::True).then(|| b.constant(S1, pred == FloatPred::True))
}

fn is_minimum(op: Op) -> bool {
    matches!(op, Op::FMinNum | Op::FMinNumIeee | Op::FMinimum | Op::FMinimumNum)
}

fn ieee(b: &Builder, x: VReg, y: VReg) -> VReg {
    b.binary(if is_minimum(b.op()) { Op::FMinNumIeee } else { Op::FMaxNumIeee }, x, y)
}

fn quiet_nan(b: &Builder) -> VReg {
    b.cast(b.constant(Type::scalar(b.width()), b.format().quiet_nan()), b.ty())
}

/// The machine's minimum passes over a NaN only if that is quiet.
pub(super) fn number_by_ieee(b: &Builder) -> VReg {
    let is_quiet = b.inst().flags.contains(Flags::NNAN) || bug!(b, MinimumNumberSeesSignallingNan);
    let [x, y] = b.args().map(|x| if is_quiet { x } else { quieted(b, x) });
    ieee(b, x, y)
}

fn quieted(b: &Builder, x: VReg) -> VReg {
    if b.quiets_nans() {
        b.unary(Op::FCanonicalize, x)
    } else {
        b.select(b.fcmp(FloatPred::Uno, x, x), quiet_nan(b), x)
    }
}

pub(super) fn propagating_by_ieee(b: &Builder) -> VReg {
    let [x, y] = b.args();
    let other = if bug!(b, MinimumMissesSecondNan) { x } else { y };
    b.select(b.fcmp(FloatPred::Uno, x, other), quiet_nan(b), ieee(b, x, y))
}

/// An extension may make a signalling NaN quiet, so those are looked for before it.
pub(super) fn ieee_by_number(b: &Builder) -> VReg {
    let [x, y] = b.args();
    let signals = |x: VReg| b.emit_with(Op::IsFpClass, S1, [x.into(), Operand::Imm(1 << SIGNALLING)]);
    let number = b.binary(if is_minimum(b.op()) { Op::FMinimumNum } else { Op::FMaximumNum }, x, y);
    b.select(b.or(signals(x), signals(y)), quiet_nan(b), number)
}

/// From the first lane to the last, after the starting value if there is one.
pub(super) fn reduce(b: &Builder) -> Option<VReg> {
    let op = match b.op() {
        Op::ReduceSeqFAdd | Op::ReduceFAdd => Op::FAdd,
        Op::ReduceSeqFMul | Op::ReduceFMul => Op::FMul,
        Op::ReduceFMin => Op::FMinNum,
        Op::ReduceFMax => Op::FMaxNum,
        Op::ReduceFMinimum => Op::FMinimum,
        _ => Op::FMaximum,
    };
    if b.types().any(|ty| ty.element() != b.ty()) {
        return None;
    }
    b.uses().flat_map(|x| b.lanes(x)).reduce(|total, lane| b.binary(op, total, lane))
}
