//! Rules that make one product of the shifts and sums into which a selector turns a product by a small constant.
//!
//! Such a product is mostly the index of an array, and two accesses compare at no cost only if their addresses are one term.

use mirtv_semantics::Prim;

use super::{Rule, only_if};
use crate::terms::graph::{Graph, Term};

/// A longer shift is more likely a step of a count of bits, or moves a limb.
const LONGEST_SHIFT: u32 = 7;
/// Larger factors are left to the algebra, which knows the multipliers of divisions by their form.
const LARGEST_FACTOR: i128 = 1 << 12;

pub(super) const SUM: Rule = ("sum-of-multiples", |g, prim, x| {
    let [(a, of_a), (b, of_b)] = [x[0], x[1]].map(|term| as_multiple(g, term).unwrap_or((term, 1)));
    only_if(g.known(a).or(g.known(b)).is_none())?;
    let of_b = if prim == Prim::Sub { -of_b } else { of_b };
    match shift_between(g, a, b) {
        Some(by) => multiple(g, a, of_a + (of_b << by)),
        None => shift_between(g, b, a).and_then(|by| multiple(g, b, (of_a << by) + of_b)),
    }
});

pub(super) const OF_SHIFTED: Rule = ("multiple-of-shifted", |g, prim, x| {
    let (factor, by) = (small_factor(g, x[1]).filter(|_| prim == Prim::Mul)?, low_zeros(g, x[0]));
    only_if((1..=LONGEST_SHIFT).contains(&by))?;
    let base = unshifted(g, x[0], by);
    multiple(g, base, factor << by)
});

pub(super) const SHIFTED: Rule = ("shifted-multiple", |g, _, x| {
    let &[zeros, rest] = x else { return None };
    let ((product, low), by) = (g.as_slice(rest), g[zeros].width);
    only_if(g.is_zero(zeros) && by <= LONGEST_SHIFT && low == 0 && g[product].width == by + g[rest].width)?;
    let (base, factor) = as_multiple(g, product)?;
    multiple(g, base, factor << by)
});

/// Keeps what the shift showed.
pub(super) const LOW_BITS: Rule = ("low-bits-of-multiple", |g, prim, x| {
    let (Prim::Extract { low, width }, (_, factor)) = (prim, as_multiple(g, x[0])?) else { return None };
    (low + width <= factor.trailing_zeros()).then(|| g.number(width, 0))
});

fn as_multiple(g: &Graph, term: Term) -> Option<(Term, i128)> {
    let [base, factor] = g.as_op(term, Prim::Mul)?;
    Some((base, small_factor(g, factor)?))
}

/// With its sign.
fn small_factor(g: &Graph, term: Term) -> Option<i128> {
    let unused = 128_u32.checked_sub(g[term].width)?;
    let factor = (g.known(term)?.to_u128()? as i128) << unused >> unused;
    (-LARGEST_FACTOR..=LARGEST_FACTOR).contains(&factor).then_some(factor)
}

fn multiple(g: &mut Graph, base: Term, factor: i128) -> Option<Term> {
    only_if(factor.abs() <= LARGEST_FACTOR && g[base].width <= 64)?;
    let (width, magnitude) = (g[base].width, factor.unsigned_abs());
    let factor = if factor < 0 { magnitude.wrapping_neg() } else { magnitude };
    let factor = g.number(width, factor & ((1 << width) - 1));
    Some(g.apply(Prim::Mul, &[base, factor]))
}

/// Of a term that is no constant.
fn low_zeros(g: &Graph, term: Term) -> u32 {
    let lowest = g[term].args.first().filter(|_| g.prim(term) == Some(Prim::Concat));
    lowest.filter(|&&part| g.is_zero(part)).map_or(0, |&part| g[part].width)
}

/// By how much `base` is shifted left to give `term`.
fn shift_between(g: &mut Graph, base: Term, term: Term) -> Option<u32> {
    if base == term {
        return Some(0);
    }
    let by = low_zeros(g, term).checked_sub(low_zeros(g, base)).filter(|by| (1..=LONGEST_SHIFT).contains(by))?;
    let kept = g[base].width - by;
    (g.slice(term, by, kept) == g.slice(base, 0, kept)).then_some(by)
}

/// A term that gives this one if it is shifted left. Any high bits would do, and those that continue it are the likeliest.
fn unshifted(g: &mut Graph, term: Term, by: u32) -> Term {
    let rest = g.slice(term, by, g[term].width - by);
    let top = g.parts(rest).last().copied().unwrap_or(rest);
    let (whole, low) = g.as_slice(top);
    let end = low + g[top].width;
    let high = match g.as_repeat(top) {
        _ if end + by <= g[whole].width => g.slice(whole, end, by),
        Some(bit) => g.repeat(bit, by),
        None => g.number(by, 0),
    };
    g.concat(&[rest, high])
}
