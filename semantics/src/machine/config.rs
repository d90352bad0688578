//! How a function is to be run.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::state::{Seals, Trace};
use crate::{Setting, Side, Value, Word};

#[derive(Clone)]
pub struct Config<'a> {
    pub side: Side,
    pub setting: &'a Setting<'a>,
    pub loops: Loops<'a>,
    /// Whether two lanes are run as a wave runs them. The domain must know its values.
    pub in_wave: bool,
    /// For a target in a wave, whether its second lane may have undefined behaviour in the source that was not seen.
    pub source_lost_lane: bool,
    /// Keep each instruction's results.
    pub trace: bool,
    /// Whether a path ends once its behaviour is known to be undefined.
    pub stops_when_undefined: bool,
    /// Whether [`Outcome::impossible`](super::Outcome::impossible) also holds where objects overlap or constants are
    /// written, which is costly.
    pub heeds_promises: bool,
    pub replace: Option<&'a Replace<'a>>,
    /// Whether a target's poison is a mark that spreads. That covers each value that it may have, and leaves the target's
    /// bits as the source's are.
    pub marks_poison: bool,
    pub seals: Seals,
    /// Whether a source picks its undef before a shift by a variable, in place of shifting the marks. It then has fewer
    /// behaviours, and a result that is easier to compare.
    pub picks_before_shifts: bool,
    pub float_choices: FloatChoices,
    /// For a source, the products that its target is seen to fuse.
    pub fused_by_target: Option<Rc<FxHashSet<[u32; 3]>>>,
    /// For a target, the volatile accesses of its source. A load that it splits then reads what the source's did.
    pub volatile_of_source: Rc<Trace<'a>>,
}

impl<'a> Config<'a> {
    /// Unrolls loops for no trip.
    pub fn new(side: Side, setting: &'a Setting<'a>) -> Self {
        Config {
            side,
            setting,
            loops: Loops::Unroll(0),
            in_wave: false,
            source_lost_lane: false,
            trace: false,
            stops_when_undefined: false,
            heeds_promises: true,
            replace: None,
            marks_poison: false,
            seals: Seals::None,
            picks_before_shifts: false,
            float_choices: FloatChoices::All,
            fused_by_target: None,
            volatile_of_source: Rc::default(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Loops<'a> {
    /// Take at most so many edges that close a cycle.
    Unroll(u32),
    /// Stop at the next cut. Only a [`Walk`](super::Walk) does so.
    Cut,
    /// Go through these blocks, by their places, and stop after the phis of the last unless it is an exit. An input that
    /// takes another path, or on which a call does not return, counts as unfinished.
    Along(&'a [usize]),
}

/// Sees each computed value, and may return bits with no choice in them that agree with it where it is defined.
/// The second argument says whether the value rests on a choice, which such bits then settle for all of its uses.
type Replace<'a> = dyn Fn(&Value<'a>, bool) -> Option<Word<'a>> + 'a;

/// Which of its choices about floats a source keeps. Otherwise it does as a target would, and has fewer behaviours.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FloatChoices {
    All,
    Nans,
    None,
}
