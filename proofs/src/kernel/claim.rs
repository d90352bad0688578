//! Closing a problem's goals, group by group.
//!
//! A claim is that on each input the source is excused, or has choices under which none of the claim's goals is broken.
//! It keeps a term with no choices, `suspects`, that is true of every input on which it fails. Each pick that is tried
//! rules out the inputs that it saves, and the claim holds once none is left.

use rustc_hash::{FxHashMap, FxHashSet};

use super::choices::Choices;
use super::{Caveat, Goal, Picker, Problem, Prover};
use crate::InternalError;
use crate::decide::lemma::Lemma;
use crate::decide::solver::Answer;
use crate::terms::graph::{Graph, Term, widths_between};

/// That the target refines the source.
pub(crate) struct Proof(());

impl Proof {
    pub(super) fn by_induction() -> Proof {
        Proof(())
    }
}

/// That one piece of the target refines the source's, as the problem of this number states it.
pub(crate) struct PieceProof(usize);

impl PieceProof {
    pub(super) fn attempt(&self) -> usize {
        self.0
    }
}

pub(crate) enum Conclusion {
    Proved(Proof),
    PieceHolds(PieceProof),
    Holds(Caveat),
}

/// The claims that a problem comes to.
pub(crate) struct Agenda {
    claims: Vec<Claim>,
    caveat: Option<Caveat>,
}

impl Agenda {
    /// One claim for each group of goals that shares no choice with the others, and so may pick on its own.
    pub(crate) fn by_groups(graph: &mut Graph, problem: &Problem) -> Agenda {
        let open: Vec<Goal> = problem.goals().iter().copied().filter(|goal| !graph.is_zero(goal.broken)).collect();
        let claims =
            independent_groups(graph, &open).into_iter().map(|goals| Claim::new(graph, goals, problem)).collect();
        Agenda { claims, caveat: problem.caveat() }
    }

    pub(crate) fn whole(graph: &mut Graph, problem: &Problem) -> Agenda {
        Agenda { claims: vec![Claim::new(graph, problem.goals().to_vec(), problem)], caveat: problem.caveat() }
    }

    pub(crate) fn open_claims(&mut self) -> impl Iterator<Item = &mut Claim> {
        self.claims.iter_mut().filter(|claim| !claim.is_closed)
    }

    /// `None` while a claim is open.
    pub(crate) fn conclusion(&self) -> Option<Conclusion> {
        let conclusion = match self.caveat {
            None => Conclusion::Proved(Proof(())),
            Some(Caveat::Piece(attempt)) => Conclusion::PieceHolds(PieceProof(attempt)),
            Some(caveat) => Conclusion::Holds(caveat),
        };
        self.claims.iter().all(|claim| claim.is_closed).then_some(conclusion)
    }

    /// Undefined behaviour under any choice excuses an input in every claim.
    pub(crate) fn excuse(&mut self, graph: &mut Graph, picker: &mut dyn Picker) {
        let Some(first) = self.claims.first() else { return };
        let excused = Choices::default().complete(graph, first.excused, picker);
        let unexcused = graph.not(excused);
        self.claims.iter_mut().for_each(|claim| claim.suspects = graph.and(claim.suspects, unexcused));
    }
}

pub(crate) struct Claim {
    goals: Vec<Goal>,
    /// One bit: some goal is broken.
    broken: Term,
    excused: Term,
    suspects: Term,
    is_closed: bool,
}

impl Claim {
    fn new(graph: &mut Graph, goals: Vec<Goal>, problem: &Problem) -> Claim {
        let broken = graph.any(goals.iter().map(|goal| goal.broken));
        Claim { goals, broken, excused: problem.excused(), suspects: graph.number(1, 1), is_closed: false }
    }

    pub(crate) fn goals(&self) -> &[Goal] {
        &self.goals
    }

    pub(crate) fn broken(&self) -> Term {
        self.broken
    }

