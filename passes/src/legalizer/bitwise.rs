//! Counting, reversing, extracting and inserting bits.

use mirtv_ir::{Op, Pred, VReg};

use crate::Builder;
use crate::cpu::S32;

pub(super) fn sext_in_reg(b: &Builder) -> VReg {
    let [x] = b.args();
    b.sext(b.trunc(x, b.imm()), b.width())
}

/// The operand's words, with zeros above its last bit.
fn clean_words(b: &Builder) -> Vec<VReg> {
    let [x] = b.args();
    let extension = if bug!(b, CountSeesHighBits) { Op::AnyExt } else { Op::ZExt };
    b.words(b.resize(extension, x, b.bits_of(x).next_multiple_of(32)))
}

pub(super) fn ctpop(b: &Builder) -> VReg {
    let counts = clean_words(b).into_iter().map(|word| b.emit(Op::Ctpop, S32, &[word]));
    b.zext(counts.reduce(|sum, count| b.add(sum, count)).expect("a scalar has a word"), b.width())
}

pub(super) fn ctlz(b: &Builder) -> VReg {
    let bits = b.source_type().bits() as i32;
    let bits = if bug!(b, CtlzCountsPadding) { (bits + 31) / 32 * 32 } else { bits };
    let words = clean_words(b).into_iter().zip(1..);
    count_zeros(b, Op::CtlzZeroUndef, words.map(|(word, count)| (word, bits - 32 * count)))
}

pub(super) fn cttz(b: &Builder) -> VReg {
    let words = clean_words(b).into_iter().enumerate().rev();
    count_zeros(b, Op::CttzZeroUndef, words.map(|(index, word)| (word, 32 * index as i32)))
}

/// The count in the last of `words` that is not zero, plus the zeros that come before that word.
fn count_zeros(b: &Builder, op: Op, words: impl Iterator<Item = (VReg, i32)>) -> VReg {
    let bits = b.source_type().bits();
    let all = b.constant(S32, if bug!(b, CountOfZeroIsWordWidth) { 32 } else { bits });
    let count = words.fold(all, |otherwise, (word, before)| {
        b.select(b.icmp(Pred::Ne, word, 0), b.add(b.emit(op, S32, &[word]), before), otherwise)
    });
    b.zext(count, b.width())
}

/// AMDGPU's own counts, which give -1 for zero.
pub(super) fn find_bit(b: &Builder) -> VReg {
    let [x] = b.args();
    let op = if b.op() == Op::AmdgpuFfbhU32 { Op::CtlzZeroUndef } else { Op::CttzZeroUndef };
    b.select(b.icmp(Pred::Ne, x, 0), b.emit(op, b.ty(), &[x]), -1)
}

pub(super) fn bitreverse(b: &Builder) -> VReg {
    let [x] = b.args();
    let mut words: Vec<_> = b.words(x).into_iter().map(|word| b.emit(Op::BitReverse, S32, &[word])).collect();
    if !bug!(b, BitReverseKeepsWordOrder) {
        words.reverse();
    }
    let padding = 32 * words.len() as u32 - b.width();
    b.splice(&[b.all_bits(b.merge(&words)).slice(padding, b.width())])
}

pub(super) fn bswap(b: &Builder) -> VReg {
    let bits = b.all_bits(b.source());
    b.splice(&(0..b.width() / 8).rev().map(|byte| bits.slice(8 * byte, 8)).collect::<Vec<_>>())
}

pub(super) fn extract(b: &Builder) -> VReg {
    let [x] = b.args();
    let start = if bug!(b, ExtractRoundsToBytes) { b.imm() / 8 * 8 } else { b.imm() };
    b.cast(b.splice(&[b.all_bits(x).slice(start, b.ty().bits())]), b.ty())
}

pub(super) fn insert(b: &Builder) -> VReg {
    let [x, part] = b.args();
    let (old, start) = (b.all_bits(x), b.imm());
    let end = start + b.bits_of(part);
    b.cast(b.splice(&[old.slice(0, start), b.all_bits(part), old.slice(end, b.ty().bits() - end)]), b.ty())
}
