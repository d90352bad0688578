//! The places at which both functions are cut into pieces, and the registers that a piece hands to the next.
//!
//! A piece runs from a cut up to the next ones, and has no cycle. Any cuts are sound, since refinement demands that both
//! functions arrive at the same one.

mod division;
mod liveness;

use std::collections::BTreeMap;

pub(crate) use division::Division;
pub use division::Position;
use liveness::writes;
use mirtv_ir::Function;
use mirtv_ir::target::Piece;

use crate::{Cut, Halt, Result, Setting, Side};

pub struct Cuts {
    sides: [Division; 2],
    /// The units that either function may have written when it gets to a cut.
    pub(crate) written: Vec<Piece>,
    /// For each cut, which of those both functions must agree on there. Of the others, nothing is assumed.
    live: Vec<Vec<bool>>,
}

impl Cuts {
    /// Each pair is a position in the source and one in the target. They become the cuts after [`Cut::ENTRY`].
    pub fn new(setting: &Setting, source: &Function, target: &Function, pairs: &[[Position; 2]]) -> Result<Cuts> {
        let divide = |function, side: usize| Division::new(function, pairs.iter().map(|pair| pair[side]));
        let sides = [divide(source, 0)?, divide(target, 1)?];
        if sides.iter().any(|side| side.lacking().is_some()) && !fault!(SharedBlocksKeepValues) {
            return Err(Halt::CannotCut("the blocks where paths from several cuts meet could not be paired"));
        }
        let mut written = BTreeMap::new();
        for (function, division) in [source, target].into_iter().zip(&sides) {
            for inst in division.before_cuts(function) {
                for (piece, _) in writes(setting, inst)? {
                    written.insert(piece.unit.clone(), piece.whole());
                }
            }
        }
        let written: Vec<Piece> = written.into_values().collect();
        if written.iter().any(|unit| unit.unit_bits.is_none()) {
            return Err(Halt::CannotCut("a register of unknown width is written before a cut"));
        }
        let live = liveness::at_cuts(setting, source, &sides[0], &written)?;
        Ok(Cuts { sides, written, live })
    }

    /// A block of a function that must be a cut too, if it is cut at `positions`.
    pub fn lacking(function: &Function, positions: impl Iterator<Item = Position>) -> Option<usize> {
        Division::new(function, positions).ok()?.lacking()
    }

    /// In the order in which they were given, the entry first.
    pub fn all(&self) -> impl Iterator<Item = Cut> + use<> {
        (0..self.live.len()).map(Cut)
    }

    pub fn position(&self, side: Side, cut: Cut) -> Position {
        self.of(side).positions[cut.0]
    }

    /// Whether the source passes `earlier` on every way to `cut`, which is another.
    pub fn dominates(&self, earlier: Cut, cut: Cut) -> bool {
        let [ours, theirs] = [earlier, cut].map(|cut| self.position(Side::Source, cut));
        match (earlier, cut) {
            (_, Cut::ENTRY) => false,
            (Cut::ENTRY, _) => true,
            _ if ours.block == theirs.block => ours.offset < theirs.offset,
            _ => self.sides[0].cfg.dominates(ours.block, theirs.block),
        }
    }

    pub(crate) fn of(&self, side: Side) -> &Division {
        &self.sides[usize::from(side != Side::Source)]
    }

    /// Each written unit, and whether both functions agree on it.
    pub(crate) fn units(&self, cut: Cut) -> impl Iterator<Item = (&Piece, bool)> {
        self.written.iter().zip(self.live[cut.0].iter().copied())
    }
}
