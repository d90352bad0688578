//! The check of a pair taken whole: the search on one kernel, and the verdict that its finding comes to.

use mirtv_semantics::{RESTS_ON_ACCURACY, Side};

use super::context::{Check, is_miscompile, verdict_of};
use crate::kernel::{Caveat, Conclusion, Kernel, Leniency};
use crate::runs::replay::{Replayed, replay};
use crate::runs::witness::Witness;
use crate::search::{Finding, Strategy};
use crate::stop::Stop;
use crate::terms::graph::Term;
use crate::terms::point::Point;
use crate::{Counterexample, InternalError, Verdict};

/// How many edges that close a cycle are unrolled, in the search for a counterexample.
const ROUNDS: u32 = 4;

impl Check<'_> {
    pub(super) fn verdict_of_whole(self) -> Result<Verdict, InternalError> {
        self.concluding(|check, tried| check.whole(tried, None))
    }

    /// One problem for all paths, with loops unrolled. `why_not_in_pieces` is for a verdict that this leaves open.
    pub(super) fn whole(self, tried: &mut usize, why_not_in_pieces: Option<&str>) -> Result<Verdict, Stop> {
        let terms = self.terms();
        let mut strategy = Strategy::new(Kernel::new(self.pair, &terms, self.prover(), ROUNDS, self.leniency)?, tried);
        if strategy.search(|search| search.rests_on_accuracy()) {
            return Ok(Verdict::Unsupported(RESTS_ON_ACCURACY.into()));
        }
        let mut finding = strategy.quick();
        if matches!(finding, Finding::Unknown) {
            finding = strategy.thorough()?;
        }
        let unknown = |why: &str, tried: usize| Verdict::Unknown(format!("{why}; {tried} inputs were tried"));
        Ok(match finding {
            Finding::Concluded(Conclusion::Proved(proof)) => verdict_of(proof, strategy.is_vacuous()?),
            Finding::Concluded(Conclusion::Holds(Caveat::Bounded)) => {
                let cause = why_not_in_pieces.map_or(String::new(), |why| format!(", as {why}"));
                unknown(
                    &format!("right for {ROUNDS} trips round loops, and not proved beyond{cause}"),
                    strategy.tried(),
                )
            }
            Finding::Concluded(Conclusion::Holds(Caveat::TargetApproximate)) => {
                unknown("the target's undef has too many uses to pick it anew at each", strategy.tried())
            }
            Finding::Fails(point, root) => self.refuted(&mut strategy, point, root)?,
            Finding::Concluded(_) | Finding::Unknown => self.undecided(strategy.tried()),
        })
    }

    /// The verdict, given a failure of the strategy's problem. One that cannot occur, or is in doubt, calls for a more
    /// lenient problem.
    fn refuted(self, strategy: &mut Strategy, point: Point, root: Term) -> Result<Verdict, InternalError> {
        match self.replay(strategy, &point, root)? {
            Replayed::Sure(example) => self.improved(strategy, example, point, root),
            Replayed::Impossible | Replayed::Unconfirmed if self.leniency == Leniency::None => {
                self.with_leniency(Leniency::Promises).verdict_of_whole()
            }
            Replayed::Unconfirmed => Err(InternalError(format!(
                "the interpreter does not confirm a counterexample to {}",
                self.pair.source.name
            ))),
            Replayed::Impossible => {
                Err(InternalError(format!("a counterexample to {} cannot occur", self.pair.source.name)))
            }
            Replayed::InDoubt(what) => {
                if self.leniency < Leniency::Doubts {
                    let again = self.with_leniency(Leniency::Doubts).verdict_of_whole()?;
                    if is_miscompile(&again) {
                        return Ok(again);
                    }
                }
                Ok(what.verdict())
            }
        }
    }

    fn replay(self, strategy: &Strategy, point: &Point, root: Term) -> Result<Replayed, InternalError> {
        replay(self.pair, &Witness::at(point, &strategy.kernel.terms().graph.borrow(), root, ROUNDS))
    }

    /// A better example than the first is worth some of the time that is left, and no more.
    fn improved(
        self,
        strategy: &mut Strategy,
        mut best: Box<Counterexample>,
        mut point: Point,
        mut root: Term,
    ) -> Result<Verdict, InternalError> {
        if self.is_direct() || self.budget.is_spent() {
            return Ok(Verdict::Miscompile(best));
        }
        if let Some((other_point, other_root)) = strategy.search(|search| search.find_undisturbed(root))?
            && let Replayed::Sure(example) = self.replay(strategy, &other_point, other_root)?
        {
            (best, point, root) = (example, other_point, other_root);
        }
        // Shrinking keeps its term true, so the term must say that the value is wrong, if it is.
        let wrong_value = match self.pair.side {
            Side::Target => strategy.search(|search| search.find_wrong_value())?,
            _ => None,
        };
        for (point, root) in wrong_value.into_iter().chain([(point, root)]) {
            let small = strategy.search(|search| search.shrink(point, root))?;
            match self.replay(strategy, &small, root)? {
                Replayed::Sure(example) if example.kind <= best.kind => return Ok(Verdict::Miscompile(example)),
                // Small addresses tend to collide, unless the problem knows that they may not.
                Replayed::Impossible | Replayed::Unconfirmed | Replayed::InDoubt(_)
                    if self.leniency < Leniency::Doubts =>
                {
                    let again = self.with_leniency(Leniency::Doubts).verdict_of_whole()?;
                    return Ok(if is_miscompile(&again) { again } else { Verdict::Miscompile(best) });
                }
                _ => {}
            }
        }
        Ok(Verdict::Miscompile(best))
    }
}
