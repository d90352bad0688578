//! Proves lemmas, under the facts that the problem excuses the denial of.

use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::InternalError;
use crate::decide::bitlevel::{BitLemma, Decision};
use crate::decide::cache::Cache;
use crate::decide::lemma::{Lemma, MOST_CONDITIONS};
use crate::decide::shape::{Method, Shape};
use crate::decide::solver::{Answer, Solver};
use crate::decide::{algebra, key};
use crate::terms::graph::{Graph, Head, Term};

/// With so much time left, the solver gets a short turn before the longest of the other methods.
const TIME_FOR_TURNS: Duration = Duration::from_secs(2);
const SHARE_OF_A_TURN: u32 = 64;
/// The methods other than the solver get one part in so many of the time that is left.
const SHARE_WITHOUT_SOLVER: u32 = 3;
/// How many operations may lie between a fact and what it speaks of.
const CLOSE: u32 = 4;

pub(crate) struct Prover<'a> {
    pub solver: Solver<'a>,
    cache: &'a Cache,
    /// A quick look for an input on which a term is true. It can only make a lemma fail.
    is_sometimes_true: fn(&Graph, Term) -> bool,
    facts: Vec<(Term, bool)>,
    /// Terms that lemmas take for free variables. Any will do, and those that are values of both functions do best.
    pub shared: FxHashSet<Term>,
}

impl<'a> Prover<'a> {
    pub(crate) fn new(solver: Solver<'a>, cache: &'a Cache, is_sometimes_true: fn(&Graph, Term) -> bool) -> Self {
        Prover { solver, cache, is_sometimes_true, facts: Vec::new(), shared: FxHashSet::default() }
    }

    /// Lets lemmas and rewrites rely on what follows from `excuse` being false, whatever the source chooses.
    /// Gives the term for one of those facts being false, which the problem must excuse.
    pub(super) fn assume_false(&mut self, graph: &mut Graph, excuse: Term) -> Term {
        self.facts = if graph.rewrites { graph.conjuncts(excuse, false, usize::MAX) } else { Vec::new() };
        self.facts.retain(|&(fact, _)| !graph[fact].has_choice);
        let denials: Vec<Term> = self.facts.iter().map(|&(fact, value)| graph.has_value(fact, !value)).collect();
        let denied = graph.any(denials);
        self.facts.iter().for_each(|&(fact, value)| graph.assume(fact, value));
        if !self.facts.is_empty() {
            graph.rewritten.clear();
        }
        denied
    }

    /// Lets lemmas rely on another `excuse` being false too. It has no choices, and the problem must excuse it.
    pub(super) fn add_facts(&mut self, graph: &Graph, excuse: Term) {
        self.facts.splice(0..0, graph.conjuncts(excuse, false, usize::MAX));
    }

    /// From here on, nothing that has been assumed is relied on.
    pub(super) fn forget_facts(&mut self, graph: &mut Graph) {
        self.facts.clear();
        graph.forget_facts();
    }

    /// Whether the lemma was proved, by the cheapest means that works. It sees how the `opened` terms are computed,
    /// shared or not.
    pub(super) fn prove(&self, graph: &Graph, lemma: Lemma, opened: &[Term]) -> Result<bool, InternalError> {
        self.prove_over(graph, lemma, &|term| self.shared.contains(&term) && !opened.contains(&term), true)
    }

    /// If that fails, tries again over the inputs themselves, for when it matters how a shared term was computed. The
    /// solver is not asked then, since the query for the whole function comes next.
    pub(super) fn prove_either_way(&self, graph: &Graph, lemma: Lemma) -> Result<bool, InternalError> {
        Ok(self.prove(graph, lemma.clone(), &[])?
            || !self.shared.is_empty() && self.prove_over(graph, lemma, &|_| false, false)?)
    }

    /// Takes the terms for which `is_free` holds as variables.
    fn prove_over(
        &self,
        graph: &Graph,
        mut lemma: Lemma,
        is_free: &dyn Fn(Term) -> bool,
        may_solve: bool,
    ) -> Result<bool, InternalError> {
        let is_false = |&(term, value): &(Term, bool)| graph.known(term).is_some_and(|bit| bit.is_ones() != value);
        if lemma.left == lemma.right || lemma.conditions.iter().any(is_false) {
            return Ok(true);
        }
        if self.solver.budget.is_spent() {
            return Ok(false);
        }
        lemma.conditions.extend(self.facts_for(graph, &lemma, is_free));
        let detached = lemma.detach(graph, is_free);
        let key = key::of(&detached);
        if let Some(proved) = self.cache.get(key) {
            return Ok(proved);
        }

        let proved = self.decide(&detached.graph, &detached.lemma, may_solve)?;
        // A lemma that met the end of its function's time has not had its chance.
        if proved || may_solve && self.solver.has_most_of_its_time() {
            self.cache.insert(key, proved);
        }
        Ok(proved)
    }

