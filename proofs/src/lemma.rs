//! Small claims that two terms are equal, proved apart from the function that they came from.
//!
//! The terms that both sides are known to share become free variables. That only makes a claim stronger, so a proof
//! stands, and the same expansion of an instruction gives the same lemma wherever it occurs. A lemma that fails says
//! nothing about the function.

use std::hash::Hash;

use mirtv_semantics::{Prim, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::Xxh3Default;

use crate::bitlevel::{Claim, Decision};
use crate::cache::Cache;
use crate::graph::{Args, Graph, Head, Term};
use crate::sample::Sampler;
use crate::solver::{Answer, Solver};
use crate::{InternalError, algebra};

/// The most conditions that are looked at for one lemma, and a quarter of the most terms in one that is kept.
const MOST_CONDITIONS: usize = 48;
/// The terms of a slice that is compared with a constant.
const SIMPLE: usize = 4;

/// Where every condition has its value, `left` and `right` agree on the bits of `mask`.
#[derive(Clone)]
pub(crate) struct Lemma {
    pub conditions: Vec<(Term, bool)>,
    pub left: Term,
    pub right: Term,
    pub mask: Option<Term>,
}

impl Lemma {
    /// The claim for the bits of `cared`. What holds for all of them alike becomes conditions.
    pub(crate) fn new(graph: &mut Graph, left: Term, right: Term, cared: Term) -> Lemma {
        let (mut conditions, mut mask) = (Vec::new(), None);
        for (part, value) in graph.conjuncts(cared, true, usize::MAX) {
            match graph.as_repeat(part) {
                Some(bit) => conditions.extend(graph.conjuncts(bit, value, MOST_CONDITIONS)),
                None => {
                    let part = if value { part } else { graph.not(part) };
                    mask = Some(mask.map_or(part, |rest| graph.and(rest, part)));
                }
            }
        }
        Lemma { conditions, left, right, mask }
    }

    pub(crate) fn sides(&self) -> impl Iterator<Item = Term> {
        [self.left, self.right].into_iter().chain(self.mask)
    }

    /// The conditions that speak of the leaves of the sides, and then the simple ones that speak of those conditions'.
    /// Others would only make one expansion look different wherever it occurs.
    pub(crate) fn relevant_conditions(&self, graph: &Graph, is_leaf: &dyn Fn(Term) -> bool) -> Vec<(Term, bool)> {
        let leaves_of = |cone: &[Term]| cone.iter().copied().filter(|&term| is_leaf(term)).collect::<Vec<_>>();
        let cones: Vec<_> = (self.conditions.iter())
            .filter_map(|&condition| Some((condition, graph.small_cone(condition.0, is_leaf, 4 * MOST_CONDITIONS)?)))
            .collect();
        let mut leaves: FxHashSet<Term> = leaves_of(&graph.cone(self.sides(), is_leaf)).into_iter().collect();
        let touches = |cone: &[Term], leaves: &FxHashSet<Term>| cone.iter().any(|term| leaves.contains(term));
        let (direct, others): (Vec<_>, Vec<_>) = cones.into_iter().partition(|(_, cone)| touches(cone, &leaves));
        leaves.extend(direct.iter().flat_map(|(_, cone)| leaves_of(cone)));
        let indirect = others.into_iter().filter(|(_, cone)| cone.len() <= SIMPLE && touches(cone, &leaves));
        direct.into_iter().chain(indirect).map(|(condition, _)| condition).collect()
    }

    /// A copy in a graph of its own, numbered by shape alone, with only the relevant conditions.
    fn detach(&self, graph: &Graph, is_shared: &dyn Fn(Term) -> bool) -> (Graph, Lemma, u128) {
        let is_leaf = |term| matches!(graph[term].head, Head::Variable(_) | Head::Byte(_)) || is_shared(term);
        let conditions = self.relevant_conditions(graph, &is_leaf);
        let mut cone = graph.cone(self.sides(), is_leaf);
        cone.extend(graph.cone(conditions.iter().map(|&(term, _)| term), is_leaf));
        let (mut small, mut copies, mut hasher) = (Graph::new(false), FxHashMap::default(), Xxh3Default::new());
        env!("CARGO_PKG_VERSION").hash(&mut hasher);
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
            (&small[copy].head, small[copy].width, &small[copy].args).hash(&mut hasher);
            copies.insert(term, copy);
        }
        let conditions = conditions.iter().map(|(term, value)| (copies[term], *value)).collect();
        let lemma = Lemma {
            conditions,
            left: copies[&self.left],
            right: copies[&self.right],
            mask: self.mask.map(|mask| copies[&mask]),
        };
        (&lemma.conditions, lemma.left, lemma.right, lemma.mask).hash(&mut hasher);
        (small, lemma, hasher.digest128())
    }

    /// One bit that is set where the claim fails.
    pub(crate) fn failure(&self, graph: &mut Graph) -> Term {
        let differing = graph.apply(Prim::Xor, &[self.left, self.right]);
        let wrong = self.mask.map_or(differing, |mask| graph.and(differing, mask));
        let mut all = vec![graph.nonzero(wrong)];
        all.extend(self.conditions.iter().map(|&(term, value)| if value { term } else { graph.not(term) }));
        graph.all(all)
    }
}

