//! References to gates and to the nodes of decision diagrams, either of which may be negated for free.
//!
//! As in an and-inverter graph, one is twice an index, plus one if it is negated. Index 0 is the constant false. So
//! the constants sort first, and a literal sorts next to its negation.

use std::ops::Not;

macro_rules! literal {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(super) struct $name(u32);

        impl $name {
            #[inline]
            pub(super) const fn at(index: usize) -> $name {
                $name(2 * index as u32)
            }

            #[inline]
            pub(super) const fn constant(value: bool) -> $name {
                $name(value as u32)
            }

            #[inline]
            pub(super) fn index(self) -> usize {
                self.0 as usize / 2
            }

            #[inline]
            pub(super) fn is_constant(self) -> bool {
                self.index() == 0
            }

            #[inline]
            pub(super) fn is_negated(self) -> bool {
                self.0 & 1 == 1
            }

            /// Without its negation, if it has one.
            #[inline]
            pub(super) fn plain(self) -> $name {
                $name(self.0 & !1)
            }

            #[inline]
            pub(super) fn negated_if(self, negates: bool) -> $name {
                $name(self.0 ^ u32::from(negates))
            }
        }

        impl Not for $name {
            type Output = $name;

            #[inline]
            fn not(self) -> $name {
                self.negated_if(true)
            }
        }
    };
}

literal! {
    /// The output of a gate.
    Bit
}

literal! {
    /// A decision diagram, by its top node.
    Edge
}

pub(super) const FALSE: Bit = Bit::constant(false);
pub(super) const TRUE: Bit = Bit::constant(true);
pub(super) const NEVER: Edge = Edge::constant(false);
pub(super) const ALWAYS: Edge = Edge::constant(true);
