//! Building terms in normal form: shorthands for [`Graph::apply`], and substitution.

use mirtv_semantics::Prim;
use rustc_hash::FxHashMap;

use super::graph::{Args, Graph, Head, Node, Term};

impl Graph {
    pub(crate) fn not(&mut self, a: Term) -> Term {
        self.apply(Prim::Not, &[a])
    }

    pub(crate) fn and(&mut self, a: Term, b: Term) -> Term {
        self.apply(Prim::And, &[a, b])
    }

    pub(crate) fn or(&mut self, a: Term, b: Term) -> Term {
        self.apply(Prim::Or, &[a, b])
    }

    pub(crate) fn all(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().reduce(|a, b| self.and(a, b)).unwrap_or_else(|| self.number(1, 1))
    }

    pub(crate) fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().reduce(|a, b| self.or(a, b)).unwrap_or_else(|| self.number(1, 0))
    }

    /// One bit that is set where `bit` has `value`.
    pub(crate) fn has_value(&mut self, bit: Term, value: bool) -> Term {
        if value { bit } else { self.not(bit) }
    }

    pub(crate) fn equals_zero(&mut self, a: Term) -> Term {
        let zero = self.number(self[a].width, 0);
        self.apply(Prim::Eq, &[a, zero])
    }

    pub(crate) fn nonzero(&mut self, a: Term) -> Term {
        let is_zero = self.equals_zero(a);
        self.not(is_zero)
    }

    pub(crate) fn slice(&mut self, a: Term, low: u32, width: u32) -> Term {
        if width == self[a].width { a } else { self.apply(Prim::Extract { low, width }, &[a]) }
    }

    /// The lowest part comes first.
    pub(crate) fn concat(&mut self, parts: &[Term]) -> Term {
        if let [only] = parts { *only } else { self.apply(Prim::Concat, parts) }
    }

    /// `whole` with `part` in place of its bits from `low` up.
    pub(crate) fn insert(&mut self, whole: Term, low: u32, part: Term) -> Term {
        let (high, width) = (low + self[part].width, self[whole].width);
        let below = (low > 0).then(|| self.slice(whole, 0, low));
        let above = (high < width).then(|| self.slice(whole, high, width - high));
        self.concat(&[below, Some(part), above].into_iter().flatten().collect::<Args>())
    }

    pub(crate) fn repeat(&mut self, bit: Term, width: u32) -> Term {
        if width == 1 { bit } else { self.apply(Prim::Repeat(width), &[bit]) }
    }

    /// Rebuilds `root` with what `replace` gives for variables and calls. It sees a call's rebuilt argument.
    /// Terms for which `keep` holds stay as they are.
    pub(crate) fn substitute(
        &mut self,
        root: Term,
        keep: impl Fn(&Node) -> bool,
        mut replace: impl FnMut(&mut Graph, Term) -> Option<Term>,
    ) -> Term {
        if keep(&self[root]) {
            return root;
        }
        let mut new: FxHashMap<Term, Term> = FxHashMap::default();
        for term in self.cone([root], |term| keep(&self[term])) {
            let args = |graph: &Graph| graph[term].args.iter().map(|arg| new[arg]).collect::<Args>();
            let rebuilt = match self[term].head {
                _ if keep(&self[term]) => term,
                Head::Constant(_) => term,
                Head::Variable(_) => replace(self, term).unwrap_or(term),
                Head::Call(symbol) => {
                    let call = self.call(symbol, args(self)[0]);
                    replace(self, call).unwrap_or(call)
                }
                Head::Prim(prim) => self.apply(prim, &args(self)),
            };
            new.insert(term, rebuilt);
        }
        new[&root]
    }
}
