//! Pairs each value of the source with the target's terms for it, bottom-up, as hardware equivalence checkers do.
//!
//! The source is executed again. When it computes a value, samples find terms of the target that agree with it wherever
//! it is defined, a lemma proves that, and the source goes on with the target's terms. Bits under undef or poison mean
//! nothing, so this changes no behaviour. Each lemma is then one instruction's expansion, over operands that both share.

mod candidates;
mod find;
mod holes;
mod nans;
mod probe;
mod puzzle;
mod settle;

use mirtv_semantics::Prim;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::InternalError;
use crate::kernel::{Agreement, Guide, Prover};
use crate::search::choices::Picks;
use crate::search::nans::FloatResult;
use crate::search::sample::Sampler;
use crate::terms::graph::{Args, Graph, Term};

pub(crate) struct Sweeper {
    /// The terms of the target, each with those that use it.
    users: FxHashMap<Term, Args>,
    /// Terms that the target replaces by an arbitrary value when they are poison. What uses them is the better match.
    poisonable: FxHashSet<Term>,
    /// The arbitrary values that stand for the target's undef, in the order in which they arise.
    undefs: Vec<Term>,
    /// The ranges of each term of the target that a value of the source has been found to be.
    covered: FxHashMap<Term, Vec<(u32, u32)>>,
    /// What came of looking for some bits, by those and the ones of them that are defined.
    found: FxHashMap<[Term; 2], Agreement>,
    /// Terms of the source that have been looked for, and not wholly found.
    left_over: FxHashSet<Term>,
    sampler: Sampler,
    /// A frozen choice is also in values that are not settled, where it must be picked in the same way.
    picks: Picks,
    /// Whether choices may be picked on the way.
    may_settle: bool,
    /// `None` for a whole function.
    scope: Option<Scope>,
}

/// What is worth looking for in a piece, and where. It is large, and most of it is the same in both functions.
pub(crate) struct Scope {
    /// The terms that the target's registers are made of.
    pub in_registers: FxHashSet<Term>,
    /// The values of the source that nothing which is open rests on.
    pub idle: FxHashSet<Term>,
}

impl Guide for Sweeper {
    fn replace(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        value: Agreement,
        rests_on_choices: bool,
    ) -> Result<Option<Agreement>, InternalError> {
        let is_idle = self.scope.as_ref().is_some_and(|scope| scope.idle.contains(&value.bits()));
        if is_idle || prover.solver.budget.is_spent() {
            return Ok(None);
        }
        if rests_on_choices {
            return if self.may_settle { self.settle(graph, prover, value) } else { Ok(None) };
        }
        if self.may_settle
            && graph[value.bits()].has_choice
            && let Some(settled) = self.settle(graph, prover, value.clone())?
        {
            return Ok(Some(settled));
        }
        self.pair(graph, prover, value).map(Some)
    }
}

impl Sweeper {
    pub(crate) fn new(graph: &Graph, target: impl IntoIterator<Item = Term>, may_settle: bool) -> Sweeper {
        Sweeper::above(graph, target, |_| false, may_settle)
    }

    /// One that knows the target's terms only down to those for which `is_leaf` holds.
    pub(crate) fn of_piece(
        graph: &Graph,
        target: impl IntoIterator<Item = Term>,
        is_leaf: impl Fn(Term) -> bool,
        scope: Scope,
    ) -> Sweeper {
        Sweeper { scope: Some(scope), ..Sweeper::above(graph, target, is_leaf, false) }
    }

    fn above(
        graph: &Graph,
        target: impl IntoIterator<Item = Term>,
        is_leaf: impl Fn(Term) -> bool,
        may_settle: bool,
    ) -> Sweeper {
        let mut users = FxHashMap::<Term, Args>::default();
        let mut poisonable = FxHashSet::default();
        for term in graph.cone(target, &is_leaf) {
            users.entry(term).or_default();
            if is_leaf(term) {
                continue;
            }
            graph[term].args.iter().for_each(|&arg| users.entry(arg).or_default().push(term));
            poisonable.extend(graph.unless_poison(term).map(|arm| graph.as_slice(arm).0));
        }
        let is_undef = |term: &&Term| {
            let is_for_poison = |&user: &Term| graph.unless_poison(user).is_some();
            graph[**term].args.is_empty() && graph.is_arbitrary(**term) && !users[*term].iter().any(is_for_poison)
        };
        let mut undefs: Vec<Term> = users.keys().filter(is_undef).copied().collect();
        undefs.sort_unstable();
        let mut sampler = Sampler::new();
        sampler.ones.clone_from(&undefs);
        Sweeper {
            users,
            poisonable,
            undefs,
            covered: Default::default(),
            found: Default::default(),
            left_over: Default::default(),
            sampler,
            picks: Default::default(),
            may_settle,
            scope: None,
        }
    }

    /// Bits that agree with `value`, made of the target's terms as far as they can be found.
    fn pair(&mut self, graph: &mut Graph, prover: &mut Prover, value: Agreement) -> Result<Agreement, InternalError> {
        let outer: Args = graph.parts(value.bits()).iter().map(|&part| graph.atom(part)).collect();
        let widths = self.widths_of_parts(graph, &value);
        let value = value.by_parts(graph, &widths, |graph, part| self.pair_inner_terms(graph, prover, part, &outer))?;
        self.pair_parts(graph, prover, value, false)
    }

