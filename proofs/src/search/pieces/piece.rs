//! The search for a proof of one piece after another, at given cuts.

use std::collections::{BTreeMap, BTreeSet};

use mirtv_semantics::{Bits, Cut, Cuts, Halt, Outcome, PhiShape, Prim, Relation, Side, Value};
use rustc_hash::FxHashSet;

use super::relations::{self, Phi, Sighting};
use crate::Engine;
use crate::budget::Budget;
use crate::kernel::{Conclusion, Induction, PieceProof, Problem, Proof, Tactic};
use crate::pair::Pair;
use crate::search::Finding;
use crate::search::nans::FloatResult;
use crate::search::refute::Search;
use crate::search::sample::{BATCH, Sampler};
use crate::search::sweep::{Scope, Sweeper};
use crate::stop::Stop;
use crate::terms::graph::{Graph, Head, Term};
use crate::terms::{Terms, term};

/// The cheapest first. Marks and seals keep the terms of both functions alike, but forget things.
const TACTICS: [Tactic; 4] = [
    Tactic { marks_poison: true, seals: true, assumes_all: false },
    Tactic { marks_poison: true, seals: false, assumes_all: false },
    Tactic { marks_poison: true, seals: true, assumes_all: true },
    Tactic { marks_poison: false, seals: false, assumes_all: true },
];

/// One piece gets one part in so many of the time that is left.
const SHARE_OF_A_PIECE: u32 = 6;

/// What has been learned of the invariant. It outlasts an induction.
#[derive(Default)]
pub(super) struct Knowledge {
    pub sightings: BTreeMap<Cut, Vec<Sighting>>,
    /// For each cut, or for none.
    pub shapes: Vec<Vec<PhiShape>>,
    /// The cuts at which memory is as the piece that dominates them has left it.
    pub quiet: BTreeSet<Cut>,
}

pub(super) enum Ending {
    /// `has_result` says whether the source is seen to have a defined result.
    Proved {
        proof: Proof,
        has_result: bool,
    },
    /// A relation that is fixed has turned out wrong, and there is a better guess.
    Misguessed,
    Stuck(Cut),
    TooHard(Cut),
    /// The target has poison that comes of its own undef, which no other way to state the piece changes.
    Poisons(Cut),
}

/// What samples of the phis mean for the invariant. A later variant overrules an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Revision {
    None,
    /// A relation changes that no proof rests on yet.
    OfOpenCut,
    OfFixedCut,
}

pub(super) struct Pieces<'s, 'a, 'p> {
    pub induction: &'s mut Induction<'a, 'p, Sweeper>,
    pub pair: Pair<'s>,
    pub cuts: &'s Cuts,
    pub knowledge: &'s mut Knowledge,
    pub tried: &'s mut usize,
    pub budget: Budget,
    /// All that the target has computed so far.
    pub of_target: FxHashSet<Term>,
    /// Those of its terms that its registers are made of.
    pub in_registers: FxHashSet<Term>,
    /// Whether the tactics after the first are tried.
    pub is_thorough: bool,
}

