//! Polynomials over the integers, whose unknowns each lie between 0 and a bound.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) fn power(exponent: u32) -> BigInt {
    BigInt::one() << exponent
}

/// A product of unknowns, by its place in [`Monomials`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Monomial(usize);

impl Monomial {
    pub(super) const ONE: Monomial = Monomial(0);
}

/// Monomials in their order, each with a coefficient that is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Poly(Vec<(Monomial, BigInt)>);

impl Poly {
    pub(super) fn constant(value: impl Into<BigInt>) -> Poly {
        Poly::from_sorted([(Monomial::ONE, value.into())])
    }

    pub(super) fn of(monomial: Monomial) -> Poly {
        Poly(vec![(monomial, BigInt::one())])
    }

    fn from_sorted(terms: impl IntoIterator<Item = (Monomial, BigInt)>) -> Poly {
        Poly(terms.into_iter().filter(|(_, coefficient)| !coefficient.is_zero()).collect())
    }

    pub(super) fn terms(&self) -> &[(Monomial, BigInt)] {
        &self.0
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn coefficient(&self, monomial: Monomial) -> BigInt {
        self.0.binary_search_by_key(&monomial, |term| term.0).map_or_else(|_| BigInt::ZERO, |at| self.0[at].1.clone())
    }

    /// The same monomials with other coefficients.
    pub(super) fn map(&self, mut change: impl FnMut(&BigInt) -> BigInt) -> Poly {
        Poly::from_sorted(self.0.iter().map(|(monomial, coefficient)| (*monomial, change(coefficient))))
    }

    /// `whole` and `rest` in `2^k whole + rest`, where each coefficient of `rest` is positive and below `2^k`.
    pub(super) fn split(&self, k: u32) -> (Poly, Poly) {
        let mask = power(k) - 1;
        let is_small = |coefficient: &BigInt| coefficient.is_positive() && coefficient.bits() <= k.into();
        (
            self.map(|coefficient| if is_small(coefficient) { BigInt::ZERO } else { coefficient >> k }),
            self.map(|coefficient| if is_small(coefficient) { coefficient.clone() } else { coefficient & &mask }),
        )
    }

    pub(super) fn is_multiple_of_power(&self, k: u32) -> bool {
        self.0.iter().all(|(_, coefficient)| coefficient.trailing_zeros() >= Some(k.into()))
    }
}

impl Add for Poly {
    type Output = Poly;

    fn add(self, other: Poly) -> Poly {
        let mut sum = Vec::with_capacity(self.len() + other.len());
        let mut left = self.0.into_iter().peekable();
        let mut right = other.0.into_iter().peekable();
        while let Some((a, b)) = left.peek().zip(right.peek()) {
            sum.extend(match a.0.cmp(&b.0) {
                Ordering::Less => left.next(),
                Ordering::Greater => right.next(),
                Ordering::Equal => {
                    left.next().zip(right.next()).map(|(a, b)| (a.0, a.1 + b.1)).filter(|sum| !sum.1.is_zero())
                }
            });
        }
        sum.extend(left.chain(right));
        Poly(sum)
    }
}

impl Neg for Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        Poly(self.0.into_iter().map(|(monomial, coefficient)| (monomial, -coefficient)).collect())
    }
}

impl Sub for Poly {
    type Output = Poly;

    fn sub(self, other: Poly) -> Poly {
        self + -other
    }
}

impl Mul<&BigInt> for &Poly {
    type Output = Poly;

    fn mul(self, factor: &BigInt) -> Poly {
        self.map(|coefficient| coefficient * factor)
    }
}

/// The unknowns of a product, sorted.
type Factors = SmallVec<[Monomial; 2]>;

struct Product {
    factors: Factors,
    /// The largest value that it can have.
    most: BigInt,
}

/// Each unknown, and each product of unknowns that has come up.
pub(super) struct Monomials {
    each: Vec<Product>,
    products: FxHashMap<Factors, Monomial>,
}

impl Monomials {
    pub(super) fn new() -> Monomials {
        Monomials {
            each: vec![Product { factors: Factors::new(), most: BigInt::one() }],
            products: FxHashMap::default(),
        }
    }

    /// A new integer from 0 to `most`.
    pub(super) fn unknown(&mut self, most: BigInt) -> Monomial {
        let unknown = Monomial(self.each.len());
        self.each.push(Product { factors: [unknown][..].into(), most });
        unknown
    }

    pub(super) fn most(&self, monomial: Monomial) -> &BigInt {
        &self.each[monomial.0].most
    }

    /// No value of `poly` is below the first or above the second.
    pub(super) fn bounds(&self, poly: &Poly) -> [BigInt; 2] {
        let mut least = poly.coefficient(Monomial::ONE);
        let mut most = least.clone();
        for (monomial, coefficient) in poly.terms().iter().filter(|(monomial, _)| *monomial != Monomial::ONE) {
            let bound = if coefficient.is_positive() { &mut most } else { &mut least };
            *bound += coefficient * self.most(*monomial);
        }
        [least, most]
    }

    pub(super) fn times(&mut self, a: &Poly, b: &Poly) -> Poly {
        let pairs = a.0.iter().flat_map(|left| b.0.iter().map(move |right| (left, right)));
        let mut terms: Vec<(Monomial, BigInt)> = pairs.map(|((x, p), (y, q))| (self.product(*x, *y), p * q)).collect();
        terms.sort_by_key(|term| term.0);
        let like_terms = terms.chunk_by(|a, b| a.0 == b.0);
        Poly::from_sorted(like_terms.map(|terms| (terms[0].0, terms.iter().map(|term| &term.1).sum())))
    }

    fn product(&mut self, a: Monomial, b: Monomial) -> Monomial {
        let mut factors: Factors = self.each[a.0].factors.iter().chain(&self.each[b.0].factors).copied().collect();
        factors.sort_unstable();
        // A bit is its own square.
        factors.dedup_by(|a, b| a == b && self.most(*a).is_one());
        match factors[..] {
            [] => Monomial::ONE,
            [unknown] => unknown,
            _ => *self.products.entry(factors).or_insert_with_key(|factors| {
                let most = factors.iter().map(|factor| &self.each[factor.0].most).product();
                self.each.push(Product { factors: factors.clone(), most });
                Monomial(self.each.len() - 1)
            }),
        }
    }
}
