//! The only code that may state a problem, change it, or say that it holds.
//!
//! The search proposes, and the kernel checks. Its types have private fields, so the search can get one only by a step
//! that keeps the claim as strong as it was:
//!
//! | Step | Why it is sound |
//! |---|---|
//! | Assume what the source's lack of undefined behaviour implies | The problem excuses each input on which that is false |
//! | Drop the source's flags, or pick its undef and its NaNs | The source is left with fewer behaviours |
//! | Put other bits in place of a value of the source | An [`Agreement`] shows that they are the same where it is defined |
//! | Split the goals into [`Claim`]s | No two share a choice |
//! | Cut both functions into pieces, in an [`Induction`] | Each that is reached is proved from the invariant, and ends in it |
//! | Mark the target's poison, and spread it | That covers each value that the poison may have |
//!
//! A [`Proof`] comes only from an [`Agenda`] whose claims are all closed. Counterexamples need no kernel: each is replayed.

mod agreement;
mod carries;
mod choices;
mod claim;
mod induction;
mod problem;
mod prover;
mod splitting;

use std::cell::RefCell;

pub(crate) use agreement::{Agreement, Slices};
use choices::Choices;
pub(crate) use choices::Picker;
pub(crate) use claim::{Agenda, Claim, Conclusion, PieceProof, Proof};
pub(crate) use induction::{Induction, Tactic, by_induction};
use mirtv_ir::{Flags, Function};
use mirtv_semantics::{Config, FloatChoices, Halt, Loops, Outcome, Setting, Side, Value, execute, refinement};
pub(crate) use problem::{Caveat, Goal, Problem};
pub(crate) use prover::Prover;

use crate::InternalError;
use crate::terms::graph::{Graph, Term};
use crate::terms::{Terms, term};

/// The two functions, and how they are read.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub source: &'a Function,
    pub target: &'a Function,
    pub setting: &'a Setting<'a>,
    /// How the target is read.
    pub side: Side,
}

/// Which inputs a problem leaves out, beyond those with undefined behaviour. Each costs more than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Leniency {
    None,
    /// Those that cannot occur, as objects overlap or constants are written.
    Promises,
    /// Those in doubt too. Such a problem serves only to find a counterexample.
    Doubts,
}

/// Why a check ended before its verdict.
pub(crate) enum Stop {
    Halt(Halt),
    Internal(InternalError),
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        Stop::Halt(halt)
    }
}

impl From<InternalError> for Stop {
    fn from(error: InternalError) -> Self {
        Stop::Internal(error)
    }
}

/// Proposes other bits for the values of the source, as it is run again.
pub(crate) trait Guide {
    /// `value` is the one that has just been computed. If it `rests_on_choices`, the result may fix those.
    fn replace(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        value: Agreement,
        rests_on_choices: bool,
    ) -> Result<Option<Agreement>, InternalError>;
}

/// One pair, executed into one graph.
pub(crate) struct Kernel<'a> {
    pair: Pair<'a>,
    terms: &'a Terms,
    config: Config<'a>,
    source: Outcome<'a>,
    target: Outcome<'a>,
    plain: Problem,
    pub prover: Prover<'a>,
}

