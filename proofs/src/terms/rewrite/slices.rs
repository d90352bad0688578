//! Rules for slices, concatenations and constant shifts.

use mirtv_semantics::Prim;

use super::{Rule, only_if};
use crate::terms::graph::{Args, Graph, Term};

fn range(prim: Prim) -> (u32, u32) {
    if let Prim::Extract { low, width } = prim { (low, width) } else { (0, 0) }
}

pub(super) const EXTRACT: &[Rule] = &[
    ("slice-of-slice", |g, prim, x| {
        let ((inner, start), (low, width)) = (g.as_slice(x[0]), range(prim));
        (inner != x[0]).then(|| g.slice(inner, start + low, width))
    }),
    ("slice-of-concat", |g, prim, x| {
        let (low, width) = range(prim);
        only_if(g.prim(x[0]) == Some(Prim::Concat))?;
        let (mut start, mut pieces) = (0, Args::new());
        for part in g.parts(x[0]) {
            let (from, to) = (low.max(start), (low + width).min(start + g[part].width));
            if from < to {
                pieces.push(g.slice(part, from - start, to - from));
            }
            start += g[part].width;
        }
        Some(g.concat(&pieces))
    }),
    super::floats::QUIET_BIT,
    ("slice-of-repeat", |g, prim, x| g.as_repeat(x[0]).map(|bit| g.repeat(bit, range(prim).1))),
    ("slice-below-offset", |g, prim, x| {
        let ((base, offset), (low, width)) = (g.as_offset(x[0])?, range(prim));
        g.known(offset)?.slice(0, low + width).is_zero().then(|| g.slice(base, low, width))
    }),
    // As in `2 i + 1`, the index of a lane's upper half. The whole sum stays, since it may be an address.
    ("slice-of-offset-into-zeros", |g, prim, x| {
        let ((base, offset), (low, width)) = (g.as_offset(x[0])?, range(prim));
        let zeros = Some(g.parts(base)[0]).filter(|&part| part != base && g.is_zero(part)).map(|part| g[part].width)?;
        only_if(g.known(offset)?.slice(zeros, g[base].width - zeros).is_zero())?;
        let filling = g.slice(offset, 0, zeros);
        let sum = g.insert(base, 0, filling);
        Some(g.slice(sum, low, width))
    }),
    super::multiples::LOW_BITS,
    super::narrowing::SLICE_OF_WIDE,
];

pub(super) const CONCAT: &[Rule] = &[
    ("concat-flatten", |g, _, x| {
        only_if(x.iter().any(|&part| g.prim(part) == Some(Prim::Concat)))?;
        let flat: Args = x.iter().flat_map(|&part| g.parts(part)).collect();
        Some(g.concat(&flat))
    }),
    ("concat-join-neighbours", |g, _, x| {
        let mut joined = Args::new();
        for &part in x {
            match joined.last().and_then(|&low| join(g, low, part)) {
                Some(both) => *joined.last_mut()? = both,
                None => joined.push(part),
            }
        }
        (joined.len() < x.len()).then(|| g.concat(&joined))
    }),
    super::multiples::SHIFTED,
];

/// Two constants, two adjacent slices of one term, two runs of one bit, or the halves of a sum.
fn join(g: &mut Graph, low: Term, high: Term) -> Option<Term> {
    let ((a, start), (b, next), width) = (g.as_slice(low), g.as_slice(high), g[low].width + g[high].width);
    let is_run = |term| g[term].width == 1 || matches!(g.prim(term), Some(Prim::Repeat(_)));
    if g.known(low).and(g.known(high)).is_some() {
        Some(g.concat(&[low, high]))
    } else if a == b && next == start + g[low].width {
        Some(g.slice(a, start, width))
    } else if is_run(low) && is_run(high) {
        let bit = g.as_repeat(low)?;
        (g.as_repeat(high)? == bit).then(|| g.repeat(bit, width))
    } else {
        super::narrowing::rejoined(g, low, high).or_else(|| whole_sum(g, low, high))
    }
}

/// How many sums in a row are looked through for their low bits.
const LONGEST_SUM: u32 = 5;

/// A wide sum's low bits, if `high` is bits of it and `low` the sum of its operands' bits below those.
fn whole_sum(g: &mut Graph, low: Term, high: Term) -> Option<Term> {
    let (whole, start) = g.as_slice(high);
    let is_sum = |term| matches!(g.prim(term), Some(Prim::Add | Prim::Sub));
    only_if(start == g[low].width && is_sum(whole))?;
    let [ours, theirs] = [low, whole].map(|term| sum_of_low_bits(g, term, start, LONGEST_SUM));
    (ours == theirs).then(|| g.slice(whole, 0, start + g[high].width))
}

/// The low bits of a term, with the truncation moved into its sums.
fn sum_of_low_bits(g: &mut Graph, term: Term, width: u32, depth: u32) -> Term {
    let low = g.slice(term, 0, width);
    match g.as_slice(low) {
        (whole, 0) if depth > 0 && matches!(g.prim(whole), Some(Prim::Add | Prim::Sub)) => {
            let operands = [0, 1].map(|side| sum_of_low_bits(g, g[whole].args[side], width, depth - 1));
            g.prim(whole).map_or(low, |prim| g.apply(prim, &operands))
        }
        _ => low,
    }
}

pub(super) const SHIFT: &[Rule] = &[
    ("shift-of-zero", |g, _, x| g.is_zero(x[0]).then_some(x[0])),
    ("shift-by-constant", |g, prim, x| {
        let width = g[x[0]].width;
        let amount = g.known(x[1])?.to_u128().map_or(width, |amount| amount.min(width.into()) as u32);
        if amount == 0 {
            return Some(x[0]);
        }
        let bit = if prim == Prim::AShr { g.slice(x[0], width - 1, 1) } else { g.number(1, 0) };
        let fill = g.repeat(bit, amount);
        if amount == width {
            return Some(fill);
        }
        let kept = g.slice(x[0], if prim == Prim::Shl { 0 } else { amount }, width - amount);
        Some(g.concat(&if prim == Prim::Shl { [fill, kept] } else { [kept, fill] }))
    }),
    // A run of the bit that is shifted in stays, whatever the amount. A single bit is not worth the boundary.
    ("shift-keeps-run", |g, prim, x| {
        let (parts, width) = (g.parts(x[0]), g[x[0]].width);
        let run = if prim == Prim::Shl { parts[0] } else { *parts.last()? };
        let is_kept = g[run].width > 1 && if prim == Prim::AShr { g.as_repeat(run).is_some() } else { g.is_zero(run) };
        if !is_kept || run == x[0] {
            return is_kept.then_some(run);
        }
        let shifted = g.operation(prim, x);
        let rest = g.slice(shifted, if prim == Prim::Shl { g[run].width } else { 0 }, width - g[run].width);
        Some(g.concat(&if prim == Prim::Shl { [run, rest] } else { [rest, run] }))
    }),
];
