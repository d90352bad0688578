//! Searches among the stages of a pipeline: for the pass that broke a function, and for how far one is proved.
//!
//! Poison and undef are read differently in a source and in a target, so proofs of single passes do not chain. Each
//! stage is therefore checked against the original function, never against the stage before it. The functions of a file
//! search together, so that one run of the compiler serves all that ask for the same stage.

use std::collections::BTreeMap;
use std::time::Duration;

use mirtv_ir::{Function, Globals};
use mirtv_proofs::{Checker, Kind, Verdict};
use rayon::prelude::*;

use super::checking::{verdict, with_timeout};
use super::flags::{has_flags, without_flags};
use super::{Blame, Checked, Error, Outcome};

/// A function that has used up its time gets this share of the timeout more, for all steps of its search together.
const LATE_SHARE: u32 = 4;
/// Whether a function is modelled is known before any solving: after this long, and so much more for each instruction.
const GLANCE: Duration = Duration::from_millis(5);
const GLANCE_AN_INSTRUCTION: Duration = Duration::from_micros(10);

/// A pipeline that can stop after each of its passes.
pub(super) trait Stages: Sync {
    fn passes(&self) -> &[String];

    /// Each function as the pass at `index` leaves it, if the pipeline gets there.
    fn after(&self, index: usize, sources: &[&Function]) -> Result<Vec<Option<Function>>, Error>;
}

#[derive(Clone, Copy)]
pub(super) struct Bisection<'a> {
    pub stages: &'a dyn Stages,
    pub checker: &'a Checker,
    pub globals: &'a Globals,
}

/// How the last output is wrong. An earlier stage is to blame only if it is wrong in that way, or a worse one.
#[derive(Clone, Copy)]
pub(super) struct Defect {
    kind: Kind,
    /// Whether the output is only wrong for its poison flags. Otherwise stages are judged without theirs, as a stray
    /// flag is not the cause, and its poison would hide a wrong value.
    is_in_flags: bool,
}

/// One function's search for the first stage at which something holds.
struct Search<'a> {
    source: &'a Function,
    /// Its timeout is that of one step.
    checker: &'a Checker,
    /// `None` to look for the first stage that is not decided.
    defect: Option<Defect>,
    /// The stages that may still come before `first`.
    open: Vec<usize>,
    /// The earliest stage at which it is known to hold.
    first: usize,
    seen: Vec<CheckedStage>,
}

/// Checkers for one step of a search.
struct StepCheckers {
    /// All steps together take at most the timeout.
    brief: Checker,
    /// They take at most its [`LATE_SHARE`].
    briefest: Checker,
}

/// One function's code at a stage, and the verdict on it.
struct CheckedStage {
    index: usize,
    target: Function,
    verdict: Verdict,
}

impl Defect {
    /// `target` as it is to be judged.
    pub(super) fn view(self, target: Function) -> Function {
        if self.is_in_flags { target } else { without_flags(&target) }
    }

    /// `None` if the verdict does not tell.
    pub(super) fn shows_in(self, verdict: &Verdict) -> Option<bool> {
        match verdict {
            Verdict::Miscompile(example) => Some(example.kind <= self.kind),
            // The end is refuted by some input, so a stage that none refutes in time is likely right.
            Verdict::Proved | Verdict::Vacuous | Verdict::Unknown(_) => Some(false),
            _ => None,
        }
    }
}

