//! Values for the source's choices. Any term with no choice in it is a legal one, if a choice keeps the value that it got.

use rustc_hash::FxHashMap;

use crate::terms::graph::{Graph, Head, Term};

/// Proposes a value for a choice: a term of its width with no choice in it.
pub(crate) trait Picker {
    fn pick(&mut self, graph: &mut Graph, choice: Term) -> Term;
}

#[derive(Clone, Default)]
pub(super) struct Choices {
    values: FxHashMap<Term, Term>,
}

impl Choices {
    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// `term` with the values so far in place of their choices, and the other choices as they are.
    pub(super) fn apply(&self, graph: &mut Graph, term: Term) -> Term {
        graph.substitute(
            term,
            |node| self.is_empty() || !node.has_choice,
            |_, choice| self.values.get(&choice).copied(),
        )
    }

    /// `term` with no choice left in it. `picker` gives the values that are missing.
    pub(super) fn complete(&mut self, graph: &mut Graph, term: Term, picker: &mut dyn Picker) -> Term {
        let value = |graph: &mut Graph, leaf: Term| {
            if !matches!(graph[leaf].head, Head::Variable(_)) {
                return None;
            }
            let value = *self.values.entry(leaf).or_insert_with(|| picker.pick(graph, leaf));
            assert!(!graph[value].has_choice && graph[value].width == graph[leaf].width, "an illegal pick");
            Some(value)
        };
        graph.substitute(term, |node| !node.has_choice, value)
    }

    /// Adds the values of `other`, unless it gives some choice another value than this does.
    pub(super) fn merge(&mut self, other: &Choices) -> bool {
        let agrees =
            other.values.iter().all(|(choice, value)| self.values.get(choice).is_none_or(|ours| ours == value));
        if agrees {
            self.values.extend(&other.values);
        }
        agrees
    }
}
