//! What a graph is made of.

use mirtv_semantics::{Bits, Prim, Symbol, Variable};
use smallvec::SmallVec;

/// An index into a graph. A node's arguments have lower indices than it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term(pub u32);

impl Term {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) type Args = SmallVec<[Term; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Head {
    Constant(Bits),
    Variable(Variable),
    /// An uninterpreted function, of one argument.
    Call(Symbol),
    Prim(Prim),
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub head: Head,
    pub args: Args,
    pub width: u32,
    /// Whether it depends on one of the source's choices.
    pub has_choice: bool,
}
