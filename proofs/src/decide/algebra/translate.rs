//! From terms to polynomials that equal their unsigned values.

use std::collections::BTreeSet;
use std::time::Instant;

use mirtv_semantics::Prim;
use num_bigint::{BigInt, Sign};
use num_traits::{One, Signed, Zero};
use rustc_hash::{FxHashMap, FxHashSet};

use super::floors::Floors;
use super::poly::{Poly, power};
use super::quotient::{self, Division};
use crate::terms::graph::{Graph, Head, Term};

const MOST_MONOMIALS: usize = 2000;
/// A selection, or logic on bits, is opaque if its polynomial would have more monomials.
const MOST_OF_LOGIC: usize = 64;

/// A polynomial with bounds. They often know more than it shows: that a carry is 0 or 1, for one.
#[derive(Clone)]
struct Number {
    poly: Poly,
    least: BigInt,
    most: BigInt,
}

impl Number {
    fn constant(value: BigInt) -> Number {
        Number { poly: Poly::constant(value.clone()), least: value.clone(), most: value }
    }

    fn of_width(poly: Poly, width: u32) -> Number {
        Number { poly, least: BigInt::ZERO, most: power(width) - 1 }
    }

    fn plus(self, other: Number) -> Number {
        Number { poly: self.poly + other.poly, least: self.least + other.least, most: self.most + other.most }
    }

    fn minus(self, other: Number) -> Number {
        self.plus(Number { poly: -other.poly, least: -other.most, most: -other.least })
    }

    /// `factor` is not negative.
    fn scaled(&self, factor: &BigInt) -> Number {
        Number { poly: &self.poly * factor, least: &self.least * factor, most: &self.most * factor }
    }
}

/// What is known of a quotient by a constant, in the case at hand.
struct Quotient {
    divisor: BigInt,
    is_dividend_negative: bool,
}

/// Some bits of a dividend's term, from `low` up, and their value in the case at hand.
#[derive(Clone)]
struct Assumed {
    whole: Term,
    low: u32,
    count: u32,
    value: Number,
}

pub(super) struct Translation<'g> {
    graph: &'g Graph,
    floors: Floors,
    /// Where slices of a term begin and end.
    boundaries: FxHashMap<Term, BTreeSet<u32>>,
    /// The terms that dividends are made of. How they were computed is of no use.
    dividends: FxHashSet<Term>,
    assumed: Vec<Assumed>,
    quotients: FxHashMap<Term, Quotient>,
    values: FxHashMap<Term, Number>,
    /// Which of the polynomials for a quotient to take, and whether some quotient has more.
    spelling: usize,
    pub has_more_spellings: bool,
}

impl<'g> Translation<'g> {
    pub(super) fn new(graph: &'g Graph, cone: &[Term], spelling: usize, deadline: Instant) -> Self {
        let mut boundaries: FxHashMap<Term, BTreeSet<u32>> = FxHashMap::default();
        for &term in cone {
            let (whole, low) = graph.as_slice(term);
            if whole != term {
                boundaries.entry(whole).or_default().extend([low, low + graph[term].width]);
            }
        }
        let floors = Floors::new(deadline);
        Translation {
            graph,
            floors,
            boundaries,
            dividends: Default::default(),
            assumed: Default::default(),
            quotients: Default::default(),
            values: Default::default(),
            spelling,
            has_more_spellings: false,
        }
    }