    /// Of many facts, those that are closest to the lemma's own terms.
    fn facts_for(&self, graph: &Graph, lemma: &Lemma, is_free: &dyn Fn(Term) -> bool) -> Vec<(Term, bool)> {
        if self.facts.len() <= MOST_CONDITIONS {
            return self.facts.clone();
        }
        let own = graph.cone(lemma.sides(), |term| is_free(term) || graph.prim(term).is_none());
        let own: FxHashSet<Term> = own.into_iter().filter(|&term| graph.known(term).is_none()).collect();
        let is_close = |&&(fact, _): &&(Term, bool)| is_within(graph, fact, &own, CLOSE);
        self.facts.iter().filter(is_close).take(MOST_CONDITIONS).copied().collect()
    }

    /// `graph` holds just the lemma.
    fn decide(&self, graph: &Graph, lemma: &Lemma, may_solve: bool) -> Result<bool, InternalError> {
        let deadline = self.solver.budget.share(SHARE_WITHOUT_SOLVER).deadline;
        let mut blasted = BitLemma::new(graph, lemma, deadline);
        if blasted.as_mut().is_some_and(BitLemma::by_gates) {
            return Ok(true);
        }
        let mut asked = graph.clone();
        let failure = lemma.failure(&mut asked);
        if (self.is_sometimes_true)(&asked, failure) {
            return Ok(false);
        }
        let shape = Shape::of(graph, lemma);
        let by_solver = |share| {
            Ok(match self.solver.with_share(share).solve(&asked, failure)? {
                Answer::Never => Decision::Holds,
                Answer::At(_) => Decision::Fails,
                Answer::Unknown => Decision::Open,
            })
        };
        for method in shape.methods() {
            let decision = match (method, &mut blasted) {
                (Method::Algebra, _) => Decision::of_proof(algebra::prove(graph, lemma, deadline)),
                (Method::Briefly, Some(blasted)) => blasted.briefly(),
                (Method::Columns, Some(blasted)) => blasted.by_columns(),
                (Method::Merging, Some(blasted)) => blasted.by_merging(),
                // What takes cases and diagrams a second may take the solver no time, and the other way round.
                (Method::AtLength, Some(blasted))
                    if shape.suits_solver() && self.solver.time_left() > TIME_FOR_TURNS =>
                {
                    match blasted.for_a_while() {
                        Decision::Open => by_solver(SHARE_OF_A_TURN)?.or_else(|| blasted.at_length()),
                        decision => decision,
                    }
                }
                (Method::AtLength, Some(blasted)) => blasted.at_length(),
                (_, None) => Decision::Open,
            };
            if decision != Decision::Open {
                return Ok(decision == Decision::Holds);
            }
        }
        Ok(may_solve && shape.suits_solver() && by_solver(shape.share_of_solver())? == Decision::Holds)
    }

    /// Whether, on each input, the source has some choice under which the one-bit `broken` is 0.
    pub(super) fn prove_avoidable(&self, graph: &mut Graph, broken: Term) -> bool {
        // As a free variable, such a value would be known before the choice that leads to it.
        let is_chosen_call = |&term: &Term| matches!(graph[term].head, Head::Call(_)) && graph[term].has_choice;
        if graph.cone([broken], |term| !graph[term].has_choice).iter().any(is_chosen_call) {
            return false;
        }
        let lemma = Lemma::equal(broken, graph.number(1, 0));
        let is_shared = |term| self.shared.contains(&term) && !graph[term].has_choice;
        let detached = lemma.detach(graph, &is_shared);
        let blasted =
            BitLemma::new(&detached.graph, &detached.lemma, self.solver.budget.share(SHARE_WITHOUT_SOLVER).deadline);
        blasted.is_some_and(|mut blasted| blasted.for_some_choice() == Decision::Holds)
    }
}

/// Whether one of `terms` is at most `depth` operations below `root`.
fn is_within(graph: &Graph, root: Term, terms: &FxHashSet<Term>, depth: u32) -> bool {
    let args = || graph[root].args.iter().take(2).filter(|_| depth > 0 && graph.prim(root).is_some());
    terms.contains(&root) || args().any(|&arg| is_within(graph, arg, terms, depth - 1))
}
