//! Rules for sums, products and comparisons. Sums keep their constant outermost, so that addresses compare.

use mirtv_semantics::Prim;

use super::extension::{extended, significant_bits};
use super::{Rule, only_if};
use crate::terms::graph::{Graph, Term};

pub(super) const SUM: &[Rule] = &[
    ("sum-with-zero", |g, _, x| g.is_zero(x[1]).then_some(x[0])),
    ("subtract-itself", |g, prim, x| (prim == Prim::Sub && x[0] == x[1]).then(|| g.number(g[x[0]].width, 0))),
    ("subtract-constant", |g, prim, x| {
        g.known(x[1]).filter(|_| prim == Prim::Sub)?;
        let zero = g.number(g[x[0]].width, 0);
        let negated = g.apply(Prim::Sub, &[zero, x[1]]);
        Some(g.apply(Prim::Add, &[x[0], negated]))
    }),
    ("offset-of-offset", |g, prim, x| {
        let (base, offset) = g.as_offset(x[0]).filter(|_| g.known(x[1]).is_some())?;
        let total = g.apply(prim, &[offset, x[1]]);
        Some(g.apply(Prim::Add, &[base, total]))
    }),
    ("offset-outwards", |g, prim, x| {
        let side = [0, 1].into_iter().find(|&side| g.as_offset(x[side]).is_some())?;
        let (base, offset) = g.as_offset(x[side])?;
        let inner = g.apply(prim, &if side == 0 { [base, x[1]] } else { [x[0], base] });
        Some(g.apply(if side == 0 { Prim::Add } else { prim }, &[inner, offset]))
    }),
    ("sum-with-negation", |g, prim, x| {
        let negated = |term| g.as_op(term, Prim::Sub).filter(|&[zero, _]| g.is_zero(zero)).map(|[_, it]| it);
        let (a, b) = match (negated(x[0]), negated(x[1])) {
            (_, Some(b)) => (x[0], b),
            (Some(b), _) if prim == Prim::Add && g.known(x[1]).is_none() => (x[1], b),
            _ => return None,
        };
        Some(g.apply(if prim == Prim::Add { Prim::Sub } else { Prim::Add }, &[a, b]))
    }),
    ("add-what-was-subtracted", |g, prim, x| {
        let minuend = |[sum, added]: [Term; 2]| g.as_op(sum, Prim::Sub).filter(|&[_, b]| b == added).map(|[a, _]| a);
        minuend([x[0], x[1]]).or(minuend([x[1], x[0]])).filter(|_| prim == Prim::Add)
    }),
    ("subtract-own-operand", |g, prim, x| {
        let [a, b] = g.as_op(x[0], Prim::Add).filter(|sum| prim == Prim::Sub && sum.contains(&x[1]))?;
        Some(if a == x[1] && !fault!(WrongOperandRemains) { b } else { a })
    }),
    super::multiples::SUM,
];

pub(super) const PRODUCT: &[Rule] = &[
    ("multiply-by-zero", |g, prim, x| (prim == Prim::Mul && g.is_zero(x[1])).then_some(x[1])),
    ("by-power-of-two", |g, prim, x| {
        let (power, width) = (g.as_power_of_two(x[1])?, g[x[0]].width);
        let (prim, operand) = match prim {
            Prim::Mul => (Prim::Shl, g.number(width, power.into())),
            Prim::UDiv => (Prim::LShr, g.number(width, power.into())),
            Prim::URem => (Prim::And, predecessor(g, x[1])),
            _ => return None,
        };
        Some(g.apply(prim, &[x[0], operand]))
    }),
    super::narrowing::PRODUCT,
    super::multiples::OF_SHIFTED,
    ("signed-quotient-by-shift", |g, prim, x| {
        let width = g[x[0]].width;
        let power = g.as_power_of_two(x[1])?;
        only_if(g.spells_divisions && prim == Prim::SDiv && (1..width - 1).contains(&power))?;
        let sign = g.slice(x[0], width - 1, 1);
        let rounding = [g.repeat(sign, power), g.number(width - power, 0)];
        let (rounding, amount) = (g.concat(&rounding), g.number(width, power.into()));
        let sum = g.apply(Prim::Add, &[x[0], rounding]);
        Some(g.apply(Prim::AShr, &[sum, amount]))
    }),
    // Solvers cannot relate two dividers, so each division is brought to one operation at its least width.
    ("remainder-at-least-width", |g, prim, x| {
        let (width, signed) = (g[x[0]].width, prim == Prim::SRem);
        let least = significant_bits(g, x, signed);
        only_if(least < width && (signed || prim == Prim::URem))?;
        let operands = [x[0], x[1]].map(|side| g.slice(side, 0, least));
        let remainder = g.apply(prim, &operands);
        Some(extended(g, remainder, width, signed))
    }),
    ("remainder-by-quotient", |g, prim, x| {
        let divide = match prim {
            Prim::URem => Prim::UDiv,
            Prim::SRem => Prim::SDiv,
            _ => return None,
        };
        let quotient = g.apply(divide, x);
        let product = g.apply(Prim::Mul, &[quotient, x[1]]);
        Some(g.apply(Prim::Sub, &[x[0], product]))
    }),
    ("divide-at-least-width", |g, prim, x| {
        let (width, signed) = (g[x[0]].width, prim == Prim::SDiv);
        let least = significant_bits(g, x, signed);
        only_if(least < width && (signed || prim == Prim::UDiv))?;
        let [a, b] = [x[0], x[1]].map(|side| g.slice(side, 0, least));
        let quotient = g.apply(prim, &[a, b]);
        // The high bits are those of an extension, but for the least value by -1, or anything unsigned by 0.
        let high = if signed {
            let signs = [quotient, a, b].map(|term| g.slice(term, least - 1, 1));
            let overflows = g.all(signs);
            g.apply(Prim::Xor, &[signs[0], overflows])
        } else {
            g.equals_zero(b)
        };
        let high = g.repeat(high, width - least);
        Some(g.concat(&[quotient, high]))
    }),
];