impl Pieces<'_, '_, '_> {
    pub(super) fn prove_all(&mut self) -> Result<Ending, Stop> {
        let mut has_result = false;
        loop {
            let cut = match self.induction.next() {
                Ok(cut) => cut,
                Err(proof) => return Ok(Ending::Proved { proof, has_result }),
            };
            match self.prove_piece(cut)? {
                Ok((proof, problem)) => {
                    has_result = has_result || !self.search(&problem, |search| search.is_vacuous())?;
                    self.induction.accept(proof);
                }
                Err(ending) => return Ok(ending),
            }
        }
    }

    fn prove_piece(&mut self, cut: Cut) -> Result<Result<(PieceProof, Problem), Ending>, Stop> {
        let mut tactics = TACTICS.into_iter().peekable();
        let mut has_looked = false;
        while let Some(&tactic) = tactics.peek() {
            let (finding, problem) = self.attempt(tactic)?;
            if let Finding::Concluded(Conclusion::PieceHolds(proof)) = finding {
                return Ok(Ok((proof, problem)));
            }
            if self.budget.is_spent() {
                return Err(Halt::Exhausted.into());
            }
            // More ways to state what is too hard only take more time.
            if matches!(finding, Finding::Unknown) {
                return Ok(Err(Ending::TooHard(cut)));
            }
            if !self.is_thorough && self.poisons_by_undef(&finding, &problem) {
                return Ok(Err(Ending::Poisons(cut)));
            }
            if !has_looked {
                has_looked = true;
                match self.look_at_arrivals() {
                    Revision::OfFixedCut => return Ok(Err(Ending::Misguessed)),
                    Revision::OfOpenCut => continue,
                    Revision::None => {}
                }
            }
            tactics.next();
            // With no seal, the same tactic without seals would state the same problem.
            let is_sealed = self.induction.outcomes()[0].is_sealed();
            tactics.next_if(|next| !is_sealed && *next == Tactic { seals: false, ..tactic });
            while tactics.next_if(|next| next.assumes_all && !self.is_thorough).is_some() {}
        }
        Ok(Err(Ending::Stuck(cut)))
    }

    fn poisons_by_undef(&self, finding: &Finding, problem: &Problem) -> bool {
        let (Finding::Fails(point, root), graph) = (finding, &self.induction.terms().graph.borrow()) else {
            return false;
        };
        let cone = graph.full_cone([*root]);
        let mut of_marks = problem.goals().iter().filter(|goal| goal.is_of_marks && cone.contains(&goal.broken));
        of_marks.any(|goal| {
            let own = graph.full_cone([goal.got]);
            own.iter().any(|&term| graph.is_arbitrary(term)) && point.satisfies(graph, &graph.full_cone([goal.broken]))
        })
    }

    fn attempt(&mut self, tactic: Tactic) -> Result<(Finding, Problem), Stop> {
        let first_new = Term(self.induction.terms().graph.borrow().len() as u32);
        self.induction.with_prover(|prover| prover.solver = prover.solver.anew(self.budget.share(SHARE_OF_A_PIECE)));
        self.induction.run(tactic)?;
        for (cut, relation) in self.guesses(false) {
            self.induction.relate(cut, relation);
        }
        let mut problem = self.induction.problem()?;
        if self.induction.with_prover(|prover| prover.solver.options.engine == Engine::Direct) {
            return Ok((self.search(&problem, |search| search.direct())?, problem));
        }
        if let Some(sweeper) = self.sweeper(&problem, first_new) {
            self.induction.run_again(sweeper)?;
            problem = self.induction.problem()?;
        }
        Ok((self.search(&problem, |search| search.decide())?, problem))
    }

    fn search<T>(&mut self, problem: &Problem, action: impl FnOnce(&mut Search) -> T) -> T {
        let (graph, tried) = (&mut self.induction.terms().graph.borrow_mut(), &mut *self.tried);
        self.induction.with_prover(|prover| action(&mut Search { graph, prover, problem, tried }))
    }

    /// `None` if the two functions already have the same terms for all that the piece shows or hands on.
    fn sweeper(&mut self, problem: &Problem, first_new: Term) -> Option<Sweeper> {
        let (graph, [source, target]) = (&self.induction.terms().graph.borrow(), self.induction.outcomes());
        let roots = || target.values.iter().map(|&it| term(it)).chain(problem.goals().iter().map(|goal| goal.got));
        let new = graph.cone(roots(), |term| self.of_target.contains(&term));
        self.of_target.extend(new);
        let atoms = |value| graph.parts(term(value)).into_iter().map(|part| graph.atom(part));
        self.in_registers.extend(target.values.iter().flat_map(|&value| atoms(value)));
        // A selection may be only a step of the target's instruction, as it is of a minimum of floats.
        let is_step = |atom: &Term| graph.prim(*atom) == Some(Prim::Ite) && !self.in_registers.contains(atom);
        let is_common = |atom: &Term| self.of_target.contains(atom) && !is_step(atom) || graph[*atom].args.is_empty();
        let open = problem.goals().iter().filter(|goal| !graph.is_zero(goal.broken));
        let kept = source.kept.iter().filter(|&&value| !atoms(value).all(|atom| is_common(&atom)));
        let wanted =
            Vec::from_iter(open.flat_map(|goal| [goal.broken, problem.excused()]).chain(kept.map(|&it| term(it))));
        self.induction.with_prover(|prover| {
            for &value in &source.values {
                share(graph, &mut prover.shared, term(value), is_common);
            }
            if wanted.is_empty() {
                return None;
            }
            let is_leaf =
                |term: Term| term < first_new && (prover.shared.contains(&term) || graph.prim(term).is_none());
            let wanted = FxHashSet::from_iter(graph.cone(wanted, is_leaf));
            let idle = source
                .values
                .iter()
                .filter(|&&value| !atoms(value).any(|atom| wanted.contains(&atom) && !is_common(&atom)));
            let in_registers = target.values.iter().flat_map(|&value| atoms(value)).collect();
            let scope = Scope { in_registers, idle: idle.map(|&value| term(value)).collect() };
            Some(Sweeper::of_piece(graph, roots(), is_leaf, scope))
        })
    }

    /// The relations at the cuts that the piece gets to, or only at those where none is fixed.
    fn guesses(&self, of_all: bool) -> Vec<(Cut, Relation)> {
        let guess = |(cut, sides): (Cut, [&[Value]; 2])| {
            let phis = |side, function, values: &[Value]| {
                Phi::all(function, self.cuts.position(side, cut), values.iter().map(Value::width))
            };
            let ours = phis(Side::Source, self.pair.source, sides[0]);
            let theirs = phis(self.pair.side, self.pair.target, sides[1]);
            let mut relation =
                relations::guess(&ours, &theirs, self.knowledge.sightings.get(&cut).map_or(&[], Vec::as_slice));
            if let Some(shapes) = self.knowledge.shapes.get(cut.index()).filter(|shapes| shapes.len() == theirs.len()) {
                relation.target.clone_from(shapes);
            }
            relation.memory = match self.induction.outcomes().map(Outcome::last_epoch) {
                _ if self.induction.is_fixed(cut) => self.induction.relation(cut).memory,
                [ours, theirs] => ours.filter(|_| ours == theirs && self.knowledge.quiet.contains(&cut)),
            };
            (cut, relation)
        };
        self.arrivals().filter(|(cut, _)| of_all || !self.induction.is_fixed(*cut)).map(guess).collect()
    }

    /// Each cut that both functions get to, with what their phis receive there.
    fn arrivals(&self) -> impl Iterator<Item = (Cut, [&[Value<'_>]; 2])> {
        let [source, target] = self.induction.outcomes();
        source.arrivals.iter().filter_map(|ours| {
            let theirs = target.arrivals.iter().find(|theirs| theirs.cut == ours.cut)?;
            Some((ours.cut, [&ours.phis[..], &theirs.phis[..]]))
        })
    }

    /// Samples what the phis receive.
    fn look_at_arrivals(&mut self) -> Revision {
        let seen: Vec<_> =
            self.arrivals().map(|(cut, sides)| (cut, sightings(self.induction.terms(), sides))).collect();
        for (cut, sightings) in seen {
            self.knowledge.sightings.entry(cut).or_default().extend(sightings);
        }
        let unrelated = |relation: &Relation| {
            relation.source.iter().flatten().filter(|it| it.equals.is_none()).map(|it| it.bits).sum::<u32>()
        };
        let mut revision = Revision::None;
        for (cut, new) in self.guesses(true) {
            let old = self.induction.relation(cut);
            // Where the target's phis are all spoken for, a difference is more likely a fault than a wrong guess.
            let is_worse = unrelated(&new) > unrelated(old) && old.source.len() <= old.target.len();
            if is_worse && !self.is_thorough {
                self.knowledge.sightings.remove(&cut);
            } else if new != *old {
                let own = if self.induction.is_fixed(cut) { Revision::OfFixedCut } else { Revision::OfOpenCut };
                revision = revision.max(own);
            }
        }
        revision
    }
}

fn sightings(terms: &Terms, [source, target]: [&[Value]; 2]) -> Vec<Sighting> {
    let ours: Vec<[Term; 2]> = source.iter().map(|phi| [phi.bits, phi.defined()].map(term)).collect();
    let theirs: Vec<Term> = target.iter().map(|phi| term(phi.bits)).collect();
    let (graph, mut sampler): (&Graph, _) = (&terms.graph.borrow(), Sampler::new());
    sampler.next_round();
    sampler.evaluate(graph, ours.iter().flatten().chain(&theirs).copied(), |_| false);
    let sighting = |sample| {
        let value = |term: Term| -> Bits { sampler.value(graph, term, sample) };
        Sighting {
            source: ours.iter().map(|both| both.map(value)).collect(),
            target: theirs.iter().copied().map(value).collect(),
        }
    };
    (0..BATCH).filter(|_| !ours.is_empty()).map(sighting).collect()
}

/// Lets lemmas take for free variables the parts of a value of the source that the target has too.
fn share(graph: &Graph, shared: &mut FxHashSet<Term>, value: Term, is_common: impl Fn(&Term) -> bool) {
    let parts = graph.parts(value);
    // What is loaded is one value, and not so many bytes.
    if parts.len() > 1 && parts.iter().all(|part| matches!(graph[*part].head, Head::Call(_)) && is_common(part)) {
        shared.insert(value);
    }
    for atom in parts.into_iter().map(|part| graph.atom(part)).filter(is_common) {
        if graph.prim(atom).is_some_and(|prim| prim != Prim::Not) {
            shared.insert(atom);
        }
        shared.extend(FloatResult::of(graph, atom).into_iter().flat_map(|result| result.free_terms(graph)));
    }
}