    /// One instruction may hide several hard steps: the product in an overflow test, or the two shifts of a bit field.
    /// They are paired first, so that no lemma has more than one.
    fn pair_inner_terms(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        value: Agreement,
        outer: &[Term],
    ) -> Result<Agreement, InternalError> {
        let is_old = |term: Term| {
            self.users.contains_key(&term)
                || self.left_over.contains(&term)
                || prover.shared.contains(&term)
                || graph.prim(term).is_none()
        };
        let mut cone = graph.cone([value.bits()], is_old);
        // What was found of a term that is left over serves each part that uses it.
        cone.retain(|&term| !is_old(term) || self.left_over.contains(&term) && is_hard(graph, term));
        let hard: Args = cone.iter().copied().filter(|term| is_hard(graph, *term) && !outer.contains(term)).collect();
        if hard.is_empty() {
            return Ok(value);
        }
        let is_hard = |term| hard.contains(&term);
        value.by_inner_terms(graph, cone, is_hard, |graph, inner| self.pair_parts(graph, prover, inner, true))
    }

    fn pair_parts(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        value: Agreement,
        is_inner: bool,
    ) -> Result<Agreement, InternalError> {
        let widths = self.widths_of_parts(graph, &value);
        let mut sought = FxHashSet::default();
        let result = value.by_parts(graph, &widths, |graph, part| {
            let (key, atom) = ([part.bits(), part.defined()], graph.atom(part.bits()));
            if let Some(found) = self.found.get(&key) {
                return Ok(found.clone());
            }
            let is_exact = graph.is_ones(part.defined()) && self.goes_on_with(graph, atom) && self.may_end_at(atom);
            let is_old = self.covered.contains_key(&atom)
                || self.left_over.contains(&atom)
                || is_exact
                || prover.shared.contains(&atom);
            let is_new = match graph.known(atom) {
                Some(_) => self.is_computed_from_undef(graph, part.defined()),
                None => graph.prim(atom).is_some() && !is_old,
            };
            // No term of the target equals every NaN that the source may pick.
            let has_open_nan = graph[atom].has_choice && FloatResult::within(graph, atom).is_some();
            if !is_new || has_open_nan {
                return Ok(part);
            }
            sought.insert(atom);
            let found = self.find(graph, prover, part, is_inner)?;
            self.found.insert(key, found.clone());
            Ok(found)
        })?;
        for part in graph.parts(result.bits()) {
            self.cover(graph, prover, part);
            self.left_over.extend(sought.get(&graph.atom(part)));
        }
        Ok(result)
    }

    /// Whether a value of the source may be taken for this term of the target.
    fn may_end_at(&self, term: Term) -> bool {
        self.scope.as_ref().is_none_or(|scope| scope.in_registers.contains(&term))
    }

    /// Whether the target has this very term, and does not just guard it against a case in which it is right anyway.
    fn goes_on_with(&self, graph: &Graph, term: Term) -> bool {
        let guards = |constant: Term, arm: Term| graph.known(constant).is_some() && arm == term;
        let is_guard = |user: Term| graph.as_op(user, Prim::Ite).is_some_and(|[_, a, b]| guards(a, b) || guards(b, a));
        self.users.get(&term).is_some_and(|users| !matches!(users[..], [only] if is_guard(only)))
    }

    /// The parts of the bits. Undef has zeros under it, so several lanes may be one constant, which its marks then split.
    fn widths_of_parts(&self, graph: &mut Graph, value: &Agreement) -> SmallVec<[u32; 8]> {
        let mut widths = SmallVec::new();
        let mut low = 0;
        for part in graph.parts(value.bits()) {
            let width = graph[part].width;
            let whole = if graph.known(part).is_some() { graph.slice(value.defined(), low, width) } else { part };
            widths.extend(graph.parts(whole).iter().map(|&part| graph[part].width));
            low += width;
        }
        widths
    }

    /// Whether these are the defined bits of something that was computed from undef, such as a shift of it.
    fn is_computed_from_undef(&self, graph: &mut Graph, defined: Term) -> bool {
        !self.undefs.is_empty() && graph.known(defined).is_none() && graph.as_repeat(defined).is_none()
    }

    /// A term becomes a free variable of later lemmas only once all of it is a value of the source. Until then the
    /// target may rely on what its other bits are.
    fn cover(&mut self, graph: &Graph, prover: &mut Prover, part: Term) {
        let (atom, low) = graph.as_slice(part);
        if atom != graph.atom(part)
            || graph.prim(atom).is_none()
            || !self.users.contains_key(&atom)
            || prover.shared.contains(&atom)
        {
            return;
        }
        if let Some(result) = FloatResult::of(graph, part) {
            self.covered.entry(atom).or_default();
            return prover.shared.extend(result.free_terms(graph));
        }
        let ranges = self.covered.entry(atom).or_default();
        ranges.push((low, low + graph[part].width));
        ranges.sort_unstable();
        ranges.dedup();
        let is_inside = |&user: &Term| {
            let (whole, low) = graph.as_slice(user);
            whole != user && ranges.iter().any(|&(from, to)| from <= low && low + graph[user].width <= to)
        };
        let end = ranges.iter().fold(0, |end, &(low, high)| if low <= end { end.max(high) } else { end });
        if end == graph[atom].width || self.users[&atom].iter().all(is_inside) {
            prover.shared.insert(atom);
        }
    }
}

/// A product, but for that in a remainder, a wide shift, or an operand whose undef bits have been filled.
fn is_hard(graph: &Graph, term: Term) -> bool {
    match graph.prim(term) {
        Some(Prim::Mul) => !graph[term].args.iter().any(|&factor| graph.is_quotient(factor)),
        Some(Prim::Shl | Prim::LShr | Prim::AShr) => graph[term].width > 32,
        Some(Prim::Or) => graph[term].width > 1 && graph[term].args.iter().all(|&it| graph.prim(it) == Some(Prim::And)),
        _ => false,
    }
}
