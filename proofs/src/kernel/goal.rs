//! One thing that the target must get right.

use mirtv_semantics::{Obligation, Prim};

use crate::terms::graph::{Graph, Term};
use crate::terms::term;

/// An [`Obligation`] in terms.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    pub expected: Term,
    pub got: Term,
    pub cared: Term,
    pub wrong: Term,
    /// One bit: some bit is wrong.
    pub broken: Term,
    /// Whether the target's value has no marks, so that equal bits are all it takes.
    pub(super) is_plain: bool,
    pub is_result: bool,
    /// Whether it is a part of what makes the target poison or undefined.
    pub is_of_marks: bool,
}

impl Goal {
    pub(super) fn new(obligation: &Obligation) -> Goal {
        let wrong = obligation.wrong_bits();
        Goal {
            expected: term(obligation.expected.bits),
            got: term(obligation.got.bits),
            cared: term(obligation.cared_bits()),
            wrong: term(wrong),
            broken: term(wrong.any()),
            is_plain: obligation.got.poison.or(obligation.got.undef).is_none(),
            is_result: obligation.place.holds_bits(),
            is_of_marks: false,
        }
    }

    /// That `got` is `expected` on the bits of `cared`.
    pub(super) fn of_terms(graph: &mut Graph, expected: Term, got: Term, cared: Term) -> Goal {
        let differing = graph.apply(Prim::Xor, &[expected, got]);
        let wrong = graph.and(differing, cared);
        Goal {
            expected,
            got,
            cared,
            wrong,
            broken: graph.nonzero(wrong),
            is_plain: true,
            is_result: false,
            is_of_marks: true,
        }
    }

    pub(super) fn map(self, change: impl FnMut(Term) -> Term) -> Goal {
        let Goal { expected, got, cared, wrong, broken, is_plain, is_result, is_of_marks } = self;
        let [expected, got, cared, wrong, broken] = [expected, got, cared, wrong, broken].map(change);
        Goal { expected, got, cared, wrong, broken, is_plain, is_result, is_of_marks }
    }
}
