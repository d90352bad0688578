//! The artifact combiner: extensions, truncations, merges, unmerges and casts.
//!
//! Each is brought to one normal form where it is defined. A vector is a `G_BUILD_VECTOR` of its lanes, and a scalar
//! is the `G_TRUNC` of a `G_MERGE_VALUES` of words, with either step left out where it would do nothing. A user then
//! finds the lanes or words that it wants one definition away, and the forms that are not legal die.
//!
//! An undefined bit is given a register once, at its definition. Folding it anew at each use would let the two uses
//! in `select(x < 5, x, 5)` disagree.

use mirtv_ir::{Inst, Op, Operand, Type, VReg};

use crate::Builder;
use crate::cpu::{S1, S32};

/// Whether an instruction is of a kind that the normal form is made of.
pub(crate) fn is_artifact(inst: &Inst) -> bool {
    use Op::*;
    matches!(
        inst.op(),
        Some(Trunc | AnyExt | MergeValues | UnmergeValues | BuildVector | Bitcast | PtrToInt | IntToPtr)
    )
}

pub(super) fn trunc(b: &Builder) -> VReg {
    let [x] = b.args();
    let words = b.words(x);
    let skipped = if bug!(b, TruncTakesHighWords) { words.len() - b.width().div_ceil(32) as usize } else { 0 };
    b.join_words(b.width(), &words[skipped..])
}

pub(super) fn anyext_of_trunc(b: &Builder) -> Option<VReg> {
    let [x] = b.args();
    Some(b.match_def(x, Op::Trunc)?[0]).filter(|&wide| b.type_of(wide) == b.ty())
}

pub(super) fn anyext_boolean(b: &Builder) -> VReg {
    let [x] = b.args();
    b.select(x, b.constant(S32, 1), 0)
}

pub(super) fn anyext(b: &Builder) -> VReg {
    let [x] = b.args();
    pad(b, b.words(x), || b.undef(S32))
}

/// `G_ZEXT` and `G_SEXT`: the last word is extended in place, and further words are zeros or its sign.
pub(super) fn extend(b: &Builder) -> VReg {
    let [x] = b.args();
    let is_signed = b.op() == Op::SExt;
    let used = b.bits_of(x) % 32;
    let mut words = b.words(x);
    let raw = words.pop().expect("a scalar has a word");
    let last = match (used, is_signed) {
        (0, _) => raw,
        _ if b.type_of(x) == S1 && b.match_def(x, Op::Trunc).is_none() => {
            b.select(x, b.constant(S32, if is_signed && !bug!(b, SextOfCompareIsOne) { -1 } else { 1 }), 0)
        }
        (_, false) if bug!(b, ZextSkipsMaskAboveOneWord) && !words.is_empty() => raw,
        (_, false) => b.and(raw, (1u32 << used) - 1),
        (_, true) => b.emit_with(Op::SExtInReg, S32, [raw.into(), Operand::Imm(used.into())]),
    };
    words.push(last);
    let sign_source = if bug!(b, SextFillsFromRawWord) { raw } else { last };
    pad(b, words, || if is_signed { b.ashr(sign_source, 31) } else { b.constant(S32, 0) })
}

/// The result, from its low words and as many more of `filler` as it needs.
fn pad(b: &Builder, mut words: Vec<VReg>, filler: impl Fn() -> VReg) -> VReg {
    words.resize_with(b.width().div_ceil(32) as usize, filler);
    b.join_words(b.width(), &words)
}

pub(super) fn merge_of_unmerge(b: &Builder) -> Option<VReg> {
    let def = b.def(b.uses().next()?).filter(|def| def.op() == Some(Op::UnmergeValues))?;
    let whole = def.operands[0].vreg()?;
    let is_same = def.defs.iter().filter_map(|def| def.vreg()).eq(b.uses());
    (b.type_of(whole) == b.ty() && (is_same || bug!(b, MergeOfUnmergeChecksFirstPart))).then_some(whole)
}

pub(super) fn merge(b: &Builder) -> VReg {
    b.cast(b.splice(&b.uses().map(|part| b.all_bits(part)).collect::<Vec<_>>()), b.ty())
}

pub(super) fn unmerge_of_merge(b: &Builder) -> Option<Vec<VReg>> {
    let [x] = b.args();
    b.match_def(x, Op::MergeValues).filter(|parts| b.type_of(parts[0]) == b.ty())
}

pub(super) fn unmerge_of_build_vector(b: &Builder) -> Option<Vec<VReg>> {
    let [x] = b.args();
    let lanes = b.match_def(x, Op::BuildVector).filter(|lanes| b.type_of(lanes[0]) == b.ty().element())?;
    let size = b.ty().lanes() as usize;
    let step = if bug!(b, UnmergeToVectorsOverlaps) { 1 } else { size };
    Some((0..lanes.len() / size).map(|part| b.join_lanes(b.ty(), &lanes[part * step..][..size])).collect())
}

pub(super) fn unmerge(b: &Builder) -> Vec<VReg> {
    let [x] = b.args();
    cut(b, x, b.ty())
}

/// All bits of `x`, lowest first, as values of type `part`.
fn cut(b: &Builder, x: VReg, part: Type) -> Vec<VReg> {
    let whole = b.all_bits(x);
    let starts = (0..b.bits_of(x)).step_by(part.bits() as usize);
    starts.map(|start| b.cast(b.splice(&[whole.slice(start, part.bits())]), part)).collect()
}

pub(super) fn bitcast_of_build_vector(b: &Builder) -> Option<VReg> {
    let [x] = b.args();
    let mut lanes = b.match_def(x, Op::BuildVector).filter(|_| b.ty().is_scalar())?;
    if bug!(b, BitcastPacksBytesBigEndian) && b.bits_of(lanes[0]) == 8 {
        lanes.reverse();
    }
    Some(b.splice(&lanes.into_iter().map(|lane| b.all_bits(lane)).collect::<Vec<_>>()))
}

pub(super) fn bitcast(b: &Builder) -> VReg {
    let [x] = b.args();
    b.join_lanes(b.ty(), &cut(b, x, b.ty().element()))
}

/// A cast of a cast that leads back to the first type.
pub(super) fn cancel_casts(b: &Builder) -> Option<VReg> {
    let [x] = b.args();
    let inverse = match b.op() {
        Op::PtrToInt => Op::IntToPtr,
        Op::IntToPtr => Op::PtrToInt,
        op => op,
    };
    Some(b.match_def(x, inverse)?[0]).filter(|&first| b.type_of(first) == b.ty())
}

pub(super) fn resize_pointer_cast(b: &Builder) -> VReg {
    let [x] = b.args();
    b.cast(b.zext(b.as_scalar(x), b.width()), b.ty())
}

/// The two halves of one word are that word.
pub(super) fn build_vector_of_halves(b: &Builder) -> Option<VReg> {
    let [low, high] = b.args();
    let word = b.match_def(low, Op::Trunc)?[0];
    let shift = b.match_def(b.match_def(high, Op::Trunc)?[0], Op::LShr)?;
    let is_same_word = shift[0] == word || bug!(b, HalvesOfDifferentWords);
    (is_same_word && b.word_of(shift[1]) == Some(16)).then(|| b.cast(word, b.ty()))
}
