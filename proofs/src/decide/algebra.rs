//! Proves a lemma about sums of partial products, which no solver can do at real widths.
//!
//! Each term becomes a polynomial over the integers that equals its unsigned value exactly. Wrapping is explicit:
//! `x mod 2^k` is `x - 2^k floor(x / 2^k)`, and each such floor is an unknown of its own, named by a normal form of `x`.
//! Carries then cancel against the high halves that they go into. The lemma holds if both sides give one polynomial.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use mirtv_semantics::Prim;
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;

use crate::decide::lemma::Lemma;
use crate::terms::graph::{Graph, Head, Term};

const MOST_MONOMIALS: usize = 1000;
/// Monomials that may pass through `floor`, in all.
const MOST_WORK: usize = 200_000;

/// The conditions and the mask go unused, which only makes the claim stronger.
pub(crate) fn prove(graph: &Graph, lemma: &Lemma, deadline: Instant) -> bool {
    let cone = graph.cone([lemma.left, lemma.right], |_| false);
    let mut algebra = Algebra {
        graph,
        unknowns: Vec::new(),
        floors: BTreeMap::new(),
        seams: FxHashMap::default(),
        values: FxHashMap::default(),
        work: 0,
    };
    for &term in &cone {
        if let (whole, low) = graph.as_slice(term)
            && whole != term
        {
            algebra.seams.entry(whole).or_default().extend([low, low + graph[term].width]);
        }
    }
    for term in cone {
        let value = algebra.translate(term);
        if value.0.len() > MOST_MONOMIALS || algebra.work > MOST_WORK || Instant::now() > deadline {
            return false;
        }
        algebra.values.insert(term, value);
    }
    // Both values lie in the same range of 2^width integers, so they are equal if they are congruent.
    let (difference, width) =
        (algebra.values[&lemma.left].plus(&algebra.values[&lemma.right], &-BigInt::one()), graph[lemma.left].width);
    difference.0.values().all(|coefficient| coefficient.trailing_zeros() >= Some(width.into()))
}

/// Coefficients, none of them zero, by sorted lists of unknowns.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Poly(BTreeMap<Vec<usize>, BigInt>);

fn power(exponent: u32) -> BigInt {
    BigInt::one() << exponent
}

impl Poly {
    fn constant(value: BigInt) -> Poly {
        let mut poly = Poly::default();
        poly.add(Vec::new(), value);
        poly
    }

    fn add(&mut self, monomial: Vec<usize>, coefficient: BigInt) {
        let sum = self.0.remove(&monomial).unwrap_or_default() + coefficient;
        if !sum.is_zero() {
            self.0.insert(monomial, sum);
        }
    }

    /// `self + factor * other`.
    fn plus(&self, other: &Poly, factor: &BigInt) -> Poly {
        let mut sum = self.clone();
        other.0.iter().for_each(|(monomial, coefficient)| sum.add(monomial.clone(), coefficient * factor));
        sum
    }
}

/// An integer from 0 to `most`.
struct Unknown {
    most: BigInt,
    /// For `floor(x / 2^k)`, `x` and `k`.
    floor_of: Option<(Poly, u32)>,
}

struct Algebra<'g> {
    graph: &'g Graph,
    unknowns: Vec<Unknown>,
    floors: BTreeMap<(Poly, u32), Poly>,
    /// Where slices of a term begin and end.
    seams: FxHashMap<Term, BTreeSet<u32>>,
    values: FxHashMap<Term, Poly>,
    work: usize,
}

