//! The reducer's edits to float instructions, and what it takes to be plainer among those.

use mirtv_ir::Op::{self, *};
use mirtv_ir::{FloatFormat, FloatPred, Inst, Operand};

/// Each opcode, and a plainer one on as many of its operands as that takes.
const PLAINER: &[(Op, Op)] = &[
    (StrictFAdd, FAdd),
    (StrictFSub, FSub),
    (StrictFMul, FMul),
    (StrictFDiv, FDiv),
    (StrictFRem, FRem),
    (StrictFma, Fma),
    (StrictFSqrt, FSqrt),
    (StrictFLdexp, FLdexp),
    (FMad, Fma),
    (Fma, FMul),
    (FDiv, FMul),
    (FMul, FAdd),
    (FSub, FAdd),
    (FCopySign, FAbs),
    (FAbs, FNeg),
    (FMinimum, FMinNum),
    (FMaximum, FMaxNum),
    (FMinimumNum, FMinNum),
    (FMaximumNum, FMaxNum),
    (FMinNumIeee, FMinNum),
    (FMaxNumIeee, FMaxNum),
    (FNearbyInt, FRint),
    (FRint, IntrinsicRoundEven),
    (IntrinsicRoundEven, IntrinsicTrunc),
    (IntrinsicRound, IntrinsicTrunc),
    (FCeil, FFloor),
    (FFloor, IntrinsicTrunc),
    (FpTruncRound, FpTrunc),
    (FpToSiSat, FpToSi),
    (FpToUiSat, FpToUi),
    (LlRound, LRound),
    (LlRint, LRint),
    (LRound, FpToSi),
    (LRint, FpToSi),
];

/// The plainest first.
const PREDICATES: [FloatPred; 4] = [FloatPred::Oeq, FloatPred::Olt, FloatPred::Ogt, FloatPred::Uno];

/// `inst` with each plainer opcode.
pub(super) fn with_plainer_opcodes(inst: &Inst) -> Vec<Inst> {
    let with_opcode = |op: Op| {
        // A signature has a letter for each operand after its `=`.
        let (_, operands) = op.signature().split_once('=').unwrap_or_default();
        let count = operands.len();
        Inst { opcode: op.into(), operands: inst.operands.iter().take(count).cloned().collect(), ..inst.clone() }
    };
    plainer_opcodes(inst).map(with_opcode).collect()
}

/// Each plainer constant, predicate or set of classes for an operand of `inst`.
pub(super) fn simpler_operands(inst: &Inst, operand: &Operand) -> Vec<Operand> {
    match *operand {
        Operand::Float { format, bits } => {
            simpler_floats(format, bits.get()).into_iter().map(|bits| Operand::float(format, bits)).collect()
        }
        Operand::FloatPred(_) => PREDICATES.map(Operand::FloatPred).into(),
        Operand::Imm(mask) if inst.op() == Some(IsFpClass) => {
            (0..10).map(|bit| Operand::Imm(mask & !(1 << bit))).collect()
        }
        _ => Vec::new(),
    }
}

/// What a reader has to take in of a float instruction. Any other has none.
pub(super) fn detail(inst: &Inst) -> u64 {
    let of_operand = |operand: &Operand| match *operand {
        Operand::Float { format, bits } => float_detail(format, bits.get()),
        Operand::FloatPred(pred) => PREDICATES.iter().take_while(|plain| **plain != pred).count() as u64,
        Operand::Imm(mask) if inst.op() == Some(IsFpClass) => mask.count_ones().into(),
        _ => 0,
    };
    plainer_opcodes(inst).count() as u64 + inst.operands.iter().map(of_operand).sum::<u64>()
}

fn plainer_opcodes(inst: &Inst) -> impl Iterator<Item = Op> {
    let next = |op: &Op| PLAINER.iter().find(|(from, _)| from == op).map(|(_, to)| *to);
    std::iter::successors(inst.op(), next).skip(1)
}

/// The same float with no sign, one bit less, a shorter fraction or the exponent of 1.0, and a few plain ones.
fn simpler_floats(format: FloatFormat, bits: u128) -> Vec<u128> {
    let (width, one) = (format.fraction_bits(), format.nearest(1.0));
    let fraction = (1 << width) - 1;
    let nearby = [bits & !format.sign_bit(), bits & bits.wrapping_sub(1), one | bits & fraction];
    let shorter = [0, 1, 4, width / 2].map(|kept| bits & !(fraction >> kept));
    let plain = [0, one, format.nearest(2.0), format.infinity(), format.quiet_nan()];
    nearby.into_iter().chain(shorter).chain(plain).collect()
}

/// Zero has none. Then it grows with the sign, the ones of the fraction, and the distance from 1.0.
fn float_detail(format: FloatFormat, bits: u128) -> u64 {
    let magnitude = bits & !format.sign_bit();
    let distance = ((magnitude >> format.fraction_bits()) as u32).abs_diff(format.bias());
    let size = if magnitude == 0 { 0 } else { 1 + u32::BITS - distance.leading_zeros() };
    u64::from(size + (bits & !format.infinity()).count_ones())
}