pub(crate) struct Prover<'a> {
    pub solver: Solver<'a>,
    pub cache: &'a Cache,
    /// What the source's lack of undefined behaviour implies.
    pub facts: Vec<(Term, bool)>,
    /// Terms that are values of both functions.
    pub shared: FxHashSet<Term>,
}

impl Prover<'_> {
    /// Whether the lemma was proved, by the cheapest means that works.
    pub(crate) fn prove(&self, graph: &Graph, lemma: Lemma) -> Result<bool, InternalError> {
        self.prove_over(graph, lemma, Some(&self.shared))
    }

    /// The same over the inputs themselves, for when it matters how a shared term was computed. The solver is not
    /// asked, since the query for the whole function comes next.
    pub(crate) fn prove_uncut(&self, graph: &Graph, lemma: Lemma) -> Result<bool, InternalError> {
        self.prove_over(graph, lemma, None)
    }

    fn prove_over(
        &self,
        graph: &Graph,
        mut lemma: Lemma,
        shared: Option<&FxHashSet<Term>>,
    ) -> Result<bool, InternalError> {
        if lemma.left == lemma.right
            || lemma.conditions.iter().any(|&(term, value)| graph.known(term).is_some_and(|bit| bit.is_ones() != value))
        {
            return Ok(true);
        }
        lemma.conditions.extend(self.facts.iter().take(MOST_CONDITIONS));
        let (small, lemma, key) = lemma.detach(graph, &|term| shared.is_some_and(|shared| shared.contains(&term)));
        if let Some(proved) = self.cache.get(key) {
            return Ok(proved);
        }
        let proved = self.decide(&small, &lemma, shared.is_some())?;
        // A lemma that met the end of its function's time has not had its chance.
        if proved || shared.is_some() && self.solver.time_left() > self.solver.options.timeout / 2 {
            self.cache.insert(key, proved);
        }
        Ok(proved)
    }

    fn decide(&self, graph: &Graph, lemma: &Lemma, may_solve: bool) -> Result<bool, InternalError> {
        let deadline = self.solver.with_share(3).deadline;
        let mut claim = Claim::new(graph, lemma, deadline);
        if claim.as_mut().is_some_and(Claim::by_gates) {
            return Ok(true);
        }
        let mut asked = graph.clone();
        let failure = lemma.failure(&mut asked);
        if is_refuted(&asked, failure) {
            return Ok(false);
        }
        let has = |prims: &[Prim]| graph.terms().any(|term| graph.prim(term).is_some_and(|prim| prims.contains(&prim)));
        let by_algebra = |applies: bool| Decision::of_proof(applies && algebra::prove(graph, lemma, deadline));
        let decision = by_algebra(has(&[Prim::Mul]))
            .or_else(|| claim.as_mut().map_or(Decision::Open, Claim::briefly))
            .or_else(|| by_algebra(!has(&[Prim::Mul]) && has(&[Prim::Add, Prim::Sub])))
            .or_else(|| claim.as_mut().map_or(Decision::Open, Claim::at_length));
        Ok(match decision {
            Decision::Open if may_solve => {
                matches!(self.solver.with_share(8).solve(&asked, failure, false)?, Answer::Never)
            }
            decision => decision == Decision::Holds,
        })
    }

    /// Whether, on each input, the source has some choice under which the one-bit `broken` is 0.
    pub(crate) fn prove_avoidable(&self, graph: &mut Graph, broken: Term) -> bool {
        // As a free variable, such a byte would be known before the choice that leads to it.
        let is_chosen_byte = |&term: &Term| matches!(graph[term].head, Head::Byte(_)) && graph[term].has_choice;
        if graph.cone([broken], |term| !graph[term].has_choice).iter().any(is_chosen_byte) {
            return false;
        }
        let lemma = Lemma { conditions: Vec::new(), left: broken, right: graph.number(1, 0), mask: None };
        let is_shared = |term| self.shared.contains(&term) && !graph[term].has_choice;
        let (small, lemma, _) = lemma.detach(graph, &is_shared);
        let claim = Claim::new(&small, &lemma, self.solver.with_share(3).deadline);
        claim.is_some_and(|mut claim| claim.for_some_choice() == Decision::Holds)
    }
}

fn is_refuted(graph: &Graph, failure: Term) -> bool {
    let (mut sampler, cone) = (Sampler::new(), graph.cone([failure], |_| false));
    sampler.restart(graph, cone.iter().copied(), false);
    (0..8).any(|_| {
        sampler.next_round();
        sampler.evaluate_cone(graph, &cone, |_| false);
        sampler.column(failure).contains(&1)
    })
}
