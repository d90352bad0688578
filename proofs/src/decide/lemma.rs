//! Small claims that two terms are equal, proved apart from the function that they came from.
//!
//! The terms that both sides are known to share become free variables. That only makes a claim stronger, so a proof
//! stands, and the same expansion of an instruction gives the same lemma wherever it occurs. A lemma that fails says
//! nothing about the function.

use mirtv_semantics::{Prim, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::terms::graph::{Args, Graph, Head, Term};

/// The most conditions that are looked at for one lemma, and a quarter of the most terms in one that is kept.
pub(crate) const MOST_CONDITIONS: usize = 48;
/// The terms of a slice that is compared with a constant.
const SIMPLE: usize = 4;
/// How many sliced masks are looked into for conditions. The paths through slices of slices may double at each level.
const MOST_WHOLES: usize = 32;

/// Where every condition has its value, `left` and `right` agree on the bits of `mask`.
#[derive(Clone)]
pub(crate) struct Lemma {
    pub conditions: Vec<(Term, bool)>,
    pub left: Term,
    pub right: Term,
    pub mask: Option<Term>,
}

/// A lemma in a graph that holds nothing else.
pub(crate) struct Detached {
    pub graph: Graph,
    pub lemma: Lemma,
    /// The terms, in the order in which they were copied.
    pub order: Vec<Term>,
}

impl Lemma {
    /// That the sides are equal everywhere.
    pub(crate) fn equal(left: Term, right: Term) -> Lemma {
        Lemma { conditions: Vec::new(), left, right, mask: None }
    }

    /// The claim for the bits of `cared`. What holds for all of them alike becomes conditions.
    pub(crate) fn new(graph: &mut Graph, left: Term, right: Term, cared: Term) -> Lemma {
        let (mut conditions, mask) = split_mask(graph, cared);
        if graph.prim(cared) == Some(Prim::Concat) {
            let mut parts = graph.parts(cared);
            parts.retain(|part| !graph.is_zero(*part));
            let common = parts.into_iter().map(|part| split_mask(graph, part).0).reduce(|mut common, own| {
                common.retain(|condition| own.contains(condition));
                common
            });
            conditions.extend(common.into_iter().flatten());
        }
        Lemma { conditions, left, right, mask }
    }

    /// The claim with equal sides, if they become one term once each condition's value stands in its place, down to
    /// the terms for which `stop` holds. So it is with a target that has kept `nnan`, which otherwise takes a solver.
    pub(crate) fn simplified(mut self, graph: &mut Graph, stop: impl Fn(Term) -> bool) -> Lemma {
        let Some(first) = self.conditions.iter().map(|&(term, _)| term).min().filter(|_| graph.has_floats()) else {
            return self;
        };
        let is_kept = |term: Term| term < first || stop(term);
        let mut new = FxHashMap::<Term, Term>::default();
        for term in graph.cone([self.left, self.right], is_kept) {
            let Some(prim) = graph.prim(term).filter(|_| !is_kept(term)) else { continue };
            let args: Args = graph[term].args.iter().map(|arg| *new.get(arg).unwrap_or(arg)).collect();
            let rebuilt = if args == graph[term].args { term } else { graph.apply(prim, &args) };
            let stated = self.conditions.iter().find(|&&(condition, _)| condition == term || condition == rebuilt);
            new.insert(term, stated.map_or(rebuilt, |&(_, value)| graph.number(1, value.into())));
        }
        let [left, right] = [self.left, self.right].map(|side| new.get(&side).copied().unwrap_or(side));
        if left == right {
            self.right = self.left;
        }
        self
    }

    pub(crate) fn sides(&self) -> impl Iterator<Item = Term> {
        [self.left, self.right].into_iter().chain(self.mask)
    }

    /// The conditions that speak of the leaves of the sides, and then the simple ones that speak of those conditions'.
    /// Others would only make one expansion look different wherever it occurs.
    pub(crate) fn relevant_conditions(&self, graph: &Graph, is_leaf: &dyn Fn(Term) -> bool) -> Vec<(Term, bool)> {
        let leaves_of = |cone: &[Term]| cone.iter().copied().filter(|&term| is_leaf(term)).collect::<Vec<_>>();
        let with_cone = |&(term, value): &(Term, bool)| {
            Some(((term, value), graph.small_cone(term, is_leaf, 4 * MOST_CONDITIONS)?))
        };
        let cones: Vec<_> = self.conditions.iter().filter_map(with_cone).collect();
        let mut leaves: FxHashSet<Term> = leaves_of(&graph.cone(self.sides(), is_leaf)).into_iter().collect();
        let touches = |cone: &[Term], leaves: &FxHashSet<Term>| cone.iter().any(|term| leaves.contains(term));
        let (direct, others): (Vec<_>, Vec<_>) = cones.into_iter().partition(|(_, cone)| touches(cone, &leaves));
        leaves.extend(direct.iter().flat_map(|(_, cone)| leaves_of(cone)));
        let indirect = others.into_iter().filter(|(_, cone)| cone.len() <= SIMPLE && touches(cone, &leaves));
        direct.into_iter().chain(indirect).map(|(condition, _)| condition).collect()
    }

    /// A copy in a graph of its own, numbered by shape alone, with only the relevant conditions.
    pub(crate) fn detach(&self, graph: &Graph, is_shared: &dyn Fn(Term) -> bool) -> Detached {
        let is_leaf = |term| graph.is_input(term) || is_shared(term);
        let conditions = self.relevant_conditions(graph, &is_leaf);
        let mut cone = graph.cone(self.sides(), is_leaf);
        cone.extend(graph.cone(conditions.iter().map(|&(term, _)| term), is_leaf));
        let mut small = Graph::new(false);
        let mut copies = FxHashMap::default();
        let mut order = Vec::new();
        small.floats = graph.floats.detached();
        for term in cone {
            if copies.contains_key(&term) {
                continue;
            }
            let copy = match graph[term].head {
                Head::Constant(ref bits) => small.constant(bits.clone()),
                Head::Prim(prim) if !is_leaf(term) => {
                    small.operation(prim, &graph[term].args.iter().map(|arg| copies[arg]).collect::<Args>())
                }
                Head::Variable(Variable::Choice { .. }) => {
                    small.variable(Variable::Choice { key: small.len() as u64, hint: 0 }, graph[term].width)
                }
                _ => small.variable(Variable::Arbitrary(small.len() as u64), graph[term].width),
            };
            order.push(copy);
            copies.insert(term, copy);
        }
        let conditions = conditions.iter().map(|(term, value)| (copies[term], *value)).collect();
        let lemma = Lemma {
            conditions,
            left: copies[&self.left],
            right: copies[&self.right],
            mask: self.mask.map(|mask| copies[&mask]),
        };
        Detached { graph: small, lemma, order }
    }

    /// One bit that is set where the claim fails.
    pub(crate) fn failure(&self, graph: &mut Graph) -> Term {
        let differing = graph.apply(Prim::Xor, &[self.left, self.right]);
        let wrong = self.mask.map_or(differing, |mask| graph.and(differing, mask));
        let mut all = vec![graph.nonzero(wrong)];
        all.extend(self.conditions.iter().map(|&(term, value)| graph.has_value(term, value)));
        graph.all(all)
    }
}

/// Conditions that hold if any bit of `cared` is set, and what `cared` is then, unless that is all ones.
fn split_mask(graph: &mut Graph, cared: Term) -> (Vec<(Term, bool)>, Option<Term>) {
    let mut wholes_left = MOST_WHOLES;
    split_mask_within(graph, cared, &mut wholes_left)
}

fn split_mask_within(graph: &mut Graph, cared: Term, wholes_left: &mut usize) -> (Vec<(Term, bool)>, Option<Term>) {
    let mut conditions = Vec::new();
    let mut mask = None;
    for (part, value) in graph.conjuncts(cared, true, usize::MAX) {
        match graph.as_repeat(part) {
            Some(bit) => conditions.extend(graph.conjuncts(bit, value, MOST_CONDITIONS)),
            None => {
                let part = graph.has_value(part, value);
                let Some(part) = without_conditions_of_whole(graph, part, &mut conditions, wholes_left) else {
                    continue;
                };
                mask = Some(mask.map_or(part, |rest| graph.and(rest, part)));
            }
        }
    }
    (conditions, mask)
}

/// The same for a slice of a mask, whose conditions are those of the whole mask.
fn without_conditions_of_whole(
    graph: &mut Graph,
    part: Term,
    conditions: &mut Vec<(Term, bool)>,
    wholes_left: &mut usize,
) -> Option<Term> {
    let inner = graph.as_op(part, Prim::Not).map_or(part, |[inner]| inner);
    let (whole, low) = graph.as_slice(inner);
    if whole == inner || *wholes_left == 0 {
        return Some(part);
    }
    *wholes_left -= 1;
    let whole = if inner == part { whole } else { graph.not(whole) };
    let (more, mask) = split_mask_within(graph, whole, wholes_left);
    conditions.extend(more);
    mask.map(|mask| graph.slice(mask, low, graph[part].width))
}
