//! `floor(x / 2^k)` as a polynomial, in a form that is the same however the sum `x` was split into carries.

use std::borrow::Cow;
use std::rc::Rc;
use std::time::Instant;

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;

use super::poly::{Monomial, Monomials, Poly, power};

/// Monomials that may pass through [`Floors::floor`], in all. Some two million take a second.
const MOST_WORK: usize = 1_000_000;
const DEEPEST: usize = 200;
const WORK_BETWEEN_LOOKS: usize = 4096;
/// A floor is looked into for bounds if its numerator has no more monomials.
const MOST_OF_BOUNDED: usize = 6;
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
    /// Polynomials that are 0. Each says that a floor is the sum of its two halves, one rounded each way.
    halvings: Vec<Poly>,
    work: usize,
    /// How many floors are being simplified, one for the other.
    depth: usize,
    deadline: Instant,
}

impl Floors {
    pub(super) fn new(deadline: Instant) -> Floors {
        Floors {
            monomials: Monomials::new(),
            named: Default::default(),
            values: Default::default(),
            halvings: Default::default(),
            work: 0,
            depth: 0,
            deadline,
        }
    }

    pub(super) fn all_named(&self) -> &[(Monomial, Rc<Floor>)] {
        &self.named
    }

    fn named(&self, unknown: Monomial) -> Option<&(Monomial, Rc<Floor>)> {
        self.named.binary_search_by_key(&unknown, |&(monomial, _)| monomial).ok().map(|at| &self.named[at])
    }

    /// `floor(x / 2^k)`. `None` once work or time has run out.
    pub(super) fn floor(&mut self, x: &Poly, k: u32) -> Option<Poly> {
        let x = if self.depth == 0 { &*self.with_halves_joined(x) } else { x };
        if k == 0 {
            return Some(x.clone());
        }
        let before = self.work;
        self.work += x.len() + 1;
        let is_due = before / WORK_BETWEEN_LOOKS != self.work / WORK_BETWEEN_LOOKS;
        if self.work > MOST_WORK || self.depth > DEEPEST || is_due && Instant::now() > self.deadline {
            return None;
        }
        // Multiples of 2^k move out whole. What stays has positive coefficients, so it is never negative.
        let (whole, numerator) = x.split(k);
        let floor = Floor { numerator, exponent: k };
        if let Some(known) = self.values.get(&floor) {
            return Some(whole + known.clone());
        }
        let floor = Rc::new(floor);
        self.depth += 1;
        let value = self.simplify(&floor);
        self.depth -= 1;
        let value = value?;
        self.values.insert(floor, value.clone());
        Some(whole + value)
    }

