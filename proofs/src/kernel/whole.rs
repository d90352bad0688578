//! The problem of a pair that is taken whole, with all its paths at once and its loops unrolled.

use std::cell::RefCell;

use mirtv_ir::{Flags, Function};
use mirtv_semantics::{Config, FloatChoices, Halt, Loops, Outcome, Side, Value, execute, refinement};

use super::guide::Restating;
use super::{Agreement, Caveat, Guide, Problem, Prover};
use crate::pair::Pair;
use crate::stop::Stop;
use crate::terms::{Terms, term};

/// Which inputs a problem leaves out, beyond those with undefined behaviour. Each costs more than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Leniency {
    None,
    /// Those that cannot occur, as objects overlap or constants are written.
    Promises,
    /// Those in doubt too. Such a problem serves only to find a counterexample.
    Doubts,
}

/// Which of its behaviours the source may lose when it is run again.
#[derive(Clone, Copy)]
pub(crate) struct Restriction {
    pub drops_flags: bool,
    pub picks_choices: bool,
}

impl Restriction {
    pub(crate) const NONE: Restriction = Restriction { drops_flags: false, picks_choices: false };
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
        let caveat = if excuses_doubts {
            Some(Caveat::DoubtsExcused)
        } else if pair.side == Side::StrictTarget && target.approximate {
            Some(Caveat::TargetApproximate)
        } else if may_go_on && !fault!(BoundIsProof) {
            Some(Caveat::Bounded)
        } else {
            None
        };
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
        Restriction { drops_flags, picks_choices }: Restriction,
        guide: &mut dyn Guide,
    ) -> Result<Problem, Stop> {
        let terms = self.terms;
        let bare = drops_flags.then(|| with_fewer_flags(self.pair.source));
        let state = RefCell::new(Restating::new(guide, &mut self.prover));
        let replace = |value: &Value, rests_on_choices: bool| {
            let value = Agreement::trivial(term(value.bits), term(value.defined()));
            let bits = state.borrow_mut().replace(&mut terms.graph.borrow_mut(), value, rests_on_choices)?;
            Some(terms.word(bits))
        };
        let config = Config {
            replace: Some(&replace),
            picks_before_shifts: picks_choices,
            float_choices: if picks_choices { FloatChoices::Nans } else { FloatChoices::All },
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