    /// Takes the case in which the dividend has this sign, or is unsigned. It comes before any translation.
    ///
    /// The dividend becomes one unknown, of which its limbs are slices. The bounds of a floor of it are then exact.
    pub(super) fn assume(&mut self, division: &Division, sign: Option<Sign>) -> Option<()> {
        let (graph, width) = (self.graph, self.graph[division.dividend].width);
        let parts = graph.parts(division.dividend);
        let zeros = graph.high_zeros(division.dividend);
        let (first, largest) = match sign {
            None => (0, power(width - zeros) - 1),
            Some(Sign::NoSign) => (0, BigInt::ZERO),
            Some(Sign::Plus) => (1, power(width - zeros.max(1)) - 1),
            Some(Sign::Minus) => (1, power(width - 1)),
        };
        let step = if division.is_exact { division.divisor.abs() } else { BigInt::one() };
        let more: BigInt = largest / &step - first;
        let more = if more.is_positive() { Poly::of(self.floors.monomials.unknown(more)) } else { Poly::default() };
        let magnitude = &(Poly::constant(first) + more) * &step;
        let is_dividend_negative = sign == Some(Sign::Minus);
        let dividend = if is_dividend_negative { Poly::constant(power(width)) - magnitude } else { magnitude };
        let dividend = self.bounded(dividend);
        let mut start = 0;
        for part in parts {
            let (whole, low) = graph.as_slice(part);
            let count = graph[part].width;
            if graph.known(whole).is_none() && !matches!(graph.prim(whole), Some(Prim::Repeat(_))) {
                let value = self.slice(&dividend, start, count)?;
                self.boundaries.entry(whole).or_default().extend([low, low + count]);
                self.dividends.insert(whole);
                self.assumed.push(Assumed { whole, low, count, value });
            }
            start += count;
        }
        self.quotients.insert(division.term, Quotient { divisor: division.divisor.clone(), is_dividend_negative });
        Some(())
    }

    /// `None` if that is too much work.
    pub(super) fn poly(&mut self, root: Term) -> Option<Poly> {
        for term in self.graph.cone([root], |term| self.values.contains_key(&term) || self.dividends.contains(&term)) {
            if !self.values.contains_key(&term) {
                let value = self.translate(term).filter(|value| value.poly.len() <= MOST_MONOMIALS)?;
                self.values.insert(term, value);
            }
        }
        Some(self.values[&root].poly.clone())
    }

    pub(super) fn simplified(&mut self, poly: &Poly) -> Option<Poly> {
        self.floors.floor(poly, 0)
    }

    fn translate(&mut self, term: Term) -> Option<Number> {
        let (node, width) = (&self.graph[term], self.graph[term].width);
        let prim = match &node.head {
            Head::Constant(bits) => return Some(Number::constant(bits.unsigned().into())),
            Head::Prim(prim) if !self.dividends.contains(&term) => *prim,
            _ => return self.opaque(term),
        };
        let args: Vec<Number> = node.args.iter().map(|arg| self.values[arg].clone()).collect();
        let (a, b) = (args[0].clone(), args[args.len() - 1].clone());
        let (size, ones) = (a.poly.len() * b.poly.len(), power(width) - 1);
        let mask = node.args.iter().position(|&arg| matches!(self.graph.prim(arg), Some(Prim::Repeat(_))));
        Some(match (prim, mask) {
            (Prim::Add, _) => self.slice(&a.plus(b), 0, width)?,
            (Prim::Sub, _) => self.slice(&a.minus(b), 0, width)?,
            (Prim::Mul, _) if size <= MOST_MONOMIALS => {
                let product = self.times(&a, &b);
                self.slice(&product, 0, width)?
            }
            (Prim::UDiv | Prim::SDiv, _) => self.quotient(term, a).or_else(|| self.opaque(term))?,
            (Prim::Not, _) => Number::constant(ones).minus(a),
            (Prim::Repeat(_), _) => a.scaled(&ones),
            (Prim::Concat, _) => {
                let parts = node.args.iter().map(|&part| power(self.graph[part].width)).zip(args).rev();
                parts.fold(Number::constant(BigInt::ZERO), |high, (weight, part)| high.scaled(&weight).plus(part))
            }
            (Prim::Extract { low, .. }, _) => self.slice(&a, low, width)?,
            (Prim::Eq, _) if a.poly == b.poly => Number::constant(BigInt::one()),
            (Prim::Eq, _) if b.most.is_zero() => {
                Number::constant(BigInt::one()).plus(self.floor(&b.minus(a), self.graph[node.args[0]].width)?)
            }
            (Prim::Ult, _) => {
                Number::constant(BigInt::ZERO).minus(self.floor(&a.minus(b), self.graph[node.args[0]].width)?)
            }
            (Prim::Ite, _) if a.poly.len() * (args[1].poly.len() + b.poly.len()) <= MOST_OF_LOGIC => {
                self.select(&a, &args[1], &b)
            }
            (Prim::And | Prim::Or | Prim::Xor, _) if width == 1 && size <= MOST_OF_LOGIC => self.logic(prim, &a, b, 1),
            // A mask of one bit picks all or nothing, as the correction of a signed product does.
            (Prim::And | Prim::Or | Prim::Xor, Some(side)) if size <= MOST_MONOMIALS => {
                let bit = self.values[&self.graph[node.args[side]].args[0]].clone();
                self.logic(prim, &bit, args[1 - side].clone(), width)
            }
            _ => self.opaque(term)?,
        })
    }

