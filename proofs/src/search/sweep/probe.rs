//! One search for a value of the source among the target's terms: how far it looks, and what it finds.

use crate::budget::Budget;
use crate::search::sample::Column;
use crate::terms::graph::Term;

/// How many of the target's terms downstream of the operands are candidates.
pub(super) const WINDOW: usize = 400;
/// The window for a quotient, whose long division takes some tens of terms for each bit.
pub(super) const WINDOW_OF_DIVISION: usize = 8000;
/// And for a product, with several terms for each two limbs.
pub(super) const WINDOW_OF_PRODUCT: usize = 3000;

/// A value and the candidates for it, all sampled.
pub(super) struct Probe {
    pub bits: Term,
    pub mask: Option<Term>,
    /// All ones for each sample that meets the value's conditions.
    pub valid: Column,
    pub candidates: Vec<Term>,
    /// Whether a match may start at any bit of a candidate, as a quotient does in a product. Others start at a byte.
    pub starts_anywhere: bool,
    /// Whether the value is a step inside an instruction.
    pub is_inner: bool,
    pub budget: Budget,
}

/// Bits of a term of the target.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub term: Term,
    pub low: u32,
    pub width: u32,
    /// Whether the samples agree even where the source's bits are undefined.
    pub is_exact: bool,
    /// Whether it is all ones where those are, if the target's undef is.
    pub follows_undef: bool,
}
