//! Guesses which bits of the source's phis each phi of the target holds.
//!
//! Passes split and widen phis, and keep their bits in order. So each phi of the target takes, piece by piece, the next
//! bits of some phi of the source that have agreed with it wherever both were seen.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use mirtv_semantics::{Bits, Header, Invariant, Outcome, PhiBits, PhiPiece, Prim, Value, Visit};
use rustc_hash::FxHashMap;

use crate::InternalError;
use crate::decide::solver::Answer;
use crate::kernel::Kernel;
use crate::terms::term;

/// That `bits` bits of a phi of the target, from `low` up, are those of a phi of the source.
#[derive(Clone, Copy)]
pub(crate) struct Guess {
    header: Header,
    index: usize,
    low: u32,
    bits: u32,
    equals: PhiBits,
}

/// The widths of the phis at each header.
pub(crate) struct Shape(BTreeMap<Header, Vec<u32>>);

impl Shape {
    pub(crate) fn of(outcome: &Outcome) -> Shape {
        Shape(
            outcome.visits.iter().map(|visit| (visit.header, visit.phis.iter().map(Value::width).collect())).collect(),
        )
    }
}

pub(crate) fn guess(
    [source, target]: &[Shape; 2],
    mut is_plausible: impl FnMut(Guess) -> Result<bool, InternalError>,
) -> Result<Option<Invariant>, InternalError> {
    let mut phis = FxHashMap::default();
    for (&header, widths) in &target.0 {
        let source_widths = source.0.get(&header).map_or(&[][..], Vec::as_slice);
        // For each phi of the source, how many of its bits have been taken.
        let mut taken = vec![0; source_widths.len()];
        for (index, &width) in widths.iter().enumerate() {
            let (mut pieces, mut low) = (Vec::new(), 0);
            while low < width {
                let mut piece = PhiPiece { bits: width - low, equals: None };
                for (bits, equals) in candidates(source_widths, &taken, width - low, low == 0) {
                    if is_plausible(Guess { header, index, low, bits, equals })? {
                        taken[equals.index] += bits;
                        piece = PhiPiece { bits, equals: Some(equals) };
                        break;
                    }
                }
                low += piece.bits;
                pieces.push(piece);
            }
            phis.insert((header, index), pieces);
        }
    }
    Ok(Invariant::new(phis))
}

/// The next bits of each phi of the source, at likely sizes of at most `room`. Those of a phi that is used up whole come
/// first, the earliest first, and then the rest, the widest first.
fn candidates(widths: &[u32], taken: &[u32], room: u32, may_be_boolean: bool) -> Vec<(u32, PhiBits)> {
    let mut found = Vec::new();
    for (index, (&width, &low)) in widths.iter().zip(taken).enumerate() {
        let most = (width - low).min(room);
        let smaller = [64, 32, 16, 8, 1].into_iter().filter(|&bits| bits < most);
        let sizes = [most].into_iter().chain(smaller).filter(|&bits| bits > 1 || bits == 1 && may_be_boolean);
        found.extend(sizes.map(|bits| (bits, PhiBits { index, width, low })));
    }
    let is_as_wide_as_can_be = |bits: u32, from: PhiBits| bits == (from.width - from.low).min(room);
    found.sort_by_key(|&(bits, from)| if is_as_wide_as_can_be(bits, from) { None } else { Some(Reverse(bits)) });
    found
}

/// The visits that both functions make alike, from the start on.
fn in_step<'o, 'a>(
    source: &'o Outcome<'a>,
    target: &'o Outcome<'a>,
) -> impl Iterator<Item = (&'o Visit<'a>, &'o Visit<'a>)> {
    source.visits.iter().zip(&target.visits).take_while(|(from, to)| (from.header, from.round) == (to.header, to.round))
}

impl Guess {
    /// The source's bits and the target's.
    fn sides<'a>(self, from: &Visit<'a>, to: &Visit<'a>) -> [Value<'a>; 2] {
        [from.phis[self.equals.index].slice(self.equals.low, self.bits), to.phis[self.index].slice(self.low, self.bits)]
    }

    /// Whether the solver finds no input on which this fails while the kernel's loops are unrolled.
    pub(crate) fn survives_solver(self, kernel: &Kernel) -> Result<bool, InternalError> {
        let [source, target] = kernel.outcomes();
        let mut fails = source.ub & !source.ub;
        for (from, to) in in_step(source, target).filter(|(visit, _)| visit.header == self.header) {
            let [expected, got] = self.sides(from, to);
            fails = fails | from.guard & ((expected.bits ^ got.bits) & expected.defined()).any();
        }
        let root = term(fails & !source.ub);
        let answer = kernel.prover.solver.with_share(8).solve(&kernel.terms().graph.borrow(), root, true)?;
        Ok(!matches!(answer, Answer::At(_)))
    }
}

/// What the phis held on runs of the interpreter.
#[derive(Default)]
pub(crate) struct Sightings {
    by_header: FxHashMap<Header, Vec<Sighting>>,
}

struct Sighting {
    /// Each phi's bits, and which of them are defined.
    source: Vec<[Bits; 2]>,
    target: Vec<Bits>,
    /// Whether the run was excused, and so may have gone astray.
    is_doubtful: bool,
}

impl Sightings {
    /// So many visits of one run are kept for each header.
    const PER_RUN: usize = 12;

    pub(crate) fn add(&mut self, source: &Outcome, target: &Outcome) {
        let mut counts = FxHashMap::<Header, usize>::default();
        for (from, to) in in_step(source, target) {
            let count = counts.entry(from.header).or_default();
            *count += 1;
            if *count <= Self::PER_RUN {
                self.by_header.entry(from.header).or_default().push(Sighting {
                    source: from
                        .phis
                        .iter()
                        .filter_map(|phi| Some([phi.bits.known()?, phi.defined().known()?]))
                        .collect(),
                    target: to.phis.iter().filter_map(|phi| phi.bits.known()).collect(),
                    is_doubtful: !source.ub.is_known_zero(),
                });
            }
        }
    }

    pub(crate) fn bear_out(&self, guess: Guess) -> bool {
        let seen = self.by_header.get(&guess.header).map_or(&[][..], Vec::as_slice);
        let has_sure_one = seen.iter().any(|sighting| !sighting.is_doubtful);
        seen.iter().filter(|sighting| !(has_sure_one && sighting.is_doubtful)).all(|sighting| {
            let [expected, defined] =
                sighting.source[guess.equals.index].each_ref().map(|bits| bits.slice(guess.equals.low, guess.bits));
            let differing =
                Bits::apply(Prim::Xor, &[&expected, &sighting.target[guess.index].slice(guess.low, guess.bits)]);
            Bits::apply(Prim::And, &[&differing, &defined]).is_zero()
        })
    }
}
