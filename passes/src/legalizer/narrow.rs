//! Rules that split an operation on a whole number of words into operations on single words.

use mirtv_ir::{Flags, Op, Operand, Pred, VReg};

use super::conditions::is_boolean;
use crate::Builder;
use crate::builder::Direction;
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
    let (words, _) = ripple(b, Direction::of(b.op()), &b.words(x), &b.words(y), None);
    b.merge(&words)
}

pub(super) fn carry(b: &Builder) -> [VReg; 2] {
    let [x, y] = b.args();
    let carry_in = b.uses().nth(2).filter(|_| !bug!(b, NarrowDropsCarryIn));
    let (words, carry) = ripple(b, Direction::of(b.op()), &b.words(x), &b.words(y), carry_in);
    [b.merge(&words), carry]
}

/// Adds or subtracts word by word, as far as both operands go. Returns the words and the last carry.
fn ripple(b: &Builder, direction: Direction, x: &[VReg], y: &[VReg], mut carry: Option<VReg>) -> (Vec<VReg>, VReg) {
    let (first, next) = match direction {
        Direction::Add => (Op::UAddO, Op::UAddE),
        Direction::Subtract => (Op::USubO, Op::USubE),
    };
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
        // The first row of low products is the sum so far, and the last row of high ones lies beyond the result.
        let rows = [(Op::Mul, index), (high, index + 1)];
        for (op, start) in rows.into_iter().filter(|(_, start)| (1..count).contains(start)) {
            let row: Vec<_> = y[..count - start].iter().map(|&y| b.binary(op, x, y)).collect();
            let total = match row[..] {
                [last] => vec![b.add(sum[start], last)],
                _ => ripple(b, Direction::Add, &sum[start..], &row, None).0,
            };
            sum[start..].copy_from_slice(&total);
        }
    }
    b.merge(&sum)
}

/// Equality holds word by word. An order is the borrow of a subtraction, once the sign bits are flipped.
pub(super) fn compare(b: &Builder) -> VReg {
    let [mut x, mut y] = b.args().map(|operand| b.words(operand));
    let pred = b.pred();
    if matches!(pred, Pred::Eq | Pred::Ne) {
        let words = x.into_iter().zip(y).map(|(x, y)| b.icmp(pred, x, y));
        let join = if pred == Pred::Eq { Op::And } else { Op::Or };
        return words.reduce(|all, word| b.binary(join, all, word)).expect("a scalar has a word");
    }
    if pred.is_signed() {
        let top = if bug!(b, LowWordsComparedSigned) { 0 } else { x.len() - 1 };
        x[top..].iter_mut().chain(&mut y[top..]).for_each(|word| *word = b.xor(*word, i32::MIN));
    }
    let (x, y) = if matches!(pred, Pred::Ult | Pred::Slt | Pred::Uge | Pred::Sge) { (x, y) } else { (y, x) };
    let (_, is_less) = ripple(b, Direction::Subtract, &x, &y, None);
    if matches!(pred, Pred::Ult | Pred::Slt | Pred::Ugt | Pred::Sgt) { is_less } else { b.xor(is_less, 1) }
}
