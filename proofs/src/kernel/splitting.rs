//! Takes the obligations of a piece apart, and leaves out what is plainly met.
//!
//! Poison and undefined behaviour are long disjunctions, of which the target's mostly has some of the source's terms. Only
//! each of the others needs a goal, which is then small.

use mirtv_semantics::{Obligation, Prim, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Goal;
use super::carries::Sums;
use crate::terms::graph::{Graph, Term, widths_between};
use crate::terms::{Terms, term};

pub(super) struct Splitter<'t> {
    terms: &'t Terms,
    /// What holds of every input that is not excused.
    facts: FxHashSet<(Term, bool)>,
    /// For a bit, those that the facts make false where it is true.
    excluded_by: FxHashMap<Term, Vec<Term>>,
    /// By the bit that says where they are known.
    sums: FxHashMap<Term, Sums>,
    /// The bits that have a goal, each with the value that it must have and where.
    asked: FxHashSet<(Term, bool, Term)>,
    pub goals: Vec<Goal>,
}

impl<'t> Splitter<'t> {
    pub(super) fn new(terms: &'t Terms, excused: Term) -> Self {
        let graph = terms.graph.borrow();
        let facts = if graph.rewrites { graph.conjuncts(excused, false, usize::MAX) } else { Vec::new() };
        let mut excluded_by = FxHashMap::<Term, Vec<Term>>::default();
        for [a, b] in facts.iter().filter(|(_, value)| !value).filter_map(|&(fact, _)| graph.as_op(fact, Prim::And)) {
            excluded_by.entry(a).or_default().push(b);
            excluded_by.entry(b).or_default().push(a);
        }
        Splitter {
            terms,
            facts: facts.into_iter().collect(),
            excluded_by,
            sums: FxHashMap::default(),
            asked: FxHashSet::default(),
            goals: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, obligation: &Obligation) {
        if obligation.got.undef.is_some() {
            return self.goals.push(Goal::new(obligation));
        }
        let (cared, terms) = (term(obligation.cared_bits()), self.terms);
        let expected = &obligation.expected;
        let is_prohibition = !obligation.place.holds_bits() && expected.width() == 1 && expected.bits.is_known_zero();
        if is_prohibition {
            self.forbid(&mut terms.graph.borrow_mut(), term(obligation.got.bits), cared);
        } else {
            self.goals.push(Goal::new(&Obligation { got: Value::from(obligation.got.bits), ..obligation.clone() }));
        }
        let Some(poison) = obligation.got.poison.map(term).filter(|_| !fault!(PiecesIgnorePoison)) else { return };
        let graph = &mut terms.graph.borrow_mut();
        let mut low = 0;
        for width in widths_between(graph.ends_of_parts(poison).chain(graph.ends_of_parts(cared))) {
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
        let mut conditions = graph.conjuncts(cared, true, usize::MAX);
        let guards = [cared].into_iter().chain(conditions.iter().filter(|(_, value)| *value).map(|&(bit, _)| bit));
        let excluded = Vec::from_iter(guards.filter_map(|guard| self.excluded_by.get(&guard)).flatten().copied());
        conditions.extend(excluded.into_iter().flat_map(|bit| graph.conjuncts(bit, false, usize::MAX)));
        let given = Given { cared, conditions: conditions.into_iter().collect() };
        for (bit, value) in graph.conjuncts(broken, false, usize::MAX) {
            if self.is_given(&given, bit, value)
                || !self.asked.insert((bit, value, cared))
                || self.follows(graph, &given, bit, value)
            {
                continue;
            }
            // Undefined behaviour under a guard is taken apart under that guard.
            let both = graph.as_op::<2>(bit, Prim::And).filter(|_| !value && graph.is_ones(cared));
            let guarded = both
                .into_iter()
                .flat_map(|[a, b]| [[a, b], [b, a]])
                .find(|[guard, _]| self.excluded_by.contains_key(guard));
            match guarded {
                Some([guard, broken]) => self.forbid(graph, broken, guard),
                None => {
                    let expected = graph.number(1, value.into());
                    self.goals.push(Goal::of_terms(graph, expected, bit, cared));
                }
            }
        }
    }

    fn is_given(&self, given: &Given, bit: Term, value: bool) -> bool {
        self.facts.contains(&(bit, value)) || given.conditions.contains(&(bit, value))
    }

    /// Whether it follows from the sums that do not carry that `bit` has `value`.
    fn follows(&mut self, graph: &mut Graph, given: &Given, bit: Term, value: bool) -> bool {
        if let Some([inner]) = graph.as_op(bit, Prim::Not) {
            return self.follows(graph, given, inner, !value);
        }
        // So `nusw` is broken: by a carry with an offset that is not negative, or by none with one that is.
        if let Some(both) = graph.as_op::<2>(bit, Prim::Xor).filter(|_| !value) {
            return both
                .into_iter()
                .all(|side| self.is_clear_beside_carry(graph, given, side) || self.follows(graph, given, side, false));
        }
        if !graph.rewrites || graph.prim(bit) != Some(Prim::Ult) {
            return false;
        }
        let known = || self.facts.iter().chain(&given.conditions).copied();
        self.sums.entry(given.cared).or_insert_with(|| Sums::new(graph, known())).show(graph, bit, value)
    }

    /// Whether `bit` is given to be the same as one that is given to be 0.
    fn is_clear_beside_carry(&self, graph: &Graph, given: &Given, bit: Term) -> bool {
        let is_clear = |other: Term| {
            graph.conjuncts(other, false, usize::MAX).into_iter().all(|(it, value)| self.is_given(given, it, value))
        };
        let false_bits = self.facts.iter().chain(&given.conditions).filter(|(_, value)| !value);
        let mut same = false_bits.filter_map(|&(fact, _)| graph.as_op::<2>(fact, Prim::Xor));
        is_clear(bit) || same.any(|[a, b]| a == bit && is_clear(b) || b == bit && is_clear(a))
    }
}

/// What holds wherever some bits are cared for.
struct Given {
    conditions: FxHashSet<(Term, bool)>,
    cared: Term,
}
