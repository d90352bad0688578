//! Takes the obligations of a piece apart, and leaves out what is plainly met.
//!
//! Poison and undefined behaviour are long disjunctions, of which the target's mostly has some of the source's terms. Only
//! each of the others needs a goal, which is then small.

use mirtv_semantics::{Obligation, Value};
use rustc_hash::FxHashSet;

use super::Goal;
use crate::terms::graph::{Graph, Term};
use crate::terms::{Terms, term};

pub(super) struct Splitter<'t> {
    terms: &'t Terms,
    /// What holds of every input that is not excused.
    facts: FxHashSet<(Term, bool)>,
    /// The bits that have a goal, each with the value that it must have and where.
    asked: FxHashSet<(Term, bool, Term)>,
    pub goals: Vec<Goal>,
}

impl<'t> Splitter<'t> {
    pub(super) fn new(terms: &'t Terms, excused: Term) -> Self {
        let graph = terms.graph.borrow();
        let facts = if graph.rewrites { graph.conjuncts(excused, false, usize::MAX) } else { Vec::new() };
        Splitter { terms, facts: facts.into_iter().collect(), asked: FxHashSet::default(), goals: Vec::new() }
    }

    pub(super) fn add(&mut self, obligation: &Obligation) {
        if obligation.got.undef.is_some() {
            return self.goals.push(Goal::new(obligation));
        }
        let (cared, terms) = (term(obligation.cared_bits()), self.terms);
        if !obligation.place.holds_bits()
            && obligation.expected.width() == 1
            && obligation.expected.bits.is_known_zero()
        {
            self.forbid(&mut terms.graph.borrow_mut(), term(obligation.got.bits), cared);
        } else {
            self.goals.push(Goal::new(&Obligation { got: Value::from(obligation.got.bits), ..obligation.clone() }));
        }
        let Some(poison) = obligation.got.poison.map(term).filter(|_| !fault!(PiecesIgnorePoison)) else { return };
        let graph = &mut terms.graph.borrow_mut();
        let mut low = 0;
        for width in widths_of_parts(graph, [poison, cared]) {
            let [poison, cared] = [poison, cared].map(|whole| graph.slice(whole, low, width));
            match (graph.as_repeat(poison), graph.as_repeat(cared)) {
                (Some(poison), Some(cared)) => self.forbid(graph, poison, cared),
                _ => {
                    let none = graph.number(width, 0);
                    self.goals.push(Goal::of_terms(graph, none, poison, cared));
                }
            }
            low += width;
        }
    }

    /// The bit `broken` must be 0 where the bit `cared` is 1.
    fn forbid(&mut self, graph: &mut Graph, broken: Term, cared: Term) {
        if graph.is_zero(broken) || graph.is_zero(cared) {
            return;
        }
        let conditions: FxHashSet<(Term, bool)> = graph.conjuncts(cared, true, usize::MAX).into_iter().collect();
        for (bit, value) in graph.conjuncts(broken, false, usize::MAX) {
            let is_given = self.facts.contains(&(bit, value)) || conditions.contains(&(bit, value));
            if !is_given && self.asked.insert((bit, value, cared)) {
                let expected = graph.number(1, value.into());
                self.goals.push(Goal::of_terms(graph, expected, bit, cared));
            }
        }
    }
}

/// Widths that add up to that of the terms, and end wherever a part of one does.
fn widths_of_parts(graph: &Graph, terms: [Term; 2]) -> Vec<u32> {
    let ends_of = |whole| {
        graph.parts(whole).into_iter().scan(0, |end, part| Some(*end + graph[part].width).inspect(|next| *end = *next))
    };
    let ends: std::collections::BTreeSet<u32> = terms.into_iter().flat_map(ends_of).collect();
    ends.iter().zip([0].iter().chain(&ends)).map(|(end, start)| end - start).collect()
}
