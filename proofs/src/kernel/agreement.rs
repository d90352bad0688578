//! Evidence that other bits may stand for a value of the source.

use rustc_hash::FxHashMap;

use super::choices::Choices;
use super::{Picker, Prover};
use crate::InternalError;
use crate::decide::lemma::Lemma;
use crate::terms::graph::{Args, Graph, Term};

/// That `bits` equal those of its subject wherever that is defined, on each input that is not excused, and given `fixed`.
#[derive(Clone)]
pub(crate) struct Agreement {
    subject: Subject,
    bits: Term,
    /// Those of the subject, given `fixed`.
    defined: Term,
    fixed: Choices,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Subject {
    bits: Term,
    defined: Term,
}

impl Agreement {
    /// A value agrees with itself.
    pub(crate) fn trivial(bits: Term, defined: Term) -> Agreement {
        Agreement { subject: Subject { bits, defined }, bits, defined, fixed: Choices::default() }
    }

    pub(crate) fn bits(&self) -> Term {
        self.bits
    }

    pub(crate) fn defined(&self) -> Term {
        self.defined
    }

    pub(super) fn subject(&self) -> Subject {
        self.subject
    }

    /// The bits, if they are for `subject` and what they rest on can be added to `fixed`.
    pub(super) fn accept(self, subject: Subject, fixed: &mut Choices) -> Option<Term> {
        (self.subject == subject && fixed.merge(&self.fixed)).then_some(self.bits)
    }

    /// With values in place of all its choices.
    pub(crate) fn fixing(mut self, graph: &mut Graph, picker: &mut dyn Picker) -> Agreement {
        self.bits = self.fixed.complete(graph, self.bits, picker);
        self.defined = self.fixed.complete(graph, self.defined, picker);
        self
    }

    /// Puts in place of each of the slices of these widths what `replace` shows to agree with it.
    pub(crate) fn by_parts(
        mut self,
        graph: &mut Graph,
        widths: &[u32],
        mut replace: impl FnMut(&mut Graph, Agreement) -> Result<Agreement, InternalError>,
    ) -> Result<Agreement, InternalError> {
        assert_eq!(widths.iter().sum::<u32>(), graph[self.bits].width, "the parts make up the value");
        let mut pieces = Args::new();
        let mut low = 0;
        for &width in widths {
            let [bits, defined] = [self.bits, self.defined].map(|whole| graph.slice(whole, low, width));
            let own = Agreement::trivial(bits, defined);
            let subject = own.subject;
            pieces.push(replace(graph, own)?.accept(subject, &mut self.fixed).unwrap_or(bits));
            low += width;
        }
        self.bits = graph.concat(&pieces);
        Ok(self)
    }

    /// Rebuilds the operations among `terms`, which come arguments first. One for which `is_sought` holds is offered to
    /// `replace`, as a value that is defined if any bit of this one is.
    pub(crate) fn by_inner_terms(
        mut self,
        graph: &mut Graph,
        terms: impl IntoIterator<Item = Term>,
        is_sought: impl Fn(Term) -> bool,
        mut replace: impl FnMut(&mut Graph, Agreement) -> Result<Agreement, InternalError>,
    ) -> Result<Agreement, InternalError> {
        let conditions = Lemma::new(graph, self.bits, self.bits, self.defined).conditions.into_iter();
        let conditions: Args = conditions.map(|(term, value)| graph.has_value(term, value)).collect();
        let matters = graph.all(conditions);
        let mut new: FxHashMap<Term, Term> = FxHashMap::default();
        for term in terms {
            let Some(prim) = graph.prim(term) else { continue };
            let args: Args = graph[term].args.iter().map(|arg| *new.get(arg).unwrap_or(arg)).collect();
            let mut rebuilt = if args == graph[term].args { term } else { graph.apply(prim, &args) };
            if is_sought(term) {
                let inner = Agreement::trivial(rebuilt, graph.repeat(matters, graph[term].width));
                let subject = inner.subject;
                rebuilt = replace(graph, inner)?.accept(subject, &mut self.fixed).unwrap_or(rebuilt);
            }
            new.insert(term, rebuilt);
        }
        self.bits = new.get(&self.bits).copied().unwrap_or(self.bits);
        Ok(self)
    }
}

/// Replaces a value slice by slice, from the lowest bit up, each by a lemma.
pub(crate) struct Slices {
    value: Agreement,
    /// Some of the conditions under which the value is defined, and the bits that are defined then.
    conditions: Vec<(Term, bool)>,
    mask: Option<Term>,
    /// Shared terms that the lemmas look into.
    pub opened: Vec<Term>,
    pieces: Args,
    done: u32,
}

impl Slices {
    /// Keeps the conditions that speak of the value's leaves. Leaving some out only makes each lemma stronger.
    pub(crate) fn new(graph: &mut Graph, value: Agreement, is_leaf: impl Fn(&Graph, Term) -> bool) -> Slices {
        let lemma = Lemma::new(graph, value.bits, value.bits, value.defined);
        let conditions = lemma.relevant_conditions(graph, &|term| is_leaf(graph, term));
        Slices { value, conditions, mask: lemma.mask, opened: Vec::new(), pieces: Args::new(), done: 0 }
    }

    pub(crate) fn conditions(&self) -> &[(Term, bool)] {
        &self.conditions
    }

    pub(crate) fn mask(&self) -> Option<Term> {
        self.mask
    }

    /// How many bits have been dealt with.
    pub(crate) fn done(&self) -> u32 {
        self.done
    }

    /// Takes `candidate` for the next bits, if a lemma shows that it agrees with them: on the mask, or even off it.
    pub(crate) fn try_take(
        &mut self,
        graph: &mut Graph,
        prover: &Prover,
        candidate: Term,
        uses_mask: bool,
    ) -> Result<bool, InternalError> {
        let width = graph[candidate].width;
        let left = graph.slice(self.value.bits, self.done, width);
        let mask = self.mask.filter(|_| uses_mask).map(|mask| graph.slice(mask, self.done, width));
        let lemma = Lemma { conditions: self.conditions.clone(), left, right: candidate, mask };
        let lemma = lemma.simplified(graph, |term| prover.shared.contains(&term));
        let agrees = prover.prove(graph, lemma, &self.opened)?;
        if agrees {
            self.pieces.push(candidate);
            self.done += width;
        }
        Ok(agrees)
    }

    /// Leaves the next `width` bits as they are.
    pub(crate) fn keep(&mut self, graph: &mut Graph, width: u32) {
        self.pieces.push(graph.slice(self.value.bits, self.done, width));
        self.done += width;
    }

    pub(crate) fn finish(mut self, graph: &mut Graph) -> Agreement {
        let rest = graph[self.value.bits].width - self.done;
        if rest > 0 {
            self.keep(graph, rest);
        }
        Agreement { bits: graph.concat(&self.pieces), ..self.value }
    }
}