    /// `x`, with one floor wherever it has two of the three in a halving.
    fn with_halves_joined<'p>(&self, x: &'p Poly) -> Cow<'p, Poly> {
        self.halvings.iter().fold(Cow::Borrowed(x), |x, zero| {
            let floors = zero
                .terms()
                .iter()
                .filter(|(monomial, sign)| self.named(*monomial).is_some() && sign.magnitude().is_one());
            let shares: Vec<BigInt> = floors.map(|(floor, sign)| x.coefficient(*floor) * sign).collect();
            let is_common = |share: &&BigInt| !share.is_zero() && shares.iter().filter(|it| it == share).count() > 1;
            match shares.iter().find(is_common) {
                Some(share) => Cow::Owned(x.into_owned() - zero * share),
                None => x,
            }
        })
    }

    fn simplify(&mut self, floor: &Rc<Floor>) -> Option<Poly> {
        let (x, k) = (&floor.numerator, floor.exponent);
        // For each term, the low zeros of its coefficient and its largest value.
        let mut largest: Vec<(u32, BigInt)> =
            x.terms().iter().map(|(monomial, it)| (low_zeros(it), it * self.monomials.most(*monomial))).collect();
        let most = largest.iter().map(|(_, value)| value).sum::<BigInt>() >> k;
        if most.is_zero() {
            return Some(Poly::default());
        }
        // Low terms that add up to less than the step of the others carry nothing into them.
        largest.sort_by_key(|&(zeros, _)| zeros);
        let mut below = BigInt::ZERO;
        let mut harmless = 0;
        for terms in largest.chunk_by(|(a, _), (b, _)| a == b) {
            let (zeros, _) = terms[0];
            if below.bits() <= zeros.into() {
                harmless = zeros;
            }
            terms.iter().for_each(|(_, value)| below += value);
        }
        if harmless > 0 {
            return self.floor(
                &x.map(|it| if low_zeros(it) < harmless { BigInt::ZERO } else { it >> harmless }),
                k - harmless,
            );
        }
        if let Some(value) = self.by_bounds(x, k) {
            return Some(value);
        }
        // All that is left of a number from -2^j to 2^j is its sign, for any exponent from j up.
        if x.len() <= MOST_OF_BOUNDED {
            let (whole, small) = with_signed_coefficients(x, k);
            let [least, most] = self.monomials.bounds(&small);
            let j = (BigInt::from(-1) - least).max(most).bits() as u32;
            if j < k {
                return Some(whole + self.floor(&small, j)?);
            }
        }
        // floor(x / 2^k) is -1 - floor((-1 - x) / 2^k). Of the two, the one that can be joined is, and else the one whose
        // first coefficient is small is named.
        let (inner, half) = (self.inner_floor(floor), power(k - 1));
        let is_flipped = match &inner {
            Some((unknown, _)) => !x.coefficient(*unknown).is_one(),
            None => x.terms().iter().find(|(it, c)| *it != Monomial::ONE && *c != half).is_some_and(|(_, c)| *c > half),
        };
        if is_flipped {
            return Some(Poly::constant(-1) - self.floor(&(Poly::constant(-1) - x.clone()), k)?);
        }
        if let Some((unknown, inner)) = inner {
            return self.join(floor, unknown, &inner);
        }
        let unknown = self.monomials.unknown(most);
        self.named.push((unknown, floor.clone()));
        Some(Poly::of(unknown))
    }

    /// The latest floor whose coefficient in `outer` is 1, or stands for -1.
    fn inner_floor(&self, outer: &Floor) -> Option<(Monomial, Rc<Floor>)> {
        let minus_one = power(outer.exponent) - 1;
        let units = outer.numerator.terms().iter().rev().filter(|(_, it)| it.is_one() || *it == minus_one);
        let latest = units.filter_map(|&(monomial, _)| self.named(monomial)).next();
        latest.filter(|(_, inner)| inner.exponent + outer.exponent <= MOST_EXPONENT).cloned()
    }

    /// floor((floor(a / 2^j) + b) / 2^k) is floor((a + 2^j b) / 2^(j + k)). `unknown` is the inner floor.
    fn join(&mut self, outer: &Floor, unknown: Monomial, inner: &Floor) -> Option<Poly> {
        let a = &inner.numerator;
        let j = inner.exponent;
        let k = outer.exponent;
        let b = &(outer.numerator.clone() - Poly::of(unknown)) * &power(j);
        let joined = self.floor(&(a.clone() + b.clone()), j + k)?;
        if k == 1 {
            // (b + f) / 2 and (b - f) / 2 are f apart, and either may be the one that goes on.
            let other = self.floor(&(Poly::constant(power(j) - 1) - a.clone() + b), j + 1)?;
            self.halvings.push(joined.clone() - other - Poly::of(unknown));
        }
        Some(joined)
    }

    /// The floor of a short `x` with one floor in it, if that keeps `x` small, as a quotient does in a remainder.
    fn by_bounds(&self, x: &Poly, k: u32) -> Option<Poly> {
        let (unknown, inner) = x.terms().iter().rev().find_map(|&(monomial, _)| self.named(monomial))?;
        if x.len().max(inner.numerator.len()) > MOST_OF_BOUNDED {
            return None;
        }
        let (whole, small) = with_signed_coefficients(x, k);
        // 2^j times the inner floor is its numerator, less a fraction from 0 to 2^j - 1.
        let (factor, j) = (small.coefficient(*unknown), inner.exponent);
        let others = small - &Poly::of(*unknown) * &factor;
        let [mut least, mut most] = self.monomials.bounds(&(&others * &power(j) + &inner.numerator * &factor));
        let fraction = &factor * (power(j) - 1);
        if factor.is_negative() {
            most -= fraction;
        } else {
            least -= fraction;
        }
        // `small` is an integer, so its least value rounds up.
        let (least, most): (BigInt, BigInt) = ((least + power(j) - 1) >> (j + k), most >> (j + k));
        (least == most).then(|| whole + Poly::constant(least))
    }
}

/// `whole` and `small` in `2^k whole + small`, where coefficients near `2^k` have become negative ones.
fn with_signed_coefficients(x: &Poly, k: u32) -> (Poly, Poly) {
    let whole = x.map(|coefficient| coefficient >> (k - 1));
    let small = x.clone() - &whole * &power(k);
    (whole, small)
}

fn low_zeros(coefficient: &BigInt) -> u32 {
    coefficient.trailing_zeros().unwrap_or(0) as u32
}