    pub(crate) fn suspects(&self) -> Term {
        self.suspects
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Rules out the inputs on which no goal is broken under these picks. Gives the term for one being broken.
    pub(crate) fn rule_out_unbroken(&mut self, graph: &mut Graph, picker: &mut dyn Picker) -> Term {
        let broken = Choices::default().complete(graph, self.broken, picker);
        self.suspects = graph.and(self.suspects, broken);
        self.is_closed |= graph.is_zero(self.suspects);
        broken
    }

    /// The same, and those on which the picks lead to undefined behaviour.
    pub(crate) fn rule_out_saved(&mut self, graph: &mut Graph, picker: &mut dyn Picker) {
        let failure = self.failure(graph);
        let failure = Choices::default().complete(graph, failure, picker);
        self.suspects = graph.and(self.suspects, failure);
    }

    /// One bit, with the choices left open.
    fn failure(&self, graph: &mut Graph) -> Term {
        let unexcused = graph.not(self.excused);
        graph.and(self.broken, unexcused)
    }

    /// Closes the claim if lemmas prove each goal under these picks.
    pub(crate) fn try_lemmas(
        &mut self,
        graph: &mut Graph,
        prover: &Prover,
        picker: &mut dyn Picker,
    ) -> Result<(), InternalError> {
        let mut choices = Choices::default();
        for goal in &self.goals {
            let terms = match goal.is_plain {
                true => [goal.expected, goal.got, goal.cared],
                false => [goal.broken, graph.number(1, 0), graph.number(1, 1)],
            };
            let [left, right, cared] = terms.map(|term| choices.complete(graph, term, picker));
            let mut low = 0;
            for width in widths_of_lanes(graph, left, cared) {
                let [left, right, part] = [left, right, cared].map(|whole| graph.slice(whole, low, width));
                let lemma = Lemma::new(graph, left, right, part).simplified(graph, |_| false);
                if !graph.is_zero(part) && !prover.prove_either_way(graph, lemma)? {
                    return Ok(());
                }
                low += width;
            }
        }
        self.is_closed = true;
        Ok(())
    }

    /// Closes the claim if a decision diagram finds a choice for each input.
    pub(crate) fn try_diagram(&mut self, graph: &mut Graph, prover: &Prover) {
        self.is_closed |= prover.prove_avoidable(graph, self.broken);
    }

    /// Asks the solver for an input among the suspects, and closes the claim if there is none.
    pub(crate) fn ask(&mut self, graph: &Graph, prover: &Prover) -> Result<Answer, InternalError> {
        let answer =
            if graph.is_zero(self.suspects) { Answer::Never } else { prover.solver.solve(graph, self.suspects)? };
        self.is_closed |= matches!(answer, Answer::Never);
        Ok(answer)
    }

    /// The same for an input that fails whatever the source chooses. Also gives the term that was asked about.
    pub(crate) fn ask_for_all_choices(
        &mut self,
        graph: &mut Graph,
        prover: &Prover,
    ) -> Result<(Answer, Term), InternalError> {
        let failure = self.failure(graph);
        let root = graph.and(self.suspects, failure);
        let answer = prover.solver.solve_for_all_choices(graph, root)?;
        self.is_closed |= matches!(answer, Answer::Never);
        Ok((answer, root))
    }
}

/// Widths that add up to that of `cared`. Lanes are poison one by one, so each has conditions of its own. Lanes of floats
/// are too hard to prove at once.
fn widths_of_lanes(graph: &Graph, value: Term, cared: Term) -> Vec<u32> {
    let of_floats = graph.ends_of_parts(value).filter(|end| graph.has_floats() && end.is_multiple_of(16));
    widths_between(graph.ends_of_parts(cared).chain(of_floats))
}

/// The goals in groups that share no choice, by union and find.
fn independent_groups(graph: &Graph, goals: &[Goal]) -> Vec<Vec<Goal>> {
    // A goal's parent comes later in the list, and a root is its own.
    let mut parents: Vec<usize> = (0..goals.len()).collect();
    let root = |parents: &mut [usize], mut index: usize| {
        while parents[index] != index {
            parents[index] = parents[parents[index]];
            index = parents[index];
        }
        index
    };
    // Two goals that share a term with a choice in it share that choice.
    let mut owners: FxHashMap<Term, usize> = FxHashMap::default();
    for (index, goal) in goals.iter().enumerate() {
        let cone = graph.cone([goal.broken], |term| !graph[term].has_choice || owners.contains_key(&term));
        let with_choices = cone.into_iter().filter(|&term| graph[term].has_choice && !fault!(GroupsShareChoices));
        let others: FxHashSet<usize> = with_choices.map(|term| *owners.entry(term).or_insert(index)).collect();
        for other in others {
            let other = root(&mut parents, other);
            parents[other] = index;
        }
    }
    let mut groups = vec![Vec::new(); goals.len()];
    for (index, goal) in goals.iter().enumerate() {
        groups[root(&mut parents, index)].push(*goal);
    }
    groups.retain(|group| !group.is_empty());
    groups
}
