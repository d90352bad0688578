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
use crate::terms::graph::Graph;

/// Each signed division triples the cases.
const MOST_CASES: usize = 81;
/// A quotient that is 0 or 1 can equal several floors by chance. So many are tried.
const MOST_SPELLINGS: usize = 4;

/// Of the conditions, only that a division is exact is used, and of the mask only its top. That makes the claim stronger.
pub(crate) fn prove(graph: &Graph, lemma: &Lemma, deadline: Instant) -> bool {
    let cone = graph.full_cone([lemma.left, lemma.right]);
    let divisions: Vec<Division> = cone.iter().filter_map(|&term| Division::of(graph, lemma, term)).collect();
    let cases = divisions.iter().fold(1, |count: usize, division| count.saturating_mul(division.signs(graph).len()));
    if cases > MOST_CASES {
        return false;
    }
    let mask = lemma.mask.and_then(|mask| graph.known(mask));
    let width = mask.map_or(graph[lemma.left].width, |mask| mask.unsigned().bits() as u32);
    // `None` if no later spelling can do better.
    let holds = |mut case: usize, spelling: usize| {
        let mut translation = Translation::new(graph, &cone, spelling, deadline);
        for division in &divisions {
            let signs = division.signs(graph);
            translation.assume(division, signs[case % signs.len()])?;
            case /= signs.len();
        }
        // The right side is the lowered one. It comes first, so that a quotient finds the floors that it has made.
        let (right, left) = (translation.poly(lemma.right)?, translation.poly(lemma.left)?);
        // The low bits of two numbers are equal if the numbers are congruent.
        let are_equal = translation.simplified(&(left - right))?.is_multiple_of_power(width);
        (are_equal || translation.has_more_spellings).then_some(are_equal)
    };
    let holds_somehow = |case| (0..MOST_SPELLINGS).map_while(|spelling| holds(case, spelling)).any(|it| it);
    (0..cases).all(holds_somehow)
}
