//! Division by a constant: which floor of a product is a quotient.
//!
//! Compilers write `x / d` as `floor((m x + b) / 2^k)`, and spell that in many ways: with a shift first, in limbs, or
//! with an addition for a multiplier's top bit. Each comes to one floor here, and whether `m` and `k` are right is a
//! closed condition.

use mirtv_semantics::{Bits, Prim};
use num_bigint::{BigInt, Sign};
use num_traits::{One, Signed, Zero};

use super::floors::{Floor, Floors};
use super::poly::{Monomial, Poly, power};
use crate::decide::lemma::Lemma;
use crate::terms::graph::{Graph, Term};

/// A quotient by a constant other than 0.
pub(super) struct Division {
    pub term: Term,
    pub dividend: Term,
    pub is_signed: bool,
    /// With its sign.
    pub divisor: BigInt,
    /// Whether the lemma assumes that nothing remains.
    pub is_exact: bool,
}

impl Division {
    pub(super) fn of(graph: &Graph, lemma: &Lemma, term: Term) -> Option<Division> {
        let is_signed = graph.prim(term) == Some(Prim::SDiv);
        let [dividend, constant] = graph.as_op(term, if is_signed { Prim::SDiv } else { Prim::UDiv })?;
        let bits: &Bits = graph.known(constant).filter(|bits| !bits.is_zero())?;
        let is_negative = is_signed && bits.bit(bits.width() - 1);
        let divisor = BigInt::from(bits.unsigned()) - if is_negative { power(bits.width()) } else { BigInt::ZERO };
        let gives_back = |[a, b]: [Term; 2]| a == dividend && graph.as_op(b, Prim::Mul) == Some([term, constant]);
        let is_exact = lemma.conditions.iter().any(|&(condition, value)| {
            value && graph.as_op(condition, Prim::Eq).is_some_and(|[a, b]| gives_back([a, b]) || gives_back([b, a]))
        });
        Some(Division { term, dividend, is_signed, divisor, is_exact })
    }

    /// The cases that a proof goes through. A signed quotient rounds towards zero, and what spells it looks at signs.
    pub(super) fn signs(&self, graph: &Graph) -> &'static [Option<Sign>] {
        let is_extended = graph.parts(self.dividend).last().is_some_and(|&top| graph.is_zero(top));
        match (self.is_signed, is_extended) {
            (false, _) => &[None],
            (true, true) => &[Some(Sign::NoSign), Some(Sign::Plus)],
            (true, false) => &[Some(Sign::NoSign), Some(Sign::Plus), Some(Sign::Minus)],
        }
    }
}

/// Polynomials for `floor(x / divisor)`, most of them by the floors that are known already. `divisor` is positive.
pub(super) fn spellings(floors: &mut Floors, x: &Poly, divisor: &BigInt) -> Option<Vec<Poly>> {
    if x.terms().iter().all(|(_, coefficient)| (coefficient % divisor).is_zero()) {
        return Some(vec![x.map(|coefficient| coefficient / divisor)]);
    }
    let mut found = Vec::new();
    // Any of the divisor's factors of two may have been shifted out first.
    for shift in 0..=divisor.trailing_zeros()? as u32 {
        let (x, divisor) = (floors.floor(x, shift)?, divisor >> shift);
        let range = floors.monomials.bounds(&x);
        let [least, most] = &range;
        if !least.is_negative() && least / &divisor == most / &divisor {
            found.push(Poly::constant(least / &divisor));
        }
        for (unknown, floor) in floors.all_named() {
            // -floor(n / 2^k) is floor((2^k - 1 - n) / 2^k).
            let numerator = Poly::constant(power(floor.exponent) - 1) - floor.numerator.clone();
            let negated = Floor { numerator, exponent: floor.exponent };
            found.extend(excess(floor, &x, &range, &divisor).map(|excess| Poly::of(*unknown) - excess));
            found.extend(excess(&negated, &x, &range, &divisor).map(|excess| -Poly::of(*unknown) - excess));
        }
        found.extend(divisor.is_one().then_some(x));
    }
    found.dedup();
    Some(found)
}

/// A polynomial by which `floor` exceeds `floor(x / divisor)`, wherever `x` lies in `range`.
fn excess(floor: &Floor, x: &Poly, range: &[BigInt; 2], divisor: &BigInt) -> Option<Poly> {
    let (unit, sign) = x.terms().iter().find(|(monomial, it)| *monomial != Monomial::ONE && it.abs().is_one())?;
    let (exponent, mask) = (floor.exponent, power(floor.exponent) - 1);
    let multiplier = (floor.numerator.coefficient(*unit) * sign) & &mask;
    // The numerator is `2^k whole + multiplier x + offset`, or this floor is of something else.
    let (whole, rest) = (floor.numerator.clone() - x * &multiplier).split(exponent);
    let offset = rest.terms().iter().all(|term| term.0 == Monomial::ONE).then(|| rest.coefficient(Monomial::ONE))?;
    let line = Line { multiplier, offset, exponent };
    Some(whole + Poly::constant(line.constant_excess(range, divisor)?))
}

/// `floor((multiplier x + offset) / 2^exponent)`, which never falls as `x` grows.
pub(super) struct Line {
    pub multiplier: BigInt,
    pub offset: BigInt,
    pub exponent: u32,
}

impl Line {
    /// By how much this exceeds `floor(x / divisor)`, if that is the same for each `x` from `least` to `most`.
    ///
    /// The quotient is constant between two multiples of the divisor, so it is enough that the line is high enough at
    /// each multiple, and low enough just before it. Both are linear in the multiple, so the first and the last decide.
    pub(super) fn constant_excess(&self, [least, most]: &[BigInt; 2], divisor: &BigInt) -> Option<BigInt> {
        if least.is_negative() || self.multiplier.is_negative() || divisor.is_zero() {
            return None;
        }
        let excess = |x: &BigInt| ((&self.multiplier * x + &self.offset) >> self.exponent) - x / divisor;
        let (first, last): (BigInt, BigInt) = ((least / divisor + 1) * divisor, most / divisor * divisor);
        let edges = [&first - 1, first, &last - 1, last, most.clone()];
        let at_least = excess(least);
        edges.iter().filter(|x| (least..=most).contains(x)).all(|x| excess(x) == at_least).then_some(at_least)
    }
}
