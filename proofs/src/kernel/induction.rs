//! A proof piece by piece: each piece that can be reached starts from the invariant, and ends in it.
//!
//! A piece may be stated several times, in different ways, until one of them is proved. Only then do the cuts that it gets to
//! become due, with their relations fixed, and its registers serve the pieces that it dominates.

use std::cell::RefCell;
use std::collections::BTreeSet;

use mirtv_semantics::{
    Config, Cut, Cuts, FloatChoices, Halt, Loans, Outcome, Relation, Seals, Side, Value, Walk, Word,
    refinement_of_piece,
};

use super::claim::PieceProof;
use super::guide::Restating;
use super::{Agreement, Guide, Problem, Proof, Prover};
use crate::InternalError;
use crate::pair::Pair;
use crate::stop::Stop;
use crate::terms::graph::Term;
use crate::terms::{Terms, term};

/// How a piece is stated. Each way is sound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tactic {
    pub marks_poison: bool,
    pub seals: bool,
    /// Whether to assume the promises about objects, and what the pieces around this one show.
    pub assumes_all: bool,
}

/// What the source's second run needs, which each of its instructions calls on.
struct Helpers<'p, G> {
    prover: Prover<'p>,
    guide: Option<G>,
    failure: Option<InternalError>,
}

pub(crate) struct Induction<'a, 'p, G> {
    pair: Pair<'a>,
    terms: &'a Terms,
    cuts: &'a Cuts,
    helpers: &'a RefCell<Helpers<'p, G>>,
    replace: &'a dyn Fn(&Value<'a>, bool) -> Option<Word<'a>>,
    source_walk: Walk<'a>,
    target_walk: Walk<'a>,
    relations: Vec<Relation>,
    /// The cuts that a proved piece gets to, and those of them whose own piece is not proved.
    reached: BTreeSet<Cut>,
    due: BTreeSet<Cut>,
    /// For each proved piece, one bit that is false once it has run.
    excuses: Vec<(Cut, Term)>,
    /// The source's runs of the proved pieces whose memory a later one goes on with.
    lenders: Vec<(Cut, Outcome<'a>)>,
    /// The constant memory that the source reads in each proved piece, where it reads any.
    constants: Vec<(Cut, Loans<'a>)>,
    attempt: Option<Attempt<'a>>,
    /// Numbers the problems, so that the proof of one that is void is not accepted.
    attempts: usize,
}

/// The piece at hand.
struct Attempt<'a> {
    cut: Cut,
    config: Config<'a>,
    source: Outcome<'a>,
    target: Outcome<'a>,
    /// What has been assumed false.
    excuse: Term,
    loans: Loans<'a>,
}

/// Gives `work` an induction in which only the entry is due.
pub(crate) fn by_induction<'p, G: Guide, T>(
    pair: Pair,
    terms: &Terms,
    cuts: &Cuts,
    prover: Prover<'p>,
    work: impl FnOnce(&mut Induction<'_, 'p, G>) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let helpers = RefCell::new(Helpers::<G> { prover, guide: None, failure: None });
    let replace = |value: &Value, _| {
        let value = Agreement::trivial(term(value.bits), term(value.defined()));
        let Helpers { prover, guide, failure } = &mut *helpers.borrow_mut();
        // The source has no choices in a piece.
        let mut state = Restating::new(guide.as_mut()?, prover);
        let bits = state.replace(&mut terms.graph.borrow_mut(), value, false);
        *failure = failure.take().or(state.failure);
        Some(terms.word(bits?))
    };
    terms.graph.borrow_mut().spells_divisions = true;
    let walk = |function, side| Walk::new(terms, function, cuts, Config::new(side, pair.setting));
    work(&mut Induction {
        pair,
        terms,
        cuts,
        helpers: &helpers,
        replace: &replace,
        source_walk: walk(pair.source, Side::Source)?,
        target_walk: walk(pair.target, pair.side)?,
        relations: cuts.all().map(|_| Relation::default()).collect(),
        reached: [Cut::ENTRY].into(),
        due: [Cut::ENTRY].into(),
        excuses: Vec::new(),
        lenders: Vec::new(),
        constants: Vec::new(),
        attempt: None,
        attempts: 0,
    })
}

