//! Which ways of deciding a lemma are worth their time, by what it is made of. A bad guess here costs only proofs.

use mirtv_semantics::{Bits, Prim};

use super::lemma::Lemma;
use crate::terms::graph::{Graph, Term};

/// Up to this width, all values of a product's or a quotient's operand can be tried.
const NARROW: u32 = 16;
/// A quotient that the other side spells with more selections than this is a long division.
const FEW_SELECTIONS: usize = 6;

/// But for the first, each is a method of `BitLemma`.
#[derive(Clone, Copy)]
pub(crate) enum Method {
    Algebra,
    Briefly,
    Columns,
    Merging,
    AtLength,
}

pub(crate) struct Shape {
    has_float: bool,
    has_sum: bool,
    has_product: bool,
    has_shift: bool,
    /// Whether the lowered side has a wide product that is no mere difference, as one by -1 is.
    multiplies: bool,
    has_wide_quotient: bool,
    is_long_division: bool,
}

impl Shape {
    /// `graph` holds just the lemma.
    pub(crate) fn of(graph: &Graph, lemma: &Lemma) -> Shape {
        let is = |term: Term, prims: &[Prim]| graph.prim(term).is_some_and(|prim| prims.contains(&prim));
        let count = |prims: &[Prim]| graph.terms().filter(|&term| is(term, prims)).count();
        let is_wide = |term: Term, prims: &[Prim]| is(term, prims) && graph[term].width > NARROW;
        let is_dense = |term: Term| !graph.known(graph[term].args[1]).is_some_and(has_few_runs);
        let (lowered, quotients) = (graph.full_cone([lemma.right]), &[Prim::UDiv, Prim::SDiv]);
        Shape {
            has_float: graph.terms().any(|term| graph.is_float(term)),
            has_sum: count(&[Prim::Add, Prim::Sub]) > 0,
            has_product: count(&[Prim::Mul]) > 0,
            has_shift: count(&[Prim::Shl, Prim::LShr, Prim::AShr]) > 0,
            multiplies: lowered.into_iter().any(|term| is_wide(term, &[Prim::Mul]) && is_dense(term)),
            has_wide_quotient: graph.terms().any(|term| is_wide(term, quotients)),
            is_long_division: count(quotients) > 0 && count(&[Prim::Ite]) > FEW_SELECTIONS,
        }
    }

    /// In the order in which to try them. Only algebra relates two ways to compute a wide product, only merging two ways
    /// to divide, and only cases two ways to shift.
    pub(crate) fn methods(&self) -> &'static [Method] {
        use Method::*;
        match self {
            Shape { has_float: true, .. } => &[Briefly],
            Shape { has_shift: true, is_long_division: true, .. } => &[Briefly, AtLength, Merging],
            Shape { has_shift: true, has_product: true, .. } => &[Algebra, Briefly, AtLength],
            Shape { has_shift: true, .. } => &[Briefly, AtLength, Merging],
            Shape { is_long_division: true, has_wide_quotient: true, .. } => &[Merging],
            Shape { is_long_division: true, .. } => &[Merging, AtLength],
            Shape { multiplies: true, has_wide_quotient: true, .. } => &[Algebra],
            Shape { multiplies: true, .. } => &[Algebra, Columns],
            Shape { has_wide_quotient: true, .. } => &[Algebra, Briefly, Merging],
            Shape { has_product: true, .. } => &[Algebra, Columns, Briefly, Merging, AtLength],
            Shape { has_sum: true, .. } => &[Columns, Briefly, Algebra, Merging, AtLength],
            Shape { .. } => &[Briefly, Merging, AtLength],
        }
    }

    /// The solver gets one part in so many of the time that is left. Nothing else can compute with floats, and
    /// the query for the whole function would only be harder.
    pub(crate) fn share_of_solver(&self) -> u32 {
        if self.has_float { 1 } else { 8 }
    }

    pub(crate) fn suits_solver(&self) -> bool {
        self.has_float || !self.multiplies && !self.has_wide_quotient
    }
}

/// Whether a product by this constant is a few differences.
fn has_few_runs(constant: &Bits) -> bool {
    (1..constant.width()).filter(|&at| constant.bit(at) != constant.bit(at - 1)).count() <= 2
}