    /// An unknown for each piece between the boundaries, so that slices need no floors.
    fn opaque(&mut self, term: Term) -> Option<Number> {
        let mut boundaries = self.boundaries.remove(&term).unwrap_or_default();
        boundaries.extend([0, self.graph[term].width]);
        let mut sum = Number::constant(BigInt::ZERO);
        for (&low, &high) in boundaries.iter().zip(boundaries.iter().skip(1)) {
            let assumed = self.assumed.iter().find(|it| it.whole == term && it.low <= low && high <= it.low + it.count);
            let piece = match assumed.cloned() {
                Some(assumed) => self.slice(&assumed.value, low - assumed.low, high - low)?,
                None => Number::of_width(Poly::of(self.floors.monomials.unknown(power(high - low) - 1)), high - low),
            };
            sum = sum.plus(piece.scaled(&power(low)));
        }
        Some(sum)
    }

    /// Signed division rounds towards zero, so it is that of the magnitudes.
    fn quotient(&mut self, term: Term, dividend: Number) -> Option<Number> {
        let Quotient { divisor, is_dividend_negative } = self.quotients.remove(&term)?;
        let width = self.graph[term].width;
        let x = if is_dividend_negative { Poly::constant(power(width)) - dividend.poly } else { dividend.poly };
        let spellings = quotient::spellings(&mut self.floors, &x, &divisor.abs())?;
        self.has_more_spellings |= spellings.len() > self.spelling + 1;
        let magnitude = spellings.into_iter().take(self.spelling + 1).next_back()?;
        let quotient = if is_dividend_negative == divisor.is_negative() { magnitude } else { -magnitude };
        self.slice(&self.bounded(quotient), 0, width)
    }

    fn bounded(&self, poly: Poly) -> Number {
        let [least, most] = self.floors.monomials.bounds(&poly);
        Number { poly, least, most }
    }

    /// Neither is negative.
    fn times(&mut self, a: &Number, b: &Number) -> Number {
        let poly = self.floors.monomials.times(&a.poly, &b.poly);
        Number { poly, least: &a.least * &b.least, most: &a.most * &b.most }
    }

    fn select(&mut self, bit: &Number, then: &Number, otherwise: &Number) -> Number {
        let change = self.floors.monomials.times(&bit.poly, &(then.poly.clone() - otherwise.poly.clone()));
        let (least, most) = ((&then.least).min(&otherwise.least).clone(), (&then.most).max(&otherwise.most).clone());
        Number { poly: otherwise.poly.clone() + change, least, most }
    }

    /// And, or, or xor of `x` with a run of one bit.
    fn logic(&mut self, prim: Prim, bit: &Number, x: Number, width: u32) -> Number {
        let (zero, ones) = (Number::constant(BigInt::ZERO), Number::constant(power(width) - 1));
        match prim {
            Prim::And => self.select(bit, &x, &zero),
            Prim::Or => self.select(bit, &ones, &x),
            _ => self.select(bit, &ones.minus(x.clone()), &x),
        }
    }

    fn floor(&mut self, x: &Number, k: u32) -> Option<Number> {
        let (least, most) = (&x.least >> k, &x.most >> k);
        let poly = if least == most { Poly::constant(least.clone()) } else { self.floors.floor(&x.poly, k)? };
        Some(Number { poly, least, most })
    }

    /// `width` bits of `x` in two's complement, from `low` up.
    fn slice(&mut self, x: &Number, low: u32, width: u32) -> Option<Number> {
        let (from, above) = (self.floor(x, low)?, self.floor(x, low + width)?);
        let is_within_a_period = above.least == above.most;
        let bits = from.minus(above.scaled(&power(width)));
        Some(if is_within_a_period { bits } else { Number::of_width(bits.poly, width) })
    }
}