impl<'a, 'p, G: Guide> Induction<'a, 'p, G> {
    pub(crate) fn terms(&self) -> &'a Terms {
        self.terms
    }

    pub(crate) fn with_prover<T>(&self, work: impl FnOnce(&mut Prover<'p>) -> T) -> T {
        work(&mut self.helpers.borrow_mut().prover)
    }

    /// The first cut that is due, or the proof if none is.
    pub(crate) fn next(&self) -> Result<Cut, Proof> {
        self.due.first().copied().ok_or(Proof::by_induction())
    }

    pub(crate) fn relation(&self, cut: Cut) -> &Relation {
        &self.relations[cut.index()]
    }

    /// False if another relation is fixed there already.
    pub(crate) fn relate(&mut self, cut: Cut, relation: Relation) -> bool {
        if !self.reached.contains(&cut) {
            // A problem that was stated under the old one is void.
            self.attempts += 1;
            self.relations[cut.index()] = relation;
            return true;
        }
        self.relations[cut.index()] == relation
    }

    pub(crate) fn is_fixed(&self, cut: Cut) -> bool {
        self.reached.contains(&cut)
    }

    /// Runs the first piece that is due, in both functions.
    pub(crate) fn run(&mut self, tactic: Tactic) -> Result<(), Halt> {
        let cut = *self.due.first().expect("a piece is due");
        self.attempt = None;
        self.attempts += 1;
        self.with_prover(|prover| prover.forget_facts(&mut self.terms.graph.borrow_mut()));
        let config = Config {
            heeds_promises: tactic.assumes_all,
            marks_poison: tactic.marks_poison,
            seals: if tactic.seals { Seals::Lead } else { Seals::None },
            float_choices: FloatChoices::None,
            ..Config::new(Side::Source, self.pair.setting)
        };
        let mut source = self.source_walk.run(cut, &self.relations[cut.index()], config.clone())?;
        let mut excuses = Vec::new();
        let mut loans = Loans::default();
        for (earlier, constants) in &self.constants {
            if self.cuts.dominates(*earlier, cut) {
                loans.extend(constants);
            }
        }
        if tactic.assumes_all {
            self.look_back(cut, source.ub, &mut excuses, &mut loans);
            self.look_ahead(&source, &config, &mut excuses, &mut loans);
        }
        loans.grant_to(&mut source);
        let excuse = self.terms.graph.borrow_mut().any(excuses.into_iter().chain([term(source.plainly_excused)]));
        self.with_prover(|prover| prover.assume_false(&mut self.terms.graph.borrow_mut(), excuse));
        let target =
            self.target_walk.run(cut, &self.relations[cut.index()], config.for_target(self.pair.side, &source))?;
        self.attempt = Some(Attempt { cut, config, source, target, excuse, loans });
        Ok(())
    }

    /// The pieces that dominate this one have run, and were defined. What they touched since the last call is still there.
    fn look_back(&self, cut: Cut, any_bit: Word<'a>, excuses: &mut Vec<Term>, loans: &mut Loans<'a>) {
        let came_before = |earlier| self.cuts.dominates(earlier, cut) || fault!(AllPiecesCameBefore);
        excuses.extend(self.excuses.iter().filter(|&&(earlier, _)| came_before(earlier)).map(|&(_, excuse)| excuse));
        let epoch = self.relations[cut.index()].memory;
        for (earlier, run) in &self.lenders {
            if epoch.is_some() && run.last_epoch() == epoch && came_before(*earlier) {
                loans.add(run, any_bit | !any_bit);
            }
        }
    }

    /// The source is sure to run the piece that it gets to, and a target may have hoisted some of that. Its variables must
    /// be new, so that a proof holds whatever they will be.
    fn look_ahead(
        &mut self,
        source: &Outcome<'a>,
        config: &Config<'a>,
        excuses: &mut Vec<Term>,
        loans: &mut Loans<'a>,
    ) {
        let may_pass = !source.may_stop() || fault!(LoansPassCalls);
        for arrival in source.arrivals.iter().filter(|it| may_pass && !self.reached.contains(&it.cut)) {
            let relation = Relation::of_source(arrival.phis.iter().map(Value::width));
            if let Ok(next) = self.source_walk.run(arrival.cut, &relation, config.clone()) {
                excuses.push(term(arrival.guard & next.plainly_excused));
                loans.add(&next, arrival.guard);
            }
        }
    }

    /// The source's and the target's, of the last run.
    pub(crate) fn outcomes(&self) -> [&Outcome<'a>; 2] {
        let attempt = self.attempt.as_ref().expect("a piece has been run");
        [&attempt.source, &attempt.target]
    }

    /// Runs the source's piece again, on the bits that `guide` shows to agree with its own.
    pub(crate) fn run_again(&mut self, guide: G) -> Result<(), Stop> {
        let mut attempt = self.attempt.take().expect("a piece has been run");
        self.helpers.borrow_mut().guide = Some(guide);
        // Facts would rewrite away some of the source's poison, which a later piece may need.
        self.terms.graph.borrow_mut().forget_facts();
        let config =
            Config { replace: Some(self.replace), ..attempt.config.for_second_run(&attempt.source, &attempt.target) };
        let mut source = self.source_walk.run(attempt.cut, &self.relations[attempt.cut.index()], config)?;
        // What excused the first run still does, and speaks of its epochs.
        if !source.is_sealed_as(&attempt.source) {
            return Err(Halt::CannotCut("two runs of a piece have their seals in different places").into());
        }
        attempt.loans.grant_to(&mut source);
        let Helpers { prover, failure, .. } = &mut *self.helpers.borrow_mut();
        if let Some(error) = failure.take() {
            return Err(error.into());
        }
        prover.add_facts(&self.terms.graph.borrow(), term(source.plainly_excused));
        attempt.source = source;
        self.attempt = Some(attempt);
        Ok(())
    }

    /// The problem of the last run, under the relations as they are. It supersedes any earlier one.
    pub(crate) fn problem(&mut self) -> Result<Problem, Halt> {
        self.attempts += 1;
        let attempt = self.attempt.as_ref().expect("a piece has been run");
        let demands = refinement_of_piece(&attempt.source, &attempt.target, self.cuts, &self.relations)?;
        Problem::of_piece(self.terms, &demands, attempt.excuse, self.attempts)
    }

    pub(crate) fn accept(&mut self, proof: PieceProof) {
        assert_eq!(proof.attempt(), self.attempts, "the proof is that of the last problem");
        let Attempt { cut, source, target, .. } = self.attempt.take().expect("a piece has been run");
        self.due.remove(&cut);
        self.excuses.push((cut, term(source.plainly_excused)));
        let mut constants = Loans::default();
        constants.add_steady(&source);
        if !constants.is_empty() {
            self.constants.push((cut, constants));
        }
        // Where only one function may get to a cut, it has been proved that none does.
        for arrival in source.arrivals.iter().filter(|ours| target.arrivals.iter().any(|it| it.cut == ours.cut)) {
            if self.reached.insert(arrival.cut) {
                self.due.insert(arrival.cut);
            }
        }
        if source.arrivals.iter().any(|arrival| self.relations[arrival.cut.index()].memory.is_some()) {
            self.lenders.push((cut, source));
        }
    }
}
