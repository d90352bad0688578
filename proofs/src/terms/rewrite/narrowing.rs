//! Rules that undo the widening of a legalizer whose target computes only on whole registers.
//!
//! They are on only where [`Graph::narrow_width`] is set. A legalizer that splits is better matched without them.

use mirtv_semantics::Prim;

use super::extension::{extended, significant_bits};
use super::{Rule, only_if};
use crate::terms::graph::{Graph, Term};

pub(super) const SLICE_OF_WIDE: Rule = ("slice-of-wide-arithmetic", |g, prim, x| {
    let Prim::Extract { low, width } = prim else { return None };
    only_if(low + width <= g.narrow_width?)?;
    let narrow = narrowed(g, x[0])?;
    Some(g.slice(narrow, low, width))
});

pub(super) const COMPARE: Rule = ("compare-at-least-width", |g, prim, x| {
    let width = g.narrow_width.and(Some(g[x[0]].width))?;
    // Extending either way keeps the order without sign. With zeros above, the order with sign is that one.
    let (by_zeros, by_signs) = (significant_bits(g, x, false), significant_bits(g, x, true));
    let (least, prim) = match prim {
        Prim::Slt if by_zeros < width => (by_zeros, Prim::Ult),
        _ if by_zeros < width => (by_zeros, prim),
        _ => (by_signs, prim),
    };
    only_if(least < width)?;
    let sides = [x[0], x[1]].map(|side| g.slice(side, 0, least));
    Some(g.apply(prim, &sides))
});

/// A check for overflow multiplies at twice the width, which extended operands do not need.
pub(super) const PRODUCT: Rule = ("product-that-fits", |g, prim, x| {
    let (width, half) = (g[x[0]].width, 2 * g.narrow_width.filter(|_| prim == Prim::Mul)?);
    let mut fits =
        |signed| width == 2 * half && x.iter().map(|&it| significant_bits(g, &[it, it], signed)).sum::<u32>() <= half;
    let signed = [false, true].into_iter().find(|&signed| fits(signed))?;
    let halves = [x[0], x[1]].map(|side| g.slice(side, 0, half));
    let product = g.apply(prim, &halves);
    Some(extended(g, product, width, signed))
});

/// The low half of a sum or a product, as that of the low halves.
pub(super) fn narrowed(g: &mut Graph, term: Term) -> Option<Term> {
    let half = g.narrow_width.filter(|&half| g[term].width == 2 * half)?;
    let prim = g.prim(term).filter(|prim| matches!(prim, Prim::Add | Prim::Sub | Prim::Mul))?;
    let halves = [0, 1].map(|side| g.slice(g[term].args[side], 0, half));
    Some(g.apply(prim, &halves))
}

/// A wide operation's low bits, if `low` is its narrow half and `high` the bits that follow.
pub(super) fn rejoined(g: &mut Graph, low: Term, high: Term) -> Option<Term> {
    let (whole, start) = g.as_slice(high);
    let (width, end) = (g[low].width, start + g[high].width);
    only_if(Some(start) == g.narrow_width && width <= start)?;
    let narrow = narrowed(g, whole)?;
    (g.slice(narrow, start - width, width) == low).then(|| g.slice(whole, start - width, end + width - start))
}