impl Bisection<'_> {
    /// Finds how far each undecided function is proved, then who is to blame for each miscompile.
    pub(super) fn follow_up(self, functions: &mut [(Function, Checked)]) -> Result<(), Error> {
        self.reach(functions)?;
        let wrong = functions.iter_mut().filter(|(_, checked)| checked.outcome.is_miscompile());
        let wrong: Vec<_> = wrong.map(|(source, checked)| (&*source, checked)).collect();
        if wrong.is_empty() || self.stages.passes().len() < 2 {
            return self.blame(wrong).map(drop);
        }
        // Each right stage may use up a step's time. Where the end is refuted at once, a wrong stage will be too.
        let StepCheckers { brief, briefest } = &self.step_checkers();
        let is_quickly_refuted = |(source, checked): &(&Function, &mut Checked)| {
            let again = checked.target.as_ref().map(|target| briefest.check_with(self.globals, source, target));
            let kind = checked.outcome.counterexample().map(|example| example.kind);
            matches!(again, Some(Ok(Verdict::Miscompile(example))) if Some(example.kind) == kind)
        };
        let checkers = wrong.par_iter().map(|it| if is_quickly_refuted(it) { brief } else { self.checker }).collect();
        self.blame_with(wrong, checkers).map(drop)
    }

    /// Looks for the last stage that can be decided. If that one is wrong, the function is a miscompile up to there.
    fn reach(self, functions: &mut [(Function, Checked)]) -> Result<(), Error> {
        let passes = self.stages.passes();
        if passes.len() < 2 {
            return Ok(());
        }
        let is_worth_searching = |(source, checked): &&mut (Function, Checked)| match checked.outcome {
            Outcome::Verdict(Verdict::Unknown(_)) => true,
            Outcome::Verdict(Verdict::Unsupported(_)) => self.may_be_modelled(source),
            _ => false,
        };
        let StepCheckers { brief, briefest } = &self.step_checkers();
        let undecided: Vec<_> = functions.par_iter_mut().filter(is_worth_searching).collect();
        let (mut searches, mut results) = (Vec::new(), Vec::new());
        for (source, checked) in undecided {
            let checker = if checked.outcome.is_unknown() { briefest } else { brief };
            searches.push(Search::new(source, checker, None, passes.len() - 1));
            results.push(checked);
        }
        self.run(&mut searches)?;
        for (search, checked) in searches.into_iter().zip(results) {
            // A proof near the time limit must not turn into an alarm for a flag that is gone by the end.
            let is_late = checked.outcome.is_unknown();
            let decided = search.seen.into_iter().filter(|seen| match &seen.verdict {
                Verdict::Miscompile(example) => !is_late || example.kind == Kind::Value,
                verdict => is_decided(verdict),
            });
            match decided.max_by_key(|seen| seen.index) {
                Some(CheckedStage { index, verdict: Verdict::Proved, .. }) => {
                    checked.proved_through = Some(passes[index].clone())
                }
                Some(CheckedStage { index, verdict: verdict @ Verdict::Miscompile(_), target }) => {
                    *checked = Checked::new(Outcome::Verdict(verdict), Some(target));
                    checked.through = Some(passes[index].clone());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn may_be_modelled(self, source: &Function) -> bool {
        let glance = with_timeout(self.checker, GLANCE + GLANCE_AN_INSTRUCTION * source.insts().count() as u32);
        !matches!(glance.check_with(self.globals, source, source), Ok(Verdict::Unsupported(_)))
    }

    fn step_checkers(self) -> StepCheckers {
        let steps = self.stages.passes().len().next_power_of_two().ilog2().max(1);
        let with_share = |share| with_timeout(self.checker, self.checker.options().timeout / share);
        StepCheckers { brief: with_share(steps), briefest: with_share(steps * LATE_SHARE) }
    }

    /// Blames, for each miscompile, the first pass whose output is wrong in the same way or a worse one.
    /// Gives the defect that each blame went by, in order.
    pub(super) fn blame(self, wrong: Vec<(&Function, &mut Checked)>) -> Result<Vec<Defect>, Error> {
        let checkers = vec![self.checker; wrong.len()];
        self.blame_with(wrong, checkers)
    }

    fn blame_with(
        self,
        mut wrong: Vec<(&Function, &mut Checked)>,
        checkers: Vec<&Checker>,
    ) -> Result<Vec<Defect>, Error> {
        let passes = self.stages.passes();
        let Some(last) = passes.len().checked_sub(1) else { return Ok(Vec::new()) };
        let mut searches = Vec::new();
        for ((source, checked), checker) in wrong.iter().zip(checkers) {
            let early_end = checked.through.as_ref().and_then(|through| passes.iter().position(|pass| pass == through));
            let defect = self.defect(source, checked)?;
            searches.push(Search::new(source, checker, Some(defect), early_end.unwrap_or(last)));
        }
        self.run(&mut searches)?;
        let defects = searches.iter().filter_map(|search| search.defect).collect();
        for (Search { first, seen, .. }, (_, checked)) in searches.into_iter().zip(&mut wrong) {
            let wrong_stages = seen.iter().filter(|seen| matches!(seen.verdict, Verdict::Miscompile(_)));
            let earlier = wrong_stages.map(|seen| seen.index).min().filter(|index| *index < first);
            let already_wrong_after = earlier.map(|index| passes[index].clone());
            checked.blame = Some(Blame { already_wrong_after, ..Blame::on_pass(&passes[first], first) });
        }
        Ok(defects)
    }

    fn defect(self, source: &Function, checked: &Checked) -> Result<Defect, Error> {
        let kind = checked.outcome.counterexample().map_or(Kind::Poison, |example| example.kind);
        let defect = Defect { kind, is_in_flags: false };
        let Some(target) = checked.target.as_ref().filter(|target| kind != Kind::Value && has_flags(target)) else {
            return Ok(defect);
        };
        let bare = verdict(self.checker, self.globals, source, &without_flags(target))?;
        Ok(Defect { kind, is_in_flags: defect.shows_in(&bare) != Some(true) })
    }

    /// Halves each search in turn, until none has an open stage.
    fn run(self, searches: &mut [Search]) -> Result<(), Error> {
        loop {
            let mut by_stage = BTreeMap::<usize, Vec<&mut Search>>::new();
            for search in searches.iter_mut().filter(|search| !search.open.is_empty()) {
                by_stage.entry(search.open[search.open.len() / 2]).or_default().push(search);
            }
            if by_stage.is_empty() {
                return Ok(());
            }
            parallel_for_each(Vec::from_iter(by_stage), |(index, group)| {
                let sources: Vec<&Function> = group.iter().map(|search| search.source).collect();
                let targets = self.stages.after(index, &sources)?;
                parallel_for_each(group.into_iter().zip(targets).collect(), |(search, target)| {
                    self.step(search, index, target)
                })
            })?;
        }
    }

    /// Narrows a search by the stage at `index`. A stage that tells nothing is passed over.
    fn step(self, search: &mut Search, index: usize, target: Option<Function>) -> Result<(), Error> {
        search.open.retain(|other| *other != index);
        let Some(target) = target else { return Ok(()) };
        let target = match search.defect {
            Some(defect) => defect.view(target),
            None => target,
        };
        // Most passes leave most functions as they were.
        let verdict = match search.seen.iter().find(|seen| seen.target == target) {
            Some(seen) => seen.verdict.clone(),
            None => verdict(search.checker, self.globals, search.source, &target)?,
        };
        let holds = match search.defect {
            Some(defect) => defect.shows_in(&verdict),
            None => Some(!is_decided(&verdict)),
        };
        match holds {
            Some(true) => {
                search.first = index;
                search.open.retain(|other| *other < index);
            }
            Some(false) => search.open.retain(|other| *other > index),
            None => {}
        }
        search.seen.push(CheckedStage { index, target, verdict });
        Ok(())
    }
}

impl<'a> Search<'a> {
    /// `last` is a stage at which it is known to hold.
    fn new(source: &'a Function, checker: &'a Checker, defect: Option<Defect>, last: usize) -> Self {
        Search { source, checker, defect, open: (0..last).collect(), first: last, seen: Vec::new() }
    }
}

fn is_decided(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Proved | Verdict::Vacuous | Verdict::Miscompile(_))
}

/// A lone item stays on its thread, so that a fuzz target never starts a pool.
fn parallel_for_each<T: Send>(items: Vec<T>, work: impl Fn(T) -> Result<(), Error> + Sync + Send) -> Result<(), Error> {
    match items.len() {
        1 => items.into_iter().try_for_each(work),
        _ => items.into_par_iter().with_max_len(1).try_for_each(work),
    }
}
