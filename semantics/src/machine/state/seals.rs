//! Places inside a piece at which memory is compared, and then starts a new epoch that both functions share.
//!
//! An access would otherwise have to look through each earlier store that it may alias, which takes quadratic time. Any
//! places are sound. The source seals before an access with another base than the stores before it, and its target follows
//! once it has stored as many bytes.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::pointer::Pointer;
use crate::domain::{Epoch, Region};
use crate::{Cut, Offset};

#[derive(Clone, Default)]
pub enum Seals {
    #[default]
    None,
    Lead,
    /// For each seal of the source, how many bytes it has stored since the one before.
    Follow(Rc<[u64]>),
}

#[derive(Default)]
pub(super) struct Sealer {
    rule: Seals,
    cut: Option<Cut>,
    /// For each seal, how much of the log came before it.
    pub places: Vec<usize>,
    sizes: Vec<u64>,
    /// Since the last seal: the base of the last store, the bytes that have been stored, and the lengths of the blocks.
    base: Option<(Region, Option<u32>)>,
    bytes: FxHashSet<Offset>,
    in_blocks: u64,
}

impl Sealer {
    pub(in crate::machine) fn new(cut: Cut, rule: Seals) -> Sealer {
        Sealer { rule, cut: Some(cut), ..Sealer::default() }
    }

    pub(super) fn to_follow(&self) -> Seals {
        if self.sizes.is_empty() { Seals::None } else { Seals::Follow(self.sizes[..].into()) }
    }

    fn heeds(&self, pointer: Pointer) -> bool {
        !matches!(self.rule, Seals::None) && pointer.region.is_shared()
    }

    pub(super) fn is_due_before(&self, pointer: Pointer) -> bool {
        let may_alias = || self.base.is_some_and(|base| base != (pointer.region, pointer.byte(0).base));
        let has_caught_up = || match &self.rule {
            Seals::Follow(sizes) => sizes.get(self.places.len()).is_some_and(|&size| self.size() >= size),
            _ => true,
        };
        self.heeds(pointer) && may_alias() && has_caught_up()
    }

    pub(super) fn is_behind(&self) -> bool {
        match &self.rule {
            Seals::None => false,
            // So that the next piece can go on from a whole epoch.
            Seals::Lead => self.base.is_some(),
            Seals::Follow(sizes) => self.places.len() < sizes.len(),
        }
    }

    fn size(&self) -> u64 {
        self.in_blocks.saturating_add(self.bytes.len() as u64)
    }

    pub(super) fn note_store(&mut self, pointer: Pointer, bytes: u32, in_block: u64) {
        if self.heeds(pointer) {
            self.base = Some((pointer.region, pointer.byte(0).base));
            self.bytes.extend((0..bytes).map(|index| pointer.byte(index)));
            self.in_blocks = self.in_blocks.saturating_add(in_block);
        }
    }

    /// Gives the epoch that starts.
    pub(super) fn seal(&mut self, logged: usize) -> Option<Epoch> {
        let cut = self.cut?;
        self.places.push(logged);
        self.sizes.push(self.size());
        (self.base, self.in_blocks) = (None, 0);
        self.bytes.clear();
        Some(Epoch::Piece { cut, seals: self.places.len() as u32 })
    }
}
