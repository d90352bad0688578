//! Rules that split an operation on a whole number of words into operations on single words.

use mirtv_ir::{Flags, Op, Operand, Pred, VReg};

use super::conditions::is_boolean;
use crate::Builder;
use crate::cpu::S32;

/// For operations in which no bit affects another. Only `disjoint` can be among the flags, and it holds of each word.
pub(super) fn by_words(b: &Builder) -> VReg {
    let split = |(index, x)| if is_boolean(b.op(), index + 1) { vec![x] } else { b.words(x) };
    let operands: Vec<_> = b.uses().enumerate().map(split).collect();
    let flags = b.inst().flags & Flags::DISJOINT;
    let word = |index: usize| b.rebuild_as(flags, S32, operands.iter().map(|words| words[index % words.len()]));
    b.merge(&(0..b.width() as usize / 32).map(word).collect::<Vec<_>>())
}

pub(super) fn constant(b: &Builder) -> Option<VReg> {
    let Operand::Const { value, .. } = &b.inst().operands[0] else { return None };
    let limit = if bug!(b, ConstantKeepsSixtyFourBits) { 64 } else { u32::MAX };
    let word = |start: u32| if start < limit { b.constant(S32, value >> start) } else { b.constant(S32, 0) };
    Some(b.join_words(b.width(), &(0..b.width()).step_by(32).map(word).collect::<Vec<_>>()))
}

pub(super) fn add(b: &Builder) -> VReg {
    let [x, y] = b.args();
    b.merge(&ripple(b, b.op() == Op::Sub, &b.words(x), &b.words(y), None).0)
}

pub(super) fn carry(b: &Builder) -> [VReg; 2] {
    let [x, y] = b.args();
    let carry_in = b.uses().nth(2).filter(|_| !bug!(b, NarrowDropsCarryIn));
    let (words, carry) = ripple(b, matches!(b.op(), Op::USubO | Op::USubE), &b.words(x), &b.words(y), carry_in);
    [b.merge(&words), carry]
}

/// Adds or subtracts word by word, as far as both operands go. Returns the words and the last carry.
fn ripple(b: &Builder, subtracts: bool, x: &[VReg], y: &[VReg], mut carry: Option<VReg>) -> (Vec<VReg>, VReg) {
    let (first, next) = if subtracts { (Op::USubO, Op::USubE) } else { (Op::UAddO, Op::UAddE) };
    let mut words = Vec::new();
    for (&x, &y) in x.iter().zip(y) {
        let [word, carry_out] = match carry {
            Some(carry) if !(bug!(b, CarryLostAtThirdWord) && words.len() == 2) => b.with_carry(next, &[x, y, carry]),
            _ => b.with_carry(first, &[x, y]),
        };
        words.push(word);
        carry = Some(carry_out);
    }
    (words, carry.expect("there is a word"))
}

/// Long multiplication. Each word of `x` gives a row of low products and, one word up, a row of high ones.
pub(super) fn mul(b: &Builder) -> VReg {
    let [x, y] = b.args().map(|operand| b.words(operand));
    let count = x.len();
    let high = if bug!(b, NarrowMulUsesSignedHigh) { Op::SMulH } else { Op::UMulH };
    let mut sum: Vec<VReg> = y.iter().map(|&y| b.mul(x[0], y)).collect();
    for (index, &x) in x.iter().enumerate().filter(|&(_, &x)| b.word_of(x) != Some(0)) {
        for (op, start) in
            [(Op::Mul, index), (high, index + 1)].into_iter().filter(|(_, start)| (1..count).contains(start))
        {
            let row: Vec<_> = y[..count - start].iter().map(|&y| b.binary(op, x, y)).collect();
            let total = match row[..] {
                [last] => vec![b.add(sum[start], last)],
                _ => ripple(b, false, &sum[start..], &row, None).0,
            };
            sum[start..].copy_from_slice(&total);
        }
    }
    b.merge(&sum)
}

/// The highest words that differ decide. Only the top word has a sign.
pub(super) fn compare(b: &Builder) -> VReg {
    let [x, y] = b.args().map(|operand| b.words(operand));
    let pred = b.pred();
    let unsigned = match pred {
        _ if bug!(b, LowWordsComparedSigned) => pred,
        Pred::Sgt => Pred::Ugt,
        Pred::Sge => Pred::Uge,
        Pred::Slt => Pred::Ult,
        Pred::Sle => Pred::Ule,
        _ => pred,
    };
    (1..x.len()).fold(b.icmp(unsigned, x[0], y[0]), |below, index| {
        let here = b.icmp(if index + 1 == x.len() { pred } else { unsigned }, x[index], y[index]);
        match pred {
            Pred::Eq => b.and(here, below),
            Pred::Ne => b.or(here, below),
            _ => b.select(b.icmp(Pred::Eq, x[index], y[index]), below, here),
        }
    })
}