fn predecessor(g: &mut Graph, constant: Term) -> Term {
    let one = g.number(g[constant].width, 1);
    g.apply(Prim::Sub, &[constant, one])
}

pub(super) const EQUAL: &[Rule] = &[
    super::floats::NO_DENORMAL,
    ("equal-to-itself", |g, _, x| (x[0] == x[1]).then(|| g.number(1, 1))),
    ("equal-runs", |g, _, x| {
        let (a, b) = (g.as_repeat(x[0])?, g.as_repeat(x[1])?);
        let differ = g.apply(Prim::Xor, &[a, b]);
        Some(g.not(differ))
    }),
    super::narrowing::COMPARE,
    ("known-to-differ", |g, _, x| g.contradicts_facts(x[0], g.known(x[1])?).then(|| g.number(1, 0))),
    ("equal-by-parts", |g, prim, x| {
        only_if(x.iter().all(|&side| g.known(side).is_some() || g.prim(side) == Some(Prim::Concat)))?;
        g.by_parts(x, |g, sides| g.apply(prim, sides)).map(|parts| g.all(parts))
    }),
    ("equal-through-offset", |g, prim, x| {
        let (base, offset) = g.as_offset(x[0]).filter(|_| g.known(x[1]).is_some())?;
        let moved = g.apply(Prim::Sub, &[x[1], offset]);
        Some(g.apply(prim, &[base, moved]))
    }),
    ("difference-is-zero", |g, prim, x| {
        let sides: [Term; 2] = g.as_op(x[0], Prim::Xor).or(g.as_op(x[0], Prim::Sub)).filter(|_| g.is_zero(x[1]))?;
        Some(g.apply(prim, &sides))
    }),
    ("or-is-zero", |g, _, x| {
        let both = g.as_op::<2>(x[0], Prim::Or).filter(|_| g.is_zero(x[1]))?.map(|side| g.equals_zero(side));
        Some(g.all(both))
    }),
    ("equal-through-select", |g, prim, x| {
        let [condition, a, b] = g.as_op(x[0], Prim::Ite)?;
        only_if([a, b, x[1]].iter().all(|&term| g.known(term).is_some()))?;
        let [a, b] = [a, b].map(|arm| g.apply(prim, &[arm, x[1]]));
        Some(g.apply(Prim::Ite, &[condition, a, b]))
    }),
    ("known-alignment", |g, _, x| {
        let (whole, low) = g.as_slice(x[0]);
        (g.is_zero(x[1]) && low + g[x[0]].width <= g.facts.low_zeros(whole)).then(|| g.number(1, 1))
    }),
];

pub(super) const LESS: &[Rule] = &[
    ("less-than-itself", |g, _, x| (x[0] == x[1]).then(|| g.number(1, 0))),
    ("less-than-zero", |g, prim, x| {
        g.is_zero(x[1]).then(|| if prim == Prim::Ult { g.number(1, 0) } else { g.slice(x[0], g[x[0]].width - 1, 1) })
    }),
    super::narrowing::COMPARE,
    ("constant-to-the-right", |g, prim, x| {
        g.known(x[0])?;
        let one = g.number(g[x[0]].width, 1);
        let next = g.apply(Prim::Add, &[x[0], one]);
        let has_next = g.apply(prim, &[x[0], next]);
        if g.is_zero(has_next) {
            return Some(has_next);
        }
        let below = g.apply(prim, &[x[1], next]);
        Some(g.not(below))
    }),
    ("known-bound", |g, prim, x| {
        let limit = g.known(x[1]).filter(|_| prim == Prim::Ult)?.to_u128()?;
        (g.upper_bound(x[0])? < limit).then(|| g.number(1, 1))
    }),
    // Below a small constant, the high bits are zero. That is the form in which a lemma can use it.
    ("below-small-constant", |g, prim, x| {
        let (width, power) = (g[x[0]].width, g.as_power_of_two(x[1]));
        let limit = g.known(x[1]).filter(|_| prim == Prim::Ult)?;
        let low = power
            .or_else(|| limit.to_u128().filter(|&limit| limit < 1 << 16).map(|limit| limit.ilog2() + 1))
            .filter(|&low| low < width)?;
        let high = g.slice(x[0], low, width - low);
        let is_small = g.equals_zero(high);
        if power.is_some() {
            return Some(is_small);
        }
        let sides = [x[0], x[1]].map(|side| g.slice(side, 0, low));
        let below = g.apply(prim, &sides);
        Some(g.and(is_small, below))
    }),
];
