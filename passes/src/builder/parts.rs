//! Taking values apart into lanes, words and runs of bits, and putting them together again.
//!
//! What these methods build is mostly artifacts, which cancel against those of the neighbouring instructions. Where
//! the matching artifact is already known, they read its operands at once.

use std::rc::Rc;

use mirtv_ir::{Flags, Op, Type, VReg};

use super::Builder;
use crate::cpu::S32;

/// A run of bits in a list of words.
pub(crate) struct Bits {
    words: Rc<[VReg]>,
    start: u32,
    len: u32,
}

impl Bits {
    /// `len` bits of one word after another.
    pub(crate) fn repeat(word: VReg, len: u32) -> Bits {
        Bits { words: vec![word; len.div_ceil(32) as usize].into(), start: 0, len }
    }

    pub(crate) fn slice(&self, start: u32, len: u32) -> Bits {
        Bits { words: self.words.clone(), start: self.start + start, len }
    }
}

impl Builder<'_> {
    /// The lanes of a vector. A scalar is its own only lane.
    pub fn lanes(&self, x: VReg) -> Vec<VReg> {
        self.match_def(x, Op::BuildVector).unwrap_or_else(|| self.unmerge(x, self.type_of(x).element()))
    }

    /// The vector of type `ty` with these lanes, or the one lane if `ty` is no vector.
    pub fn join_lanes(&self, ty: Type, lanes: &[VReg]) -> VReg {
        if ty.is_vector() { self.emit(Op::BuildVector, ty, lanes) } else { lanes[0] }
    }

    /// The 32-bit words of a scalar, lowest first. The bits of the last beyond the scalar's width are undefined.
    pub fn words(&self, x: VReg) -> Vec<VReg> {
        let bits = self.bits_of(x).next_multiple_of(32);
        let source = self.match_def(x, Op::Trunc).map(|uses| uses[0]).filter(|&wide| self.bits_of(wide) == bits);
        let wide = source.unwrap_or_else(|| self.anyext(x, bits));
        let known = self.match_def(wide, Op::MergeValues).filter(|parts| self.type_of(parts[0]) == S32);
        known.unwrap_or_else(|| self.unmerge(wide, S32))
    }

    /// The scalar of `bits` bits that starts with these words.
    pub fn join_words(&self, bits: u32, words: &[VReg]) -> VReg {
        self.trunc(self.merge(&words[..bits.div_ceil(32) as usize]), bits)
    }

    /// `G_UNMERGE_VALUES` into parts of type `part`.
    pub fn unmerge(&self, x: VReg, part: Type) -> Vec<VReg> {
        match self.bits_of(x) / part.bits() {
            1 => vec![x],
            count => self.build(Op::UnmergeValues, Flags::empty(), &vec![part; count as usize], [x.into()]),
        }
    }

    /// `G_MERGE_VALUES` of scalars of one type, lowest first.
    pub fn merge(&self, parts: &[VReg]) -> VReg {
        match parts {
            [only] => *only,
            _ => self.emit(Op::MergeValues, Type::scalar(self.bits_of(parts[0]) * parts.len() as u32), parts),
        }
    }

    /// The bits of a value of any type, as a scalar.
    pub(crate) fn as_scalar(&self, x: VReg) -> VReg {
        let ty = self.type_of(x);
        let x = if ty.address_space().is_some() { self.emit(Op::PtrToInt, integer(ty), &[x]) } else { x };
        self.bitcast(x, Type::scalar(ty.bits()))
    }

    /// The value of type `ty` with the bits of a scalar.
    pub(crate) fn cast(&self, x: VReg, ty: Type) -> VReg {
        let x = self.bitcast(x, if ty.address_space().is_some() { integer(ty) } else { ty });
        if ty.address_space().is_some() { self.emit(Op::IntToPtr, ty, &[x]) } else { x }
    }

    /// `G_BITCAST`, unless `x` has that type already.
    pub(crate) fn bitcast(&self, x: VReg, ty: Type) -> VReg {
        if self.type_of(x) == ty { x } else { self.emit(Op::Bitcast, ty, &[x]) }
    }

    pub(crate) fn all_bits(&self, x: VReg) -> Bits {
        Bits { words: self.words(self.as_scalar(x)).into(), start: 0, len: self.bits_of(x) }
    }

    /// The scalar made of these runs, lowest first, by shifts and masks of words.
    pub(crate) fn splice(&self, runs: &[Bits]) -> VReg {
        let total = runs.iter().map(|run| run.len).sum();
        let mut words = Vec::new();
        let mut filled = 0;
        for run in runs {
            let end = run.start + run.len;
            let mut next = run.start;
            while next < end {
                // The longest field that lies in one word of the run and in one of the result.
                let (from, to) = (next % 32, filled % 32);
                let len = (end - next).min(32 - from).min(32 - to);
                let mut field = run.words[next as usize / 32];
                next += len;
                filled += len;
                if from > 0 {
                    field = self.lshr(field, from);
                }
                // Bits above the field matter only if they exist and would land under a later one.
                if from + len < 32 && to + len < 32 && filled < total && !bug!(self, MergeKeepsHighBits) {
                    field = self.and(field, (1u32 << len) - 1);
                }
                match words.last_mut() {
                    Some(word) if to > 0 => *word = self.or(*word, self.shl(field, to)),
                    _ => words.push(field),
                }
            }
        }
        self.join_words(total, &words)
    }
}

/// The type with integers in place of pointers.
fn integer(ty: Type) -> Type {
    ty.with_element(Type::scalar(ty.element_bits()))
}
