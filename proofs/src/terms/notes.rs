//! What a graph has noted of its terms, for rules to use. `rewrite/facts.rs` and `floats.rs` take these notes.

use mirtv_ir::FloatFormat;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::node::Term;

/// What has been assumed.
#[derive(Clone, Default)]
pub(crate) struct Facts {
    /// For a base: offsets, each with the largest value of `base + offset`.
    pub(super) bounds: FxHashMap<Term, Vec<(u128, u128)>>,
    pub(super) low_zeros: FxHashMap<Term, u32>,
    /// For a difference of two addresses, the facts that speak of nothing else. So it is with the blocks of a `memcpy`.
    pub(super) of_distances: FxHashMap<Term, Vec<(Term, bool)>>,
}

impl Facts {
    pub(super) fn low_zeros(&self, term: Term) -> u32 {
        self.low_zeros.get(&term).copied().unwrap_or(0)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Floats {
    /// All that some value is read as.
    pub formats: SmallVec<[FloatFormat; 5]>,
    /// For a term, one that has the same bits unless both are NaNs.
    pub(super) numbers: FxHashMap<(Term, FloatFormat), Term>,
}

impl Floats {
    /// The formats alone, for a graph with other terms.
    pub(crate) fn detached(&self) -> Floats {
        Floats { formats: self.formats.clone(), ..Floats::default() }
    }

    pub(super) fn meet(&mut self, format: FloatFormat) {
        if !self.formats.contains(&format) {
            self.formats.push(format);
        }
    }
}
