//! From terms to polynomials that equal their unsigned values.

use std::collections::BTreeSet;
use std::time::Instant;

use mirtv_semantics::Prim;
use num_bigint::BigInt;
use num_traits::Signed;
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
    /// That of the quotient, if the division is exact.
    magnitude: Option<Poly>,
}

pub(super) struct Translation<'g> {
    graph: &'g Graph,
    floors: Floors,
    /// Where slices of a term begin and end.
    seams: FxHashMap<Term, BTreeSet<u32>>,
    /// The terms that dividends are made of. How they were computed is of no use.
    dividends: FxHashSet<Term>,
    /// Bits of those that the case at hand gives a value: the term, the lowest bit, how many, and the value.
    assumed: Vec<(Term, u32, u32, Number)>,
    quotients: FxHashMap<Term, Quotient>,
    values: FxHashMap<Term, Number>,
}

impl<'g> Translation<'g> {
    pub(super) fn new(graph: &'g Graph, cone: &[Term], deadline: Instant) -> Self {
        let mut seams: FxHashMap<Term, BTreeSet<u32>> = FxHashMap::default();
        for &term in cone {
            let (whole, low) = graph.as_slice(term);
            if whole != term {
                seams.entry(whole).or_default().extend([low, low + graph[term].width]);
            }
        }
        let (dividends, assumed, quotients, values) = Default::default();
        Translation { graph, floors: Floors::new(deadline), seams, dividends, assumed, quotients, values }
    }

    /// Takes the case in which the dividend has this sign. It comes before any translation.
    pub(super) fn assume(&mut self, division: &Division, is_negative: bool) -> Option<()> {
        let (graph, width) = (self.graph, self.graph[division.dividend].width);
        let (mut start, mut magnitude) = (0, None);
        // An exact dividend is any multiple of the divisor. Of another, only the sign is known.
        let (low, known) = if division.is_exact {
            let (step, first) = (division.divisor.abs(), u32::from(is_negative));
            let last = (power(width - u32::from(division.is_signed)) - (1 - first)) / &step;
            let times = Poly::of(self.floors.monomials.unknown(last - first)) + Poly::constant(first);
            let multiple = &*magnitude.insert(times) * &step;
            let dividend = if is_negative { Poly::constant(power(width)) - multiple } else { multiple };
            (0, Number::of_width(dividend, width))
        } else {
            (width - u32::from(division.is_signed), Number::constant(is_negative.into()))
        };
        for part in graph.parts(division.dividend) {
            let (whole, offset) = graph.as_slice(part);
            let (from, end) = (low.max(start), start + graph[part].width);
            if graph.known(whole).is_none() && !matches!(graph.prim(whole), Some(Prim::Repeat(_))) {
                self.dividends.insert(whole);
                if from < end {
                    let (at, count) = (offset + from - start, end - from);
                    let value = self.slice(&known, from - low, count)?;
                    self.seams.entry(whole).or_default().extend([at, at + count]);
                    self.assumed.push((whole, at, count, value));
                }
            }
            start = end;
        }
        let quotient = Quotient { divisor: division.divisor.clone(), is_dividend_negative: is_negative, magnitude };
        self.quotients.insert(division.term, quotient);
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

    /// An unknown for each piece between the seams, so that slices need no floors.
    fn opaque(&mut self, term: Term) -> Option<Number> {
        let mut seams = self.seams.remove(&term).unwrap_or_default();
        seams.extend([0, self.graph[term].width]);
        let mut sum = Number::constant(BigInt::ZERO);
        for (&low, &high) in seams.iter().zip(seams.iter().skip(1)) {
            let assumed = self.assumed.iter().find(|it| it.0 == term && it.1 <= low && high <= it.1 + it.2);
            let piece = match assumed.cloned() {
                Some((_, start, _, value)) => self.slice(&value, low - start, high - low)?,
                None => Number::of_width(Poly::of(self.floors.monomials.unknown(power(high - low) - 1)), high - low),
            };
            sum = sum.plus(piece.scaled(&power(low)));
        }
        Some(sum)
    }

    /// Signed division rounds towards zero, so it is that of the magnitudes.
    fn quotient(&mut self, term: Term, dividend: Number) -> Option<Number> {
        let Quotient { divisor, is_dividend_negative, magnitude } = self.quotients.remove(&term)?;
        let width = self.graph[term].width;
        let x = if is_dividend_negative { Poly::constant(power(width)) - dividend.poly } else { dividend.poly };
        let magnitude = magnitude.or_else(|| quotient::find(&mut self.floors, &x, &divisor.abs()))?;
        let poly = if is_dividend_negative == divisor.is_negative() { magnitude } else { -magnitude };
        let [least, most] = self.floors.monomials.bounds(&poly);
        self.slice(&Number { poly, least, most }, 0, width)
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