impl Algebra<'_> {
    fn translate(&mut self, term: Term) -> Poly {
        let node = &self.graph[term];
        let args: Vec<Poly> = node.args.iter().map(|arg| self.values[arg].clone()).collect();
        let (one, minus, all_ones) = (BigInt::one(), -BigInt::one(), power(node.width) - 1);
        let prim = match &node.head {
            Head::Constant(bits) => return Poly::constant(bits.unsigned().into()),
            Head::Prim(prim) => *prim,
            _ => return self.opaque(term),
        };
        match prim {
            Prim::Add => self.wrap(&args[0].plus(&args[1], &one), node.width),
            Prim::Sub => self.wrap(&args[0].plus(&args[1], &minus), node.width),
            Prim::Mul if args[0].0.len() * args[1].0.len() <= MOST_MONOMIALS => {
                self.wrap(&self.times(&args[0], &args[1]), node.width)
            }
            Prim::Not => Poly::constant(all_ones).plus(&args[0], &minus),
            Prim::Repeat(_) => Poly::default().plus(&args[0], &all_ones),
            Prim::Concat => node
                .args
                .iter()
                .zip(&args)
                .rev()
                .fold(Poly::default(), |high, (&part, value)| value.plus(&high, &power(self.graph[part].width))),
            Prim::Extract { low, width } => {
                self.floor(&args[0], low).plus(&self.floor(&args[0], low + width), &-power(width))
            }
            Prim::Ult => Poly::default()
                .plus(&self.floor(&args[0].plus(&args[1], &minus), self.graph[node.args[0]].width), &minus),
            Prim::Ite if args[1].0.len() + args[2].0.len() <= 16 => {
                args[2].plus(&self.times(&args[0], &args[1].plus(&args[2], &minus)), &one)
            }
            Prim::And | Prim::Or | Prim::Xor if node.width == 1 && args[0].0.len() * args[1].0.len() <= 64 => {
                let both = self.times(&args[0], &args[1]);
                if prim == Prim::And {
                    both
                } else {
                    args[0].plus(&args[1], &one).plus(&both, &BigInt::from(if prim == Prim::Or { -1 } else { -2 }))
                }
            }
            // A mask of one bit picks all or nothing, as the correction of a signed product does.
            Prim::And => {
                match node.args.iter().position(|&arg| matches!(self.graph.prim(arg), Some(Prim::Repeat(_)))) {
                    Some(side) => self.times(&self.values[&self.graph[node.args[side]].args[0]], &args[1 - side]),
                    None => self.opaque(term),
                }
            }
            _ => self.opaque(term),
        }
    }

    fn unknown(&mut self, most: BigInt, floor_of: Option<(Poly, u32)>) -> Poly {
        self.unknowns.push(Unknown { most, floor_of });
        Poly([(vec![self.unknowns.len() - 1], BigInt::one())].into())
    }

    /// An unknown for each piece between the seams, so that slices need no floors.
    fn opaque(&mut self, term: Term) -> Poly {
        let mut seams = self.seams.remove(&term).unwrap_or_default();
        seams.extend([0, self.graph[term].width]);
        let ranges = seams.iter().zip(seams.iter().skip(1));
        ranges.fold(Poly::default(), |sum, (&low, &high)| {
            sum.plus(&self.unknown(power(high - low) - 1, None), &power(low))
        })
    }

    fn times(&self, a: &Poly, b: &Poly) -> Poly {
        let mut product = Poly::default();
        for ((x, p), (y, q)) in a.0.iter().flat_map(|left| b.0.iter().map(move |right| (left, right))) {
            let mut monomial = [&x[..], &y[..]].concat();
            monomial.sort_unstable();
            // A bit is its own square.
            monomial.dedup_by(|a, b| a == b && self.unknowns[*a].most.is_one());
            product.add(monomial, p * q);
        }
        product
    }

    fn wrap(&mut self, x: &Poly, width: u32) -> Poly {
        x.plus(&self.floor(x, width), &-power(width))
    }

    /// `floor(x / 2^k)`.
    fn floor(&mut self, x: &Poly, k: u32) -> Poly {
        self.work += x.0.len() + 1;
        if self.work > MOST_WORK {
            // The proof is given up once this term is done.
            return Poly::default();
        }
        // Multiples of 2^k move out whole. What stays has positive coefficients, so it is never negative.
        let (mut whole, mut rest) = (Poly::default(), Poly::default());
        for (monomial, coefficient) in &x.0 {
            let quotient: BigInt = coefficient >> k;
            rest.add(monomial.clone(), coefficient - (&quotient << k));
            whole.add(monomial.clone(), quotient);
        }
        debug_assert!(rest.0.values().all(Signed::is_positive));
        whole.plus(&self.floor_of_rest(rest, k), &BigInt::one())
    }

    fn floor_of_rest(&mut self, rest: Poly, k: u32) -> Poly {
        let largest = |(monomial, coefficient): (&Vec<usize>, &BigInt)| {
            monomial.iter().fold(coefficient.clone(), |all, &unknown| all * &self.unknowns[unknown].most)
        };
        let most: BigInt = rest.0.iter().map(largest).sum::<BigInt>() >> k;
        if most.is_zero() {
            return Poly::default();
        }
        // Low terms that add up to less than the step of the others carry nothing into them.
        let zeros = |coefficient: &BigInt| coefficient.trailing_zeros().unwrap_or(0) as u32;
        let steps: BTreeSet<u32> = rest.0.values().map(zeros).filter(|&step| step > 0).collect();
        let is_harmless = |&step: &u32| {
            rest.0.iter().filter(|(_, coefficient)| zeros(coefficient) < step).map(largest).sum::<BigInt>()
                < power(step)
        };
        if let Some(step) = steps.into_iter().rev().find(is_harmless) {
            let high = rest.0.iter().filter(|(_, coefficient)| zeros(coefficient) >= step);
            return self.floor(
                &Poly(high.map(|(monomial, coefficient)| (monomial.clone(), coefficient >> step)).collect()),
                k - step,
            );
        }
        // floor(x / 2^k) is -1 - floor((-1 - x) / 2^k). Of the two, the one whose first coefficient is small is named.
        let half = power(k - 1);
        if rest
            .0
            .iter()
            .find(|(monomial, coefficient)| !monomial.is_empty() && **coefficient != half)
            .is_some_and(|(_, coefficient)| *coefficient > half)
        {
            let minus_one = Poly::constant(-BigInt::one());
            return minus_one.plus(&self.floor(&minus_one.plus(&rest, &-BigInt::one()), k), &-BigInt::one());
        }
        let key = (rest, k);
        if let Some(known) = self.floors.get(&key) {
            return known.clone();
        }
        // floor((floor(a / 2^j) + b) / 2^k) is floor((a + 2^j b) / 2^(j + k)).
        let inner = key.0.0.iter().rev().find_map(|(monomial, coefficient)| match monomial[..] {
            [unknown] if coefficient.is_one() => Some((monomial.clone(), self.unknowns[unknown].floor_of.clone()?)),
            _ => None,
        });
        let result = match inner.filter(|(_, (_, j))| j + k <= 4096) {
            Some((monomial, (a, j))) => {
                let mut b = key.0.clone();
                b.0.remove(&monomial);
                self.floor(&a.plus(&b, &power(j)), j + k)
            }
            None => self.unknown(most, Some(key.clone())),
        };
        self.floors.insert(key, result.clone());
        result
    }
}