impl<'a> Kernel<'a> {
    /// `terms` must be fresh.
    pub(crate) fn new(
        pair: Pair<'a>,
        terms: &'a Terms,
        mut prover: Prover<'a>,
        rounds: u32,
        leniency: Leniency,
    ) -> Result<Self, Halt> {
        let (heeds_promises, excuses_doubts) = (leniency >= Leniency::Promises, leniency == Leniency::Doubts);
        let config = Config { loops: Loops::Unroll(rounds), heeds_promises, ..Config::new(Side::Source, pair.setting) };
        let source = execute(terms, pair.source, &config)?;
        let excuse = term(source.plainly_excused);
        let denied = prover.assume_false(&mut terms.graph.borrow_mut(), excuse);
        let target = execute(terms, pair.target, &config.for_target(pair.side, &source))?;
        let denied = if fault!(FactOfTarget) { term(terms.word(denied) | target.ub) } else { denied };
        let demands = refinement(&source, &target)?;
        let may_go_on = !(source.unfinished | target.unfinished).is_known_zero();
        let caveat = [
            (excuses_doubts, Caveat::DoubtsExcused),
            (pair.side == Side::StrictTarget && target.approximate, Caveat::TargetApproximate),
            (may_go_on && !fault!(BoundIsProof), Caveat::Bounded),
        ];
        let caveat = caveat.into_iter().find_map(|(applies, caveat)| applies.then_some(caveat));
        let doubts = demands.doubts.iter().filter(|_| excuses_doubts).map(|doubt| term(doubt.when));
        // Terms built since the facts were assumed lean on them, so they are stated as they were then.
        let plain = Problem::new(terms, &demands, doubts.chain([denied]), source.approximate, caveat)?;
        Ok(Kernel { pair, terms, config, source, target, plain, prover })
    }

    pub(crate) fn pair(&self) -> Pair<'a> {
        self.pair
    }

    pub(crate) fn terms(&self) -> &'a Terms {
        self.terms
    }

    /// The problem as the two functions give it.
    pub(crate) fn plain(&self) -> &Problem {
        &self.plain
    }

    /// Runs the source again, on the bits that `guide` shows to agree with its own. If the result holds, so does the plain
    /// problem. Its failures are real unless flags were dropped or choices fixed, which it says.
    pub(crate) fn restate(
        &mut self,
        drops_flags: bool,
        may_pick: bool,
        guide: &mut dyn Guide,
    ) -> Result<Problem, Stop> {
        let terms = self.terms;
        let bare = drops_flags.then(|| with_fewer_flags(self.pair.source));
        let state =
            RefCell::new(Restating { guide, prover: &mut self.prover, fixed: Choices::default(), failure: None });
        let replace = |value: &Value, rests_on_choices: bool| {
            let value = Agreement::trivial(term(value.bits), term(value.defined()));
            let bits = state.borrow_mut().replace(&mut terms.graph.borrow_mut(), value, rests_on_choices)?;
            Some(terms.word(bits))
        };
        let config = Config {
            replace: Some(&replace),
            picks_before_shifts: may_pick,
            float_choices: if may_pick { FloatChoices::Nans } else { FloatChoices::All },
            ..self.config.for_second_run(&self.source, &self.target)
        };
        let source = execute(terms, bare.as_ref().unwrap_or(self.pair.source), &config)?;
        let demands = refinement(&source, &self.target)?;
        let problem = self.plain.restated(terms, &demands)?;
        let Restating { fixed, failure, .. } = &mut *state.borrow_mut();
        if let Some(error) = failure.take() {
            return Err(error.into());
        }
        Ok(problem.strengthened(&mut terms.graph.borrow_mut(), fixed, drops_flags || source.picked_early))
    }
}

/// Without its poison flags, but for `disjoint`: selectors make a sum of such an `or`, and nothing else says that it is one.
fn with_fewer_flags(source: &Function) -> Function {
    let mut bare = source.without_poison_flags();
    let insts = bare.blocks.iter_mut().flat_map(|block| &mut block.insts);
    insts.zip(source.insts()).for_each(|(inst, original)| inst.flags |= original.flags & Flags::DISJOINT);
    bare
}

struct Restating<'s, 'a> {
    guide: &'s mut dyn Guide,
    prover: &'s mut Prover<'a>,
    /// The choices that some replacement rests on.
    fixed: Choices,
    failure: Option<InternalError>,
}

impl Restating<'_, '_> {
    fn replace(&mut self, graph: &mut Graph, value: Agreement, rests_on_choices: bool) -> Option<Term> {
        let subject = value.subject();
        match self.guide.replace(graph, self.prover, value, rests_on_choices) {
            Ok(agreement) => agreement?.accept(subject, &mut self.fixed),
            Err(error) => {
                self.failure = Some(error);
                None
            }
        }
    }
}
