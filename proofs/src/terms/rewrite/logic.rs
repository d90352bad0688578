//! Rules for not, and, or, xor and selection.

use mirtv_semantics::Prim;
use smallvec::SmallVec;

use super::{Rule, only_if};
use crate::terms::graph::{Args, Graph, Term};

/// A constant with more runs of equal bits than this is not cut into them.
const MOST_RUNS: usize = 8;

pub(super) const NOT: &[Rule] = &[
    ("not-not", |g, _, x| g.as_op(x[0], Prim::Not).map(|[inner]| inner)),
    ("not-of-repeat", of_repeats),
    ("not-of-concat", |g, _, x| g.by_parts(x, |g, part| g.not(part[0])).map(|parts| g.concat(&parts))),
];

pub(super) const BINARY: &[Rule] = &[
    ("logic-with-zero", |g, prim, x| g.is_zero(x[1]).then(|| if prim == Prim::And { x[1] } else { x[0] })),
    ("logic-with-ones", |g, prim, x| {
        g.is_ones(x[1]).then(|| match prim {
            Prim::Xor => g.not(x[0]),
            Prim::Or => x[1],
            _ => x[0],
        })
    }),
    ("logic-with-itself", |g, prim, x| {
        (x[0] == x[1]).then(|| if prim == Prim::Xor { g.number(g[x[0]].width, 0) } else { x[0] })
    }),
    ("logic-with-complement", |g, prim, x| {
        (g.as_op(x[1], Prim::Not) == Some([x[0]])).then(|| {
            let zero = g.number(g[x[0]].width, 0);
            if prim == Prim::And { zero } else { g.not(zero) }
        })
    }),
    ("logic-with-own-operand", |g, prim, x| {
        let [a, b] = g.as_op(x[1], prim).filter(|inner| inner.contains(&x[0]))?;
        Some(if prim != Prim::Xor {
            x[1]
        } else if a == x[0] {
            b
        } else {
            a
        })
    }),
    // What is left of filling undef bits with the very bits that stand there.
    ("both-sides-of-a-mask", |g, prim, x| {
        let [first, second] = [x[0], x[1]].map(|side| g.as_op::<2>(side, Prim::And).filter(|_| prim == Prim::Or));
        let both_orders = |[a, b]: [Term; 2]| [[a, b], [b, a]];
        let are_opposite = |a: Term, b: Term| g.as_op(a, Prim::Not) == Some([b]) || g.as_op(b, Prim::Not) == Some([a]);
        let (first, second) = (both_orders(first?), both_orders(second?));
        first
            .into_iter()
            .find(|&[a, mask]| second.iter().any(|&[b, other]| a == b && are_opposite(mask, other)))
            .map(|[a, _]| a)
    }),
    ("logic-of-repeats", of_repeats),
    ("logic-by-parts", |g, prim, x| {
        let runs = g.known(x[1]).map(|mask| {
            let ends = std::iter::successors(Some(0), |&at| (at < mask.width()).then(|| at + mask.run_length(at)));
            ends.skip(1).take(MOST_RUNS + 1).collect::<SmallVec<[u32; 10]>>()
        });
        let runs = runs.filter(|runs| runs.len() <= MOST_RUNS).unwrap_or_default();
        g.by_boundaries(x, g.boundaries(x).into_iter().chain(runs).collect(), |g, part| g.apply(prim, part))
            .map(|parts| g.concat(&parts))
    }),
];

pub(super) const ITE: &[Rule] = &[
    ("select-by-constant", |g, _, x| g.known(x[0]).map(|bit| if bit.is_zero() { x[2] } else { x[1] })),
    ("select-same", |_, _, x| (x[1] == x[2]).then_some(x[1])),
    ("select-by-negation", |g, prim, x| g.as_op(x[0], Prim::Not).map(|[inner]| g.apply(prim, &[inner, x[2], x[1]]))),
    ("select-by-same-condition", |g, prim, x| {
        let arm = |index: usize| {
            g.as_op::<3>(x[index], prim).filter(|inner| inner[0] == x[0]).map_or(x[index], |inner| inner[index])
        };
        let args = [x[0], arm(1), arm(2)];
        (args != x).then(|| g.apply(prim, &args))
    }),
    ("select-of-equals", |g, _, x| {
        let [a, b] = g.as_op(x[0], Prim::Eq)?;
        (x[1..] == [a, b] || x[1..] == [b, a]).then_some(x[2])
    }),
    // How a CPU rounds a dividend toward zero, before it shifts that.
    ("select-rounded-if-negative", |g, _, x| {
        let width = g[x[2]].width;
        only_if(g.as_offset(x[1]).is_some() && x[0] == g.slice(x[2], width - 1, 1))?;
        let (added, one) = (g.apply(Prim::Sub, &x[1..]), g.number(width, 1));
        let next = g.apply(Prim::Add, &[added, one]);
        let power = g.as_power_of_two(next).filter(|&power| power > 0)?;
        let rounding = [g.repeat(x[0], power), g.number(width - power, 0)];
        let rounding = g.concat(&rounding);
        Some(g.apply(Prim::Add, &[x[2], rounding]))
    }),
    ("select-of-offsets", |g, prim, x| {
        let ((base, a), (other, b)) = (g.as_offset(x[1])?, g.as_offset(x[2])?);
        let offset = (base == other).then(|| g.apply(prim, &[x[0], a, b]))?;
        Some(g.apply(Prim::Add, &[base, offset]))
    }),
    ("select-constant-bit", |g, _, x| {
        let known = [1, 2].into_iter().find(|&arm| g[x[arm]].width == 1 && g.known(x[arm]).is_some())?;
        let is_set = g.is_ones(x[known]);
        let condition = if is_set == (known == 1) { x[0] } else { g.not(x[0]) };
        Some(g.apply(if is_set { Prim::Or } else { Prim::And }, &[condition, x[3 - known]]))
    }),
    ("select-of-repeats", of_repeats),
    ("select-by-parts", |g, prim, x| {
        // An operation's result stays one term, by which its number is found.
        only_if(!g.is_made_nan(x[1]) && !g.is_made_nan(x[2]))?;
        // Long division shifts in a bit at each step. Cut at those boundaries too, it would fall apart into single bits.
        let is_sum = |part: &Term| matches!(g.prim(*part), Some(Prim::Add | Prim::Sub));
        let is_shifted =
            |arm: Term| matches!(g.parts(arm)[..], [bit, rest, ..] if g[bit].width == 1 && g.known(rest).is_none());
        let step = [[x[1], x[2]], [x[2], x[1]]].into_iter().find(|&[a, b]| is_shifted(a) && is_sum(&g.parts(b)[0]));
        let boundaries = g.boundaries(step.as_ref().map_or(&x[1..], |[_, reduced]| std::slice::from_ref(reduced)));
        g.by_boundaries(&x[1..], boundaries, |g, arms| g.apply(prim, &[x[0], arms[0], arms[1]]))
            .map(|parts| g.concat(&parts))
    }),
];

/// An operation on runs of one bit is a run of that operation. Poison marks have this form.
fn of_repeats(g: &mut Graph, prim: Prim, x: &[Term]) -> Option<Term> {
    let width = Some(g[*x.last()?].width).filter(|&width| width > 1)?;
    let bits: Args = x.iter().map(|&arg| g.as_repeat(arg)).collect::<Option<_>>()?;
    let bit = g.apply(prim, &bits);
    Some(g.repeat(bit, width))
}
