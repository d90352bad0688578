//! `floor(x / 2^k)` as a polynomial, in a form that is the same however the sum `x` was split into carries.

use std::rc::Rc;
use std::time::Instant;

use num_bigint::BigInt;
use num_traits::{One, Zero};
use rustc_hash::FxHashMap;

use super::poly::{Monomial, Monomials, Poly, power};

/// Monomials that may pass through [`Floors::floor`], in all. Some two million take a second.
const MOST_WORK: usize = 1_000_000;
const WORK_BETWEEN_LOOKS: usize = 4096;
/// Nested floors are joined up to this exponent.
const MOST_EXPONENT: u32 = 4096;

/// `floor(numerator / 2^exponent)`. The coefficients are positive and below `2^exponent`.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Floor {
    pub numerator: Poly,
    pub exponent: u32,
}

pub(super) struct Floors {
    pub monomials: Monomials,
    /// The unknowns that are floors, in their order.
    named: Vec<(Monomial, Rc<Floor>)>,
    values: FxHashMap<Rc<Floor>, Poly>,
    work: usize,
    deadline: Instant,
}

impl Floors {
    pub(super) fn new(deadline: Instant) -> Floors {
        Floors { monomials: Monomials::new(), named: Vec::new(), values: FxHashMap::default(), work: 0, deadline }
    }

    pub(super) fn named(&self) -> &[(Monomial, Rc<Floor>)] {
        &self.named
    }

    /// `floor(x / 2^k)`. `None` once work or time has run out.
    pub(super) fn floor(&mut self, x: &Poly, k: u32) -> Option<Poly> {
        if k == 0 {
            return Some(x.clone());
        }
        let before = self.work;
        self.work += x.len() + 1;
        let is_due = before / WORK_BETWEEN_LOOKS != self.work / WORK_BETWEEN_LOOKS;
        if self.work > MOST_WORK || is_due && Instant::now() > self.deadline {
            return None;
        }
        // Multiples of 2^k move out whole. What stays has positive coefficients, so it is never negative.
        let (whole, numerator) = x.split(k);
        let floor = Floor { numerator, exponent: k };
        if let Some(known) = self.values.get(&floor) {
            return Some(whole + known.clone());
        }
        let floor = Rc::new(floor);
        let value = self.simplify(&floor)?;
        self.values.insert(floor, value.clone());
        Some(whole + value)
    }

    fn simplify(&mut self, floor: &Rc<Floor>) -> Option<Poly> {
        let (x, k) = (&floor.numerator, floor.exponent);
        let mut largest: Vec<(u32, BigInt)> =
            x.terms().iter().map(|(monomial, it)| (low_zeros(it), it * self.monomials.most(*monomial))).collect();
        let most = largest.iter().map(|term| &term.1).sum::<BigInt>() >> k;
        if most.is_zero() {
            return Some(Poly::default());
        }
        // Low terms that add up to less than the step of the others carry nothing into them.
        largest.sort_by_key(|term| term.0);
        let (mut below, mut harmless) = (BigInt::ZERO, 0);
        for terms in largest.chunk_by(|a, b| a.0 == b.0) {
            if below.bits() <= terms[0].0.into() {
                harmless = terms[0].0;
            }
            terms.iter().for_each(|term| below += &term.1);
        }
        if harmless > 0 {
            return self.floor(&x.map(|it| if low_zeros(it) < harmless { BigInt::ZERO } else { it >> harmless }), k - harmless);
        }
        if let Some((unknown, inner)) = self.inner_floor(floor, &BigInt::one()) {
            // floor((floor(a / 2^j) + b) / 2^k) is floor((a + 2^j b) / 2^(j + k)).
            let b = x.clone() - Poly::of(unknown);
            return self.floor(&(inner.numerator.clone() + &b * &power(inner.exponent)), inner.exponent + k);
        }
        // floor(x / 2^k) is -1 - floor((-1 - x) / 2^k). Of the two, the one that can be joined is, and else the one whose
        // first coefficient is small is named.
        let half = power(k - 1);
        let first = x.terms().iter().find(|(monomial, it)| *monomial != Monomial::ONE && *it != half);
        if self.inner_floor(floor, &(power(k) - 1)).is_some() || first.is_some_and(|(_, it)| *it > half) {
            return Some(Poly::constant(-1) - self.floor(&(Poly::constant(-1) - x.clone()), k)?);
        }
        let unknown = self.monomials.unknown(most);
        self.named.push((unknown, floor.clone()));
        Some(Poly::of(unknown))
    }

    /// The latest floor that has this coefficient in `outer`.
    fn inner_floor(&self, outer: &Floor, coefficient: &BigInt) -> Option<(Monomial, Rc<Floor>)> {
        let terms = outer.numerator.terms().iter().rev().filter(|term| term.1 == *coefficient);
        let mut floors = terms.filter_map(|term| self.named.binary_search_by_key(&term.0, |named| named.0).ok());
        floors.next().map(|at| self.named[at].clone()).filter(|(_, it)| it.exponent + outer.exponent <= MOST_EXPONENT)
    }
}

fn low_zeros(coefficient: &BigInt) -> u32 {
    coefficient.trailing_zeros().unwrap_or(0) as u32
}
