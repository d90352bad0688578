//! What the log of memory keeps of a load or a store, and the bytes that a target is granted beyond those.

use mirtv_ir::MemOperand;

use super::pointer::Pointer;
use crate::domain::Lane;
use crate::{Value, Word};

#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub guard: Word<'a>,
    /// How many calls came before.
    pub era: Word<'a>,
    pub pointer: Pointer<'a>,
    pub bytes: u32,
    pub align: u64,
    pub operand: Option<&'a MemOperand>,
    /// What a store writes, in the order of addresses.
    pub stored: Option<Value<'a>>,
    /// Whether it only records what an atomic event has done.
    pub is_atomic: bool,
    /// Whether it is a load that takes its bytes never to change.
    pub is_steady: bool,
    pub caching: Caching,
    /// Names the access in every domain.
    pub key: u64,
    pub lane: Lane,
    /// The index of its instruction.
    pub inst: usize,
}

/// An access of any length, which is not taken apart into bytes.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub guard: Word<'a>,
    pub era: Word<'a>,
    pub pointer: Pointer<'a>,
    /// As wide as the address.
    pub length: Word<'a>,
    /// `None` for a load.
    pub stored: Option<Content<'a>>,
    pub key: u64,
    pub lane: Lane,
    /// The index of its instruction, if it has one.
    pub inst: Option<usize>,
}

impl Block<'_> {
    /// Whether it only marks the start or the end of a slot's life, and so touches nothing.
    pub(crate) fn is_marker(&self) -> bool {
        matches!(self.stored, Some(Content::Undef))
    }

    /// A marker is none.
    pub(crate) fn is_store(&self) -> bool {
        matches!(self.stored, Some(Content::Byte(_) | Content::CopyOf(_)))
    }
}

/// What is stored to a block.
#[derive(Clone, Copy)]
pub(crate) enum Content<'a> {
    /// Nothing that may be relied on, as a slot's life starts or ends.
    Undef,
    Byte(Value<'a>),
    /// What was there before the store.
    CopyOf(Pointer<'a>),
}

/// Bytes that may be read at any time.
#[derive(Clone, Copy)]
pub(crate) struct Grant<'a> {
    pub guard: Word<'a>,
    pub pointer: Pointer<'a>,
    pub bytes: u64,
    pub stores: Stores,
    /// Whether they never change.
    pub is_steady: bool,
}

/// When granted bytes may be written too, as they do not outlive the function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stores {
    Never,
    /// A callee may hand them to another thread.
    BeforeCalls,
    Always,
}

/// Whether a load goes through a cache that sees no store, as a GPU's scalar loads do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caching {
    Fresh,
    /// It does not, or not yet, and what it says allows one that does.
    MayBeStale,
    Stale,
}
