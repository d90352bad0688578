//! What the target of one piece may read, because its source touches it in another.

use crate::Word;
use crate::machine::outcome::Outcome;
use crate::machine::state::{Grant, Stores};

/// Bytes that the source touches in another piece, with no call between that and this one. So the target may read them here.
#[derive(Clone, Default)]
pub struct Loans<'a>(Vec<Grant<'a>>);

impl<'a> Loans<'a> {
    /// Adds all that `piece` touches, for where `guard` holds.
    pub fn add(&mut self, piece: &Outcome<'a>, guard: Word<'a>) {
        self.0.extend(piece.memory.all_accesses().map(|access| Grant {
            guard: guard & access.guard,
            pointer: access.pointer,
            bytes: u64::from(access.bytes).next_multiple_of(access.align),
            stores: Stores::Never,
            is_steady: access.is_steady,
        }));
    }

    /// Adds the constant memory that `piece` reads, which stays there whatever comes between.
    pub fn add_steady(&mut self, piece: &Outcome<'a>) {
        let first = self.0.len();
        self.add(piece, piece.truth());
        let added = self.0.split_off(first);
        self.0.extend(added.into_iter().filter(|grant| grant.is_steady));
    }

    pub fn extend(&mut self, other: &Loans<'a>) {
        self.0.extend(&other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn grant_to(&self, source: &mut Outcome<'a>) {
        source.grants.extend(&self.0);
    }
}
