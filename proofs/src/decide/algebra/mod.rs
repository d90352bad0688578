//! Proves a lemma about sums of partial products, or a quotient by a constant, which no solver can do at real widths.
//!
//! Each term becomes a polynomial over the integers that equals its unsigned value exactly. Wrapping is explicit:
//! `x mod 2^k` is `x - 2^k floor(x / 2^k)`, and each such floor is an unknown of its own, named by a normal form of `x`.
//! Carries then cancel against the high halves that they go into. The lemma holds if both sides give one polynomial.

mod floors;
mod poly;
mod quotient;
#[cfg(test)]
mod tests;
mod translate;

use std::time::Instant;

use quotient::Division;
use translate::Translation;

use crate::decide::lemma::Lemma;
use crate::terms::graph::{Graph, Term};

/// Each signed division doubles the cases.
const MOST_SIGNED_DIVISIONS: usize = 4;

/// Of the conditions, only that a division is exact is used, and of the mask only its top. That makes the claim stronger.
pub(crate) fn prove(graph: &Graph, lemma: &Lemma, deadline: Instant) -> bool {
    let cone = graph.cone([lemma.left, lemma.right], |_| false);
    let divisions: Vec<Division> = cone.iter().filter_map(|&term| Division::of(graph, lemma, term)).collect();
    let signed: Vec<Term> = divisions.iter().filter(|it| it.may_be_negative(graph)).map(|it| it.term).collect();
    let mask = lemma.mask.and_then(|mask| graph.known(mask));
    let width = mask.map_or(graph[lemma.left].width, |mask| mask.unsigned().bits() as u32);
    let holds = |signs: usize| {
        let is_negative = |division: &Division| {
            signed.iter().position(|&term| term == division.term).is_some_and(|at| signs >> at & 1 == 1)
        };
        let mut translation = Translation::new(graph, &cone, deadline);
        divisions.iter().try_for_each(|division| translation.assume(division, is_negative(division)))?;
        // The right side is the lowered one. It comes first, so that a quotient finds the floors that it has made.
        let (right, left) = (translation.poly(lemma.right)?, translation.poly(lemma.left)?);
        // The low bits of two numbers are equal if the numbers are congruent.
        (left - right).is_multiple_of_power(width).then_some(())
    };
    signed.len() <= MOST_SIGNED_DIVISIONS && (0..1 << signed.len()).all(|signs| holds(signs).is_some())
}
