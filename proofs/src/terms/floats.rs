//! What a graph knows of the floats in it: their formats, and which terms are one number.
//!
//! An operation's result is its number, or a NaN that the source or the machine picks. Most later operations do not care
//! which NaN they get. They take the number, and so do not depend on that pick.

use mirtv_ir::FloatFormat;
use mirtv_semantics::{FloatOp, Prim, Variable};

use super::graph::{Graph, Head, Term};

/// How many selections and sign operations are looked through.
const DEEPEST: u32 = 32;

impl Graph {
    pub(crate) fn has_floats(&self) -> bool {
        !self.floats.formats.is_empty()
    }

    pub(super) fn note_number(&mut self, term: Term, format: FloatFormat, number: Term) {
        self.floats.meet(format);
        if term != number && self.known(term).is_none() {
            self.floats.numbers.entry((term, format)).or_insert(number);
        }
    }

    pub(super) fn as_number(&mut self, term: Term, format: FloatFormat) -> Term {
        self.floats.meet(format);
        self.number_within(term, format, DEEPEST)
    }

    fn number_within(&mut self, term: Term, format: FloatFormat, depth: u32) -> Term {
        if let Some(&number) = self.floats.numbers.get(&(term, format)) {
            return number;
        }
        let Some(depth) = depth.checked_sub(1).filter(|_| self.prim(term).is_some()) else { return term };
        let number = match self.as_op(term, Prim::Ite) {
            Some([condition, a, b]) => {
                let [a, b] = [a, b].map(|arm| self.number_within(arm, format, depth));
                self.apply(Prim::Ite, &[condition, a, b])
            }
            None => self.under_sign(term, |graph, x| Some(graph.number_within(x, format, depth))).unwrap_or(term),
        };
        self.floats.numbers.insert((term, format), number);
        number
    }

    /// If `term` is a float with another sign, does the same to what `change` makes of that float.
    ///
    /// `change` may give another format, and another NaN for a NaN, but must keep the sign of any number.
    pub(crate) fn under_sign(
        &mut self,
        term: Term,
        change: impl FnOnce(&mut Graph, Term) -> Option<Term>,
    ) -> Option<Term> {
        let ([magnitude, sign], width) = (self.as_op(term, Prim::Concat)?, self[term].width);
        let (old, low) = self.as_slice(magnitude);
        (self[sign].width == 1 && low == 0 && self[old].width == width).then_some(())?;
        let new = change(self, old)?;
        let top = self[new].width - 1;
        let (old_sign, new_sign) = (self.slice(old, width - 1, 1), self.slice(new, top, 1));
        let sign = if sign == self.not(old_sign) || fault!(EverySignIsFlipped) { self.not(new_sign) } else { sign };
        let magnitude = self.slice(new, 0, top);
        Some(self.concat(&[magnitude, sign]))
    }

    /// Whether the term is the NaN that an operation gives if it gives one: the machine's, or the source's pick.
    pub(crate) fn is_made_nan(&self, term: Term) -> bool {
        self.format_of_made_nan(term).is_some()
    }

    pub(crate) fn format_of_made_nan(&self, term: Term) -> Option<FloatFormat> {
        match self[term].head {
            Head::Prim(Prim::Float(prim)) if matches!(prim.op, FloatOp::Nan { .. }) => Some(prim.to),
            // In a detached lemma, a hint is no term.
            Head::Variable(Variable::Choice { hint, .. }) if hint < term.0 => self.format_of_made_nan(Term(hint)),
            _ => None,
        }
    }
}
