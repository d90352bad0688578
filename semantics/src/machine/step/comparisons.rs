//! What a CPU's flags were last set from, and what a carry has come of.
//!
//! A condition such as "higher" is a formula of several flags. If those come of a comparison, it equals one comparison of
//! the same operands, and that is the very term which generic code builds.

use super::Step;
use crate::Word;
use crate::float::Float;

#[derive(Clone, Copy)]
pub(crate) struct Comparison<'a> {
    pub operands: Compared<'a>,
    /// For a conditional comparison: when it is made, and what the flags are otherwise.
    pub only_if: Option<(Word<'a>, Word<'a>)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Compared<'a> {
    Integers(Word<'a>, Word<'a>),
    /// They are flushed already, if they are to be.
    Floats(Float<'a>, Float<'a>),
}

impl<'a> From<Compared<'a>> for Comparison<'a> {
    fn from(operands: Compared<'a>) -> Self {
        Comparison { operands, only_if: None }
    }
}

impl<'a> Step<'_, 'a> {
    /// `flags` must be those of `comparison` for every input.
    pub(crate) fn note_comparison(&mut self, flags: Word<'a>, comparison: Comparison<'a>) {
        self.machine.comparison = Some((flags, comparison));
    }

    /// `carry` must be that of the sum of `operands`, or of their difference, for every input.
    pub(crate) fn note_carry(&mut self, carry: Word<'a>, operands: [Word<'a>; 2], subtracts: bool) {
        self.machine.carries.insert((carry.id(), subtracts), operands);
    }

    /// The high half of a sum is a part of one wide sum of both halves, as generic code has it.
    pub(crate) fn below_carry(&self, carry: Word<'a>, subtracts: bool) -> Option<[Word<'a>; 2]> {
        self.machine.carries.get(&(carry.id(), subtracts)).copied()
    }

    /// The comparison that `flags` come of, if it is the last that was noted.
    pub(crate) fn comparison_of(&self, flags: Word<'a>) -> Option<Comparison<'a>> {
        let (noted, comparison) = self.machine.comparison?;
        (noted.id() == flags.id() || fault!(FlagsAreOfLastComparison)).then_some(comparison)
    }
}
