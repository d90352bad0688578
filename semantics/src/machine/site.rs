//! A point of the execution, and the keys of the variables that arise there.

use crate::key::mix;

/// An instruction at one point of the execution.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// The instruction's index in the function.
    pub index: usize,
    pub round: u32,
    /// The root of the keys of the variables that arise here.
    pub key: u64,
}

/// Why a site needs keys apart from those of its meaning.
#[derive(Clone, Copy)]
pub(super) enum Aside {
    OtherLane = 1,
    LanePick,
    Write,
    Operand,
    SecondLook,
    Clobber,
    OpenFloat,
}

impl Site {
    pub(super) fn new(index: usize, round: u32) -> Site {
        Site { index, round, key: mix(index as u64 + 1, round.into()) }
    }

    pub(super) fn after(self, count: usize) -> Site {
        Site::new(self.index + count, self.round)
    }

    /// The same place with fresh keys.
    pub(super) fn aside(self, why: Aside, number: usize) -> Site {
        Site { key: mix(mix(!self.key, why as u64), number as u64), ..self }
    }
}
